//! The commands, and the flags that all of them take.

use clap::{ArgAction, Args, Parser, Subcommand, ValueEnum};

use crate::commands::{cluster, convert, eval, inspect, predict, report, synth, train, transform};

const EXAMPLES: &str = "\
Examples:
  ksub synth -o data.h5
  ksub cluster krbm data.h5 -k 5 --labels data.h5:labels --model model.h5 -o clusters.txt
  ksub predict model.h5 data.h5 -o clusters.csv

DATA is FILE or FILE:NAME, in HDF5, .npy, .npz, .mat, IDX, delimited text or svmlight; - is stdin.
Several files are shards of one data set.
Exit status: 0 on success, 2 on bad usage or input, 1 on any other failure.";

/// Cluster and classify data that lies in several subspaces
#[derive(Parser)]
#[command(name = "ksub", version, after_help = EXAMPLES, term_width = 110)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

#[derive(Subcommand)]
pub enum Command {
    /// Sort rows into clusters
    #[command(subcommand)]
    Cluster(cluster::Command),
    /// Train a model and store it
    #[command(subcommand)]
    Train(train::Command),
    Predict(predict::Command),
    Transform(transform::Command),
    Eval(eval::Command),
    Report(report::Command),
    Inspect(inspect::Command),
    Convert(convert::Command),
    Synth(synth::Command),
    /// Print a script that completes commands and flags in your shell
    #[command(after_help = "Examples:\n  ksub completions bash")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
#[command(next_help_heading = "Everywhere", next_display_order = 1000)]
pub struct Global {
    /// Seeds every random choice; equal seeds give equal results at any thread count
    #[arg(long, global = true, default_value_t = 0)]
    pub seed: u64,
    /// Threads to use (default: the CPUs that the process may use)
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub threads: Option<u16>,
    /// Memory budget, such as 512M or 8G; larger data is streamed (default: 3/4 of what the process may use)
    #[arg(long, global = true, value_name = "SIZE", value_parser = parse_size)]
    pub memory: Option<u64>,
    /// The library behind products and decompositions
    #[arg(long, global = true, value_enum, default_value_t = Backend::Auto)]
    pub backend: Backend,
    /// Make stdout one JSON object and nothing else; labels then need -o
    #[arg(long, global = true)]
    pub json: bool,
    /// Log only errors
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    pub quiet: bool,
    /// Log every epoch
    #[arg(short, long, global = true, action = ArgAction::Count)]
    pub verbose: u8,
    /// The form of the lines on stderr; json gives one object a line, for schedulers
    #[arg(long, global = true, value_enum, value_name = "FORMAT", default_value_t = LogFormat::Text)]
    pub log_format: LogFormat,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Backend {
    Auto,
    Faer,
    Blas,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

fn parse_size(text: &str) -> Result<u64, String> {
    match text.parse::<bytesize::ByteSize>() {
        Ok(size) if size.as_u64() > 0 => Ok(size.as_u64()),
        _ => Err("expected a size such as 512M or 8G".into()),
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn no_flags_clash() {
        super::Cli::command().debug_assert();
    }
}

//! One module for each command.

mod apply;
mod cluster;
mod convert;
mod eval;
mod export;
mod fit;
mod inspect;
mod methods;
mod predict;
mod report;
mod synth;
mod train;
mod transform;

use std::io::{Write, stdout};

use clap::{CommandFactory, Parser, Subcommand};

use self::methods::ByMethod;
use crate::failure::{Failure, Outcome};
use crate::global::Global;
use crate::runtime::Runtime;

const EXAMPLES: &str = "\
Examples:
  ksub synth -o data.h5
  ksub cluster krbm data.h5 -k 5 --labels data.h5:labels --model model.h5 -o clusters.txt
  ksub predict model.h5 data.h5 -o clusters.csv

DATA is FILE or FILE:NAME, in Parquet, HDF5, .npy, .npz, .mat, IDX, delimited text or svmlight; - is stdin.
Several files, or a folder of parts, are shards of one data set.
Exit status: 0 on success, 2 on bad usage or input, 3 if --deny-warnings or --require stops it, 1 on any other failure.";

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
    Cluster(ByMethod<cluster::Flags>),
    /// Train a model and store it
    #[command(subcommand)]
    Train(train::Command),
    Predict(predict::Command),
    Transform(transform::Command),
    Eval(eval::Command),
    Report(report::Command),
    Export(export::Command),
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

impl Command {
    /// Ranks share training; rank 0 does the rest alone.
    pub fn is_shared(&self) -> bool {
        matches!(self, Self::Train(_))
            || matches!(self, Self::Cluster(ByMethod(choice, _)) if !choice.method.is_transductive)
    }
}

pub fn run(command: Command, mut runtime: Runtime) -> Outcome {
    if !command.is_shared() {
        if !runtime.is_first() {
            return Ok(());
        }
        runtime.context = runtime.context.alone();
    }
    // A fit holds its own back, once its checkpoints are written.
    if !matches!(command, Command::Cluster(_) | Command::Train(_)) {
        runtime.hold_outputs();
    }
    let runtime = &runtime;
    match command {
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "ksub", &mut script);
            stdout().write_all(&script).map_err(Failure::of_stdout)
        }
        Command::Cluster(command) => command.run(runtime),
        Command::Train(command) => command.run(runtime),
        Command::Predict(command) => command.run(runtime),
        Command::Transform(command) => command.run(runtime),
        Command::Eval(command) => command.run(runtime),
        Command::Report(command) => command.run(runtime),
        Command::Export(command) => command.run(runtime),
        Command::Inspect(command) => command.run(runtime),
        Command::Convert(command) => command.run(runtime),
        Command::Synth(command) => command.run(runtime),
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

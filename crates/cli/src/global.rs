//! The flags that all commands take.

use clap::{ArgAction, Args, ValueEnum};

#[derive(Args)]
#[command(next_help_heading = "Everywhere", next_display_order = 1000)]
pub struct Global {
    /// Seeds every random choice; equal seeds give equal results at any thread count (default 0)
    #[arg(long, global = true)]
    pub seed: Option<u64>,
    /// Threads to use (default: the CPUs that the process may use)
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub threads: Option<u16>,
    /// Memory budget, such as 512M or 8G; larger data is streamed (default: 3/4 of what the process may use)
    #[arg(long, global = true, value_name = "SIZE", value_parser = parse_size)]
    pub memory: Option<u64>,
    /// The library behind products and decompositions
    #[arg(long, global = true, value_enum, default_value_t = Backend::Auto)]
    pub backend: Backend,
    /// Make stdout one JSON object and nothing else, also for an error; labels then need -o
    #[arg(long, global = true)]
    pub json: bool,
    /// Replace an output even if the file holds something else; an input is never replaced
    #[arg(long, global = true)]
    pub overwrite: bool,
    /// End with status 3 on any warning, before an output is replaced
    #[arg(long, global = true)]
    pub deny_warnings: bool,
    /// Log only errors
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    pub quiet: bool,
    /// Log every epoch; -vv, also the time of each stage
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

//! The `ksub` command: a thin face on `ksub-pipeline` and `ksub-dataio`.

mod args;
mod commands;
mod failure;
mod images;
mod input;
mod logging;
mod progress;
mod runtime;
mod summary;

use std::process::ExitCode;

use clap::Parser;

use crate::failure::Failure;

fn main() -> ExitCode {
    let cli = args::Cli::parse();
    logging::start(&cli.global);
    match runtime::Runtime::start(cli.global)
        .and_then(|runtime| commands::run(cli.command, &runtime))
    {
        Ok(()) | Err(Failure::ClosedOutput) => ExitCode::SUCCESS,
        Err(Failure::Failed { message, is_bad_input }) => {
            tracing::error!("{message}");
            ExitCode::from(if is_bad_input { 2 } else { 1 })
        }
    }
}

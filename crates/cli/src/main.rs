//! The `ksub` command: a thin face on `ksub-pipeline` and `ksub-dataio`.

mod commands;
mod failure;
mod global;
mod images;
mod input;
mod logging;
mod outputs;
mod progress;
mod ranks;
mod resume;
mod runtime;
mod settings;
mod summary;

use std::process::ExitCode;

use clap::Parser;

use crate::failure::{Failure, Outcome};
use crate::ranks::World;
use crate::runtime::Runtime;

fn main() -> ExitCode {
    let (cli, world) = (commands::Cli::parse(), World::join());
    // Rank 0 speaks for all.
    if !matches!(&world, Ok(Some(world)) if world.ranks().place().0 > 0) {
        logging::start(&cli.global);
    }
    let run = |world| {
        Runtime::start(cli.global, world).and_then(|runtime| commands::run(cli.command, runtime))
    };
    let outcome = match world {
        Ok(Some(world)) => world.clone().finish(run(Some(world)), log_failure),
        alone => {
            let outcome = alone.and_then(run);
            log_failure(&outcome);
            outcome
        }
    };
    match outcome {
        Ok(()) | Err(Failure::ClosedOutput) => ExitCode::SUCCESS,
        Err(Failure::Failed { is_bad_input, .. }) => {
            ExitCode::from(if is_bad_input { 2 } else { 1 })
        }
    }
}

fn log_failure(outcome: &Outcome) {
    if let Err(Failure::Failed { message, .. }) = outcome {
        tracing::error!("{message}");
    }
}

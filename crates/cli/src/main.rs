//! The `ksub` command: flags, logs, signals and MPI around the library.

mod commands;
mod failure;
mod global;
mod input;
mod logging;
mod progress;
mod ranks;
mod requirement;
mod runtime;
mod settings;
mod signals;
mod stages;
mod summary;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};
use ksub::distributed::check_ranks_agree;

use crate::commands::Cli;
use crate::failure::{Failure, Outcome};
use crate::global::LogFormat;
use crate::ranks::World;
use crate::runtime::Runtime;

fn main() -> ExitCode {
    let parsed = Cli::command().try_get_matches().and_then(|matches| {
        let names = std::iter::successors(matches.subcommand(), |(_, inner)| inner.subcommand());
        Ok((
            Cli::from_arg_matches(&matches)?,
            names.map(|(name, _)| name).collect::<Vec<_>>().join(" "),
        ))
    });
    let (cli, name) = match parsed {
        Ok(parsed) => parsed,
        Err(error) => return refuse_usage(&error),
    };
    let world = World::join(cli.command.is_shared());
    // Rank 0 speaks for all.
    let speaks = !matches!(&world, Ok(Some(world)) if world.ranks().place().0 > 0);
    let prints_json = speaks && cli.global.json;
    if speaks {
        logging::start(&cli.global);
    }
    let run = |world| {
        let job = AssertUnwindSafe(|| {
            signals::listen()?;
            let runtime = Runtime::start(cli.global, world)?;
            check_ranks_agree(format!("the command `{name}`"), &runtime.context)?;
            commands::run(cli.command, runtime)
        });
        // The other ranks must hear of a panic, or they would wait for ever.
        catch_unwind(job).unwrap_or_else(|panic| {
            let cause = panic
                .downcast_ref::<String>()
                .map(String::as_str)
                .or(panic.downcast_ref::<&str>().copied());
            Err(Failure::other(format!(
                "a fault in ksub itself: {}; please report it",
                cause.unwrap_or("a panic")
            )))
        })
    };
    let log_failure = |outcome: &Outcome| {
        let Err(failure) = outcome else { return };
        logging::fail(failure);
        if prints_json {
            failure.print_json();
        }
    };
    let outcome = match world {
        Ok(Some(world)) => world.clone().finish(run(Some(world)), log_failure),
        alone => {
            let outcome = alone.and_then(run);
            log_failure(&outcome);
            outcome
        }
    };
    ExitCode::from(outcome.err().map_or(0, |failure| failure.status()))
}

/// Flags that do not parse may still ask for JSON.
fn refuse_usage(error: &clap::Error) -> ExitCode {
    let words: Vec<_> = std::env::args_os().collect();
    let logs_json = words.iter().any(|word| word == "--log-format=json")
        || words.windows(2).any(|pair| pair[0] == "--log-format" && pair[1] == "json");
    let failure = Failure::usage(error.to_string().trim_start_matches("error: ").trim_end());
    if error.use_stderr() && words.iter().any(|word| word == "--json") {
        failure.print_json();
    }
    if !logs_json || !error.use_stderr() {
        error.exit();
    }
    logging::start_at(tracing::Level::ERROR, LogFormat::Json);
    logging::fail(&failure);
    ExitCode::from(failure.status())
}

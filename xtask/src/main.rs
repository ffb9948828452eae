//! The workspace's chores: `cargo xtask demo` and `cargo xtask test`.

mod demo;
mod shell;

use std::process::ExitCode;

use crate::shell::{Outcome, cargo, run};

const USAGE: &str = "\
usage: cargo xtask demo           build ksub, and run its main jobs on fixtures/
       cargo xtask test [ARGS]    run all tests; ARGS go to `cargo test`, such as --features blas";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let outcome: Outcome = match arguments.split_first().map(|(task, rest)| (task.as_str(), rest)) {
        Some(("demo", [])) => demo::run(),
        Some(("test", rest)) => run(cargo().args(["test", "--workspace", "--locked"]).args(rest)),
        _ => Err(USAGE.into()),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

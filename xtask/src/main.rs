//! The workspace's chores.

mod bench;
mod demo;
mod regress;
mod shell;

use std::ffi::OsString;
use std::process::ExitCode;

use pico_args::Arguments;

use crate::shell::{Outcome, cargo, run};

const USAGE: &str = "\
usage: cargo xtask demo                            build ksub, and run its main jobs on fixtures/
       cargo xtask test [ARGS]                     run the tests; ARGS go to `cargo test`
       cargo xtask bench [FILTER]                  time the hot paths on each backend
                   [--peers] [--data DIR]          beside numpy, scikit-learn, faiss and VLFeat
       cargo xtask reproduce [NAME…] [--data DIR]  rerun the papers' experiments; see --help
       cargo xtask regress --base REV              fail if the tree is worse than REV or the baseline
                   [--accept NAME]… [--only JOB]   let an intended change through; run one job
       cargo xtask regress --write-baseline        store the tree's figures as the baseline";

fn main() -> ExitCode {
    match dispatch(Arguments::from_env()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn dispatch(mut arguments: Arguments) -> Outcome {
    match arguments.subcommand()?.as_deref() {
        Some("demo") => nothing_more(arguments).and_then(|()| demo::run()),
        Some("test") => run(cargo()
            .args([
                "test",
                "--workspace",
                "--exclude",
                "benches",
                "--exclude",
                "ksub-python",
                "--locked",
            ])
            .args(arguments.finish())),
        Some("bench") => {
            let (peers, data) =
                (arguments.contains("--peers"), arguments.opt_value_from_str("--data")?);
            let filter = arguments.opt_free_from_str()?;
            nothing_more(arguments).and_then(|()| bench::run(filter, peers, data))
        }
        Some("reproduce") => reproduce(arguments.finish()),
        Some("regress") if arguments.contains("--write-baseline") => {
            nothing_more(arguments).and_then(|()| regress::write_baseline())
        }
        Some("regress") => {
            let (base, accepted): (String, _) =
                (arguments.value_from_str("--base")?, arguments.values_from_str("--accept")?);
            let only = arguments.opt_value_from_str("--only")?;
            nothing_more(arguments).and_then(|()| regress::run(&base, only, accepted))
        }
        _ => Err(USAGE.into()),
    }
}

fn nothing_more(arguments: Arguments) -> Outcome {
    arguments
        .finish()
        .first()
        .map_or(Ok(()), |extra| Err(format!("unexpected {}\n{USAGE}", extra.display()).into()))
}

/// Runs in the user's own folder, so that their paths mean what they seem to.
fn reproduce(arguments: Vec<OsString>) -> Outcome {
    run(cargo().args([
        "build",
        "--release",
        "--locked",
        "--package",
        "benches",
        "--bin",
        "reproduce",
    ]))?;
    run(std::process::Command::new(shell::built("release/reproduce")?)
        .arg("--output")
        .arg(shell::target()?.join("reproduce"))
        .args(arguments))
}

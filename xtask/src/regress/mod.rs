//! The regression gate: the working tree against a base revision, on fixed jobs.

mod build;
mod jobs;
mod measure;
mod verdict;

use std::fs;

use self::verdict::Comparison;
use crate::shell::{self, Outcome, command};

/// Each line that the base revision lacks accepts one change: `NAME: why`.
const ACCEPTED: &str = ".ci/accepted-regressions";

pub fn run(base: &str, only: Option<String>, mut accepted: Vec<String>) -> Outcome {
    shell::output(command("valgrind").arg("--version"))
        .map_err(|_| "the gate counts instructions with valgrind; install it (Debian: valgrind)")?;
    let jobs: Vec<_> =
        jobs::JOBS.iter().filter(|job| only.as_ref().is_none_or(|name| name == job.name)).collect();
    if jobs.is_empty() {
        return Err(format!(
            "--only takes one of {:?}",
            Vec::from_iter(jobs::JOBS.iter().map(|job| job.name))
        )
        .into());
    }
    let commit = shell::output(command("git").args([
        "rev-parse",
        "--verify",
        "--end-of-options",
        &format!("{base}^{{commit}}"),
    ]))
    .map_err(|_| format!("`{base}` names no commit; in a shallow clone, fetch it first"))?;
    let (commit, folder) =
        (String::from_utf8(commit)?.trim().to_owned(), shell::target()?.join("regress"));
    let earlier = shell::output(command("git").args(["show", &format!("{commit}:{ACCEPTED}")]))
        .unwrap_or_default();
    accepted.extend(verdict::newly_accepted(
        &String::from_utf8_lossy(&earlier),
        &fs::read_to_string(shell::root().join(ACCEPTED)).unwrap_or_default(),
    ));

    let programs = [build::commit(&commit, &folder)?, build::working_tree(&folder)?];
    let inputs = jobs::prepare(&programs[0], &folder)?;
    let mut comparisons: Vec<Comparison> = Vec::new();
    for job in jobs {
        eprintln!("measuring {}", job.name);
        comparisons.extend(verdict::compare(
            job.name,
            &measure::both(job, &programs, &inputs)?,
            &accepted,
        ));
    }

    let table = verdict::markdown(&comparisons, &commit[..10]);
    fs::write(folder.join("report.md"), &table)?;
    fs::write(folder.join("benchmark.json"), verdict::json(&comparisons).to_string())?;
    println!("{table}\nWritten to report.md and benchmark.json in {}", folder.display());
    let failed: Vec<String> =
        comparisons.iter().filter(|comparison| comparison.fails()).map(Comparison::name).collect();
    match failed.first() {
        None => Ok(()),
        Some(first) => Err(format!("worse than {base}: {}\nIf that is intended, add a line such as `{first}: why` to {ACCEPTED}", failed.join(", ")).into()),
    }
}

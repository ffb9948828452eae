//! The regression gate: the working tree against a base revision and a stored baseline, on fixed jobs.

mod baseline;
mod build;
mod jobs;
mod measure;
mod verdict;

use std::fs;

use self::baseline::{Baseline, Platform, REWRITE};
use self::verdict::Comparison;
use crate::shell::{self, Outcome, command};

/// Each line that the base revision lacks accepts one change: `NAME: why`.
const ACCEPTED: &str = ".ci/accepted-regressions";

fn check_valgrind() -> Outcome {
    shell::output(command("valgrind").arg("--version"))
        .map_err(|_| "the gate counts instructions with valgrind; install it (Debian: valgrind)")?;
    Ok(())
}

/// Replaces the baseline by the working tree's figures.
pub fn write_baseline() -> Outcome {
    check_valgrind()?;
    let (folder, mut baseline) =
        (shell::target()?.join("regress"), Baseline::new(Platform::here()?));
    let program = build::working_tree(&folder)?;
    let inputs = jobs::prepare(&program, folder.join("own-inputs"))?;
    for job in jobs::JOBS {
        eprintln!("measuring {}", job.name);
        baseline.add(job, &measure::steady(job, &program, &inputs)?);
    }
    fs::write(shell::root().join(baseline::FILE), baseline.text())?;
    println!("Written to {}", baseline::FILE);
    Ok(())
}

pub fn run(base: &str, only: Option<String>, mut accepted: Vec<String>) -> Outcome {
    check_valgrind()?;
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

    let (baseline, here) = (Baseline::read()?, Platform::here()?);
    jobs.iter().try_for_each(|job| baseline.figures(job).map(drop))?;

    let programs = [build::commit(&commit, &folder)?, build::working_tree(&folder)?];
    let inputs = jobs::prepare(&programs[0], folder.join("inputs"))?;
    let (mut with_base, mut with_baseline, mut own_inputs) = (Vec::new(), Vec::new(), None);
    for job in jobs {
        eprintln!("measuring {}", job.name);
        let measured = measure::both(job, &programs, &inputs)?;
        with_base.extend(verdict::compare(job.name, &measured, &accepted));
        let mut comparisons = baseline.compare(job, &measured[1], &here)?;
        // The baseline's program made its own inputs, and the base's may differ from those.
        if comparisons.iter().any(Comparison::fails) {
            let make = || jobs::prepare(&programs[1], folder.join("own-inputs"));
            let inputs = own_inputs.take().map_or_else(make, Ok)?;
            let again = measure::steady(job, &programs[1], own_inputs.insert(inputs))?;
            comparisons = baseline.compare(job, &again, &here)?;
        }
        with_baseline.extend(comparisons);
    }

    let tables = [(&with_base, &commit[..10]), (&with_baseline, "Baseline")];
    let mut report =
        tables.map(|(comparisons, name)| verdict::markdown(comparisons, name)).join("\n");
    report.extend(baseline.warning(&here).map(|warning| format!("\n{warning}\n")));
    fs::write(folder.join("report.md"), &report)?;
    fs::write(folder.join("benchmark.json"), verdict::json(&with_base).to_string())?;
    println!("{report}\nWritten to report.md and benchmark.json in {}", folder.display());

    let mut complaints = Vec::new();
    if let failed @ [first, ..] = &verdict::failures(&with_base)[..] {
        complaints.push(format!("worse than {base}: {}\nIf that is intended, add a line such as `{first}: why` to {ACCEPTED}", failed.join(", ")));
    }
    if let failed @ [_, ..] = &verdict::failures(&with_baseline)[..] {
        complaints.push(format!(
            "worse than {}: {}\nIf that is intended, run `{REWRITE}`, and say why in the commit",
            baseline::FILE,
            failed.join(", ")
        ));
    }
    if complaints.is_empty() { Ok(()) } else { Err(complaints.join("\n").into()) }
}

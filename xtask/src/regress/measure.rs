//! Instructions, memory, time and quality of one job.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use serde_json::Value;

use super::jobs::{Job, SHARED, with};
use crate::shell::{self, Outcome};

const TIMED_RUNS: usize = 5;

#[derive(Clone, Default)]
pub struct Measurement {
    pub instructions: f64,
    pub peak_megabytes: f64,
    pub seconds: Vec<f64>,
    /// From each run on two threads, in %.
    pub serial_shares: Vec<f64>,
    /// The job's JSON report.
    pub quality: Value,
}

/// The measurements of the base's program and the working tree's.
pub fn both(job: &Job, programs: &[PathBuf; 2], inputs: &Path) -> Outcome<[Measurement; 2]> {
    let mut both = [Measurement::default(), Measurement::default()];
    // In turn, so that a busy spell of the machine meets both.
    for (side, program) in programs.iter().enumerate().cycle().take(2 * TIMED_RUNS) {
        let start = Instant::now();
        shell::output(with(&mut Command::new(program), job.run, inputs))?;
        both[side].seconds.push(start.elapsed().as_secs_f64());
        for (_, arguments) in SHARED.iter().filter(|(name, _)| *name == job.name) {
            both[side].serial_shares.push(serial_share(program, arguments, inputs)?);
        }
    }
    for (measurement, program) in both.iter_mut().zip(programs) {
        add_memory_and_quality(measurement, job, program, inputs)?;
    }
    let count = |side: usize| {
        own_instructions(job, &programs[side], inputs, side).map_err(|error| error.to_string())
    };
    // Counts do not depend on what else runs.
    let (base, head) = std::thread::scope(|scope| {
        let base = scope.spawn(|| count(0));
        let head = count(1);
        (base.join().unwrap_or(Err("counting failed".into())), head)
    });
    (both[0].instructions, both[1].instructions) = (base?, head?);
    Ok(both)
}

/// The figures of one program that no clock measures.
pub fn steady(job: &Job, program: &Path, inputs: &Path) -> Outcome<Measurement> {
    let instructions = own_instructions(job, program, inputs, 0)?;
    let mut measurement = Measurement { instructions, ..Measurement::default() };
    add_memory_and_quality(&mut measurement, job, program, inputs).map(|()| measurement)
}

fn add_memory_and_quality(
    measurement: &mut Measurement,
    job: &Job,
    program: &Path,
    inputs: &Path,
) -> Outcome {
    measurement.peak_megabytes = peak_megabytes(program, job.run, inputs)?;
    for arguments in if job.score.is_empty() { std::slice::from_ref(&job.run) } else { job.score } {
        let report = shell::output(with(&mut Command::new(program), arguments, inputs))?;
        measurement.quality = serde_json::from_slice(&report)?;
    }
    Ok(())
}

fn own_instructions(job: &Job, program: &Path, inputs: &Path, side: usize) -> Outcome<f64> {
    let count = |arguments| instructions(program, arguments, inputs, side);
    Ok(count(job.run)? - job.idle.map_or(Ok(0.0), count)?)
}

/// Two threads that are busy for `cpu` seconds of `wall` leave one idle for `2 · wall − cpu`.
fn serial_share(program: &Path, arguments: &str, inputs: &Path) -> Outcome<f64> {
    let mut timed = Command::new("bash");
    timed
        .args(["-c", "TIMEFORMAT='%R %U %S'; { time \"$0\" \"$@\" >/dev/null; } 2>&1"])
        .arg(program);
    timed
        .args(arguments.split(' '))
        .args(["--threads", "2", "-q"])
        .env("LC_ALL", "C")
        .current_dir(inputs);
    let times = String::from_utf8(shell::output(&mut timed)?)?;
    let [wall, user, system] =
        times.split_whitespace().map(str::parse).collect::<Result<Vec<f64>, _>>()?[..]
    else {
        return Err(format!("`time` gave {times}").into());
    };
    Ok(100.0 * (2.0 * wall / (user + system) - 1.0))
}

/// The least limit on its heap and data under which the job succeeds, to within 1%. Resident memory
/// would also count the program's code, which varies by several percent from run to run.
fn peak_megabytes(program: &Path, arguments: &str, inputs: &Path) -> Outcome<f64> {
    let (mut too_few, mut enough) = (256.0_f64, 1_048_576.0_f64);
    while enough > 1.01 * too_few {
        let (kibibytes, mut shell) = ((too_few * enough).sqrt(), Command::new("sh"));
        shell
            .arg("-c")
            .arg(format!("ulimit -c 0 && ulimit -d {kibibytes:.0} && exec \"$0\" \"$@\""))
            .arg(program);
        match with(&mut shell, arguments, inputs)
            .env("RUST_BACKTRACE", "0")
            .output()?
            .status
            .success()
        {
            true => enough = kibibytes,
            false => too_few = kibibytes,
        }
    }
    Ok(enough * 1024.0 / 1e6)
}

fn instructions(program: &Path, arguments: &str, inputs: &Path, side: usize) -> Outcome<f64> {
    let (name, mut valgrind) = (format!("callgrind.{side}"), Command::new("valgrind"));
    valgrind.args(["--tool=callgrind", &format!("--callgrind-out-file={name}")]).arg(program);
    shell::output(with(&mut valgrind, arguments, inputs))?;
    let profile = fs::read_to_string(inputs.join(name))?;
    Ok(profile
        .lines()
        .find_map(|line| line.strip_prefix("summary:"))
        .ok_or("callgrind gave no summary")?
        .trim()
        .parse()?)
}

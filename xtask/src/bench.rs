//! The criterion benchmarks, each kernel's share of the core's peak, and the peers.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::shell::{self, Outcome, cargo, command};

/// The benchmark that measures the peak. Those of its group count floating-point operations.
const PEAK: &str = "flops/peak";

pub fn run(filter: Option<String>, with_peers: bool, data: Option<PathBuf>) -> Outcome {
    let (results, mut bench) = (shell::target()?.join("criterion"), cargo());
    bench.args(["bench", "--locked", "--package", "benches"]).env("CRITERION_HOME", &results);
    match shell::output(command("pkg-config").args(["--exists", "openblas"])) {
        Ok(_) => _ = bench.args(["--features", "blas"]),
        Err(_) => eprintln!(
            "pkg-config finds no OpenBLAS (Debian: libopenblas-dev), so that backend is left out"
        ),
    }
    let started = std::time::SystemTime::now();
    shell::run(bench.arg("--").args(filter.map(|filter| format!("{PEAK}|{filter}"))))?;
    let mut rates = Vec::new();
    collect_rates(&results, started, &mut rates)?;
    rates.sort_by(|a, b| a.0.cmp(&b.0));
    let peak = rates.iter().find(|(name, _)| name == PEAK).ok_or("the peak was not measured")?.1;
    println!("\n| Kernel, on one thread | GFLOP/s | Share of the peak |\n|---|---|---|");
    for (name, rate) in
        rates.iter().filter_map(|(name, rate)| Some((name.strip_prefix("flops/")?, rate)))
    {
        println!("| {name} | {rate:.0} | {:.0}% |", 100.0 * rate / peak);
    }
    if with_peers {
        peers(data.map(fs::canonicalize).transpose()?.as_deref(), peak)
    } else {
        Ok(())
    }
}

/// Each benchmark that has run `since` then, with its median elements per nanosecond.
fn collect_rates(
    folder: &Path,
    since: std::time::SystemTime,
    rates: &mut Vec<(String, f64)>,
) -> Outcome {
    let read = |name: &str| -> Outcome<Value> {
        Ok(serde_json::from_slice(&fs::read(folder.join("new").join(name))?)?)
    };
    if fs::metadata(folder.join("new/estimates.json"))
        .and_then(|file| file.modified())
        .is_ok_and(|time| time >= since)
    {
        let (benchmark, estimates) = (read("benchmark.json")?, read("estimates.json")?);
        let rate = benchmark["throughput"]["Elements"]
            .as_f64()
            .zip(estimates["median"]["point_estimate"].as_f64());
        rates.extend(
            benchmark["full_id"]
                .as_str()
                .zip(rate)
                .map(|(name, (count, time))| (name.to_owned(), count / time)),
        );
    }
    fs::read_dir(folder)?
        .flatten()
        .filter(|entry| entry.path().is_dir())
        .try_for_each(|entry| collect_rates(&entry.path(), since, rates))
}

fn peers(data: Option<&Path>, peak: f64) -> Outcome {
    let environment = shell::target()?.join("peers");
    shell::run(command("python3").args(["-m", "venv"]).arg(&environment))?;
    let python = || command(environment.join("bin/python"));
    shell::run(python().args([
        "-m",
        "pip",
        "install",
        "--quiet",
        "--requirement",
        "benches/peers/requirements.txt",
    ]))?;
    let ksub = shell::build_ksub()?;
    shell::run(cargo().args([
        "build",
        "--release",
        "--locked",
        "--package",
        "benches",
        "--bin",
        "dense_sift",
    ]))?;
    let mut all = python();
    all.arg("benches/peers/main.py").arg("--ksub").arg(ksub).args(["--peak", &peak.to_string()]);
    shell::run(all.args(data.into_iter().flat_map(|data| ["--data".as_ref(), data.as_os_str()])))
}

//! Reruns the experiments of the K-RBM and k-metrics papers, and sets the figures beside theirs.

mod classification;
mod clustering;
mod data;
mod images;
mod reconstruction;
mod sheet;
mod synthetic;
mod varied;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use clap::builder::PossibleValuesParser;

use crate::data::Data;
use crate::sheet::Sheet;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;
type Experiment = fn(&Run, &mut Sheet) -> Outcome;

const EXPERIMENTS: [(&str, Experiment); 12] = [
    ("table1", synthetic::table_1),
    ("ssc-speed", synthetic::speed_against_ssc),
    ("clustering", clustering::real_sets),
    ("varied", varied::real_sets),
    ("open-k", varied::open_k),
    ("hopkins", clustering::hopkins),
    ("rbm-curves", reconstruction::against_one_rbm),
    ("kmetrics", classification::table),
    ("kmetrics-passes", classification::error_by_pass),
    ("scenes", images::scenes),
    ("caltech", images::caltech),
    ("image-settings", images::settings),
];

/// Reruns the papers' experiments. docs/reproduce.md says where the data comes from.
#[derive(Parser)]
#[command(name = "cargo xtask reproduce", args_override_self = true)]
struct Flags {
    /// The experiments (default: all, which takes about an hour of one core)
    #[arg(value_name = "NAME", value_parser = PossibleValuesParser::new(EXPERIMENTS.map(|(name, _)| name)))]
    names: Vec<String>,
    /// The folder of the public data sets
    #[arg(long, value_name = "DIR", default_value = "data")]
    data: PathBuf,
    /// The folder for NAME.md, and for NAME.html where there are curves
    #[arg(long, value_name = "DIR")]
    output: PathBuf,
    /// Seeds for each figure; images always have five splits
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u64).range(1..))]
    seeds: u64,
    /// Threads (default: all); times compare at equal threads
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    threads: usize,
}

/// What every experiment is given.
pub struct Run {
    data: Data,
    seeds: std::ops::Range<u64>,
}

fn main() -> ExitCode {
    match reproduce(Flags::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn reproduce(flags: Flags) -> Outcome {
    rayon::ThreadPoolBuilder::new()
        .num_threads(flags.threads)
        .use_current_thread()
        .build_global()?;
    std::fs::create_dir_all(&flags.output)?;
    let (run, mut incomplete) =
        (Run { data: Data::at(flags.data), seeds: 0..flags.seeds }, Vec::new());
    for (name, experiment) in EXPERIMENTS
        .into_iter()
        .filter(|(name, _)| flags.names.is_empty() || flags.names.iter().any(|asked| asked == name))
    {
        let mut sheet = Sheet::new(name);
        let outcome = experiment(&run, &mut sheet);
        sheet.unless_missing(outcome)?;
        incomplete.extend(sheet.lacks_data().then_some(name));
        sheet.save(&flags.output)?;
    }
    println!("\nWritten to {}", flags.output.display());
    match incomplete[..] {
        [] => Ok(()),
        _ => Err(format!(
            "data is missing for {}; name its folder with --data, as docs/reproduce.md describes",
            incomplete.join(", ")
        )
        .into()),
    }
}

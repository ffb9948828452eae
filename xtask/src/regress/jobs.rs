//! What the gate runs. Both revisions get the working tree's `fixtures/`, and larger inputs that the
//! base revision generates.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::shell::{self, Outcome};

/// One job, as arguments of `ksub`.
pub struct Job {
    pub name: &'static str,
    /// What is timed and counted.
    pub run: &'static str,
    /// The same job with next to no work. Its instructions, of starting and of opening files, are not counted.
    pub idle: Option<&'static str>,
    /// Commands whose last report gives the quality, if not that of `run`.
    pub score: &'static [&'static str],
}

impl Job {
    /// All that it runs.
    pub fn commands(&self) -> Vec<&str> {
        [self.run].into_iter().chain(self.idle).chain(self.score.iter().copied()).collect()
    }
}

/// Larger runs of some jobs, whose idle time on two threads shows their serial share.
pub const SHARED: [(&str, &str); 2] = [
    ("krbm-epochs", "cluster krbm long.h5 -k 8 --dim 8 --start random --tolerance 0 --epochs 16"),
    ("kmetrics-train", "train kmetrics long.h5 --labels :labels --epochs 2 --model out.h5"),
];

const INPUTS: [&str; 11] = [
    "synth -o many.h5 -k 3 --dim 1 --columns 2 --rows 10200 --noise 0.3",
    "synth -o long.h5 -k 8 --dim 8 --columns 64 --rows 120000 --noise 0.5 --coefficients zero-mean",
    "synth -o steep.npy -k 4 --dim 5 --columns 256 --rows 5000 --noise 0.05",
    "cluster kmeans steep.npy -k 300 --restarts 1 --epochs 1 --model centres.h5",
    "synth -o wide.npy -k 20 --dim 20 --columns 128 --rows 1500 --noise 0.5 --coefficients zero-mean",
    "synth -o few.npy -k 20 --dim 20 --columns 128 --rows 20",
    "cluster krbm wide.npy -k 20 --dim 20 --sample 400 --epochs 1 --model wide.h5",
    "synth -o noisy.h5 -k 6 --dim 4 --columns 40 --rows 3000 --noise 1 --coefficients zero-mean",
    "synth -o small.npy -k 3 --dim 3 --columns 16 --rows 180 --noise 0.3 --coefficients zero-mean",
    "convert fixtures/subspaces.h5 table.csv --labels fixtures/subspaces.h5:labels",
    "train bow fixtures/images/train --words 16 --sample 3000 --model textures.h5",
];

pub const JOBS: &[Job] = &[
    Job {
        name: "krbm-predict",
        run: "predict wide.h5 wide.npy -o out.npy",
        idle: Some("predict wide.h5 few.npy -o out.npy"),
        score: &[],
    },
    Job {
        name: "krbm-epochs",
        run: "cluster krbm fixtures/subspaces.h5 -k 4 --dim 8 --start random --tolerance 0 --epochs 12",
        idle: None,
        score: &[],
    },
    Job {
        name: "krbm-cluster",
        run: "cluster krbm small.npy -k 3",
        idle: None,
        score: &["cluster krbm noisy.h5 -k 6 --labels noisy.h5:labels"],
    },
    // So many rows are searched by cells and cut by clumps. valgrind's products are slow, so the columns are few.
    Job {
        name: "krbm-graph",
        run: "cluster krbm many.h5 -k 3",
        idle: None,
        score: &["cluster krbm many.h5 -k 3 --labels many.h5:labels"],
    },
    Job {
        name: "kflats-cluster",
        run: "cluster kflats noisy.h5 -k 6 --dim 4 --start kmeans --sample 300 --tolerance 0 --epochs 5",
        idle: None,
        score: &["cluster kflats noisy.h5 -k 6 --dim 4 --labels noisy.h5:labels"],
    },
    Job {
        name: "kmeans-cluster",
        run: "cluster kmeans wide.npy -k 24 --restarts 1 --tolerance 0 --epochs 5",
        idle: None,
        score: &[],
    },
    Job {
        name: "screened-predict",
        run: "predict centres.h5 steep.npy -o out.npy",
        idle: None,
        score: &[],
    },
    Job {
        name: "sparse-kmeans",
        run: "cluster kmeans words.svm -k 16 --restarts 1 --tolerance 0 --epochs 5",
        idle: None,
        score: &[],
    },
    Job {
        name: "kmetrics-train",
        run: "train kmetrics noisy.h5 --labels noisy.h5:labels -k 1 --epochs 1 --model out.h5",
        idle: None,
        score: &[
            "train kmetrics noisy.h5 --labels noisy.h5:labels --validation 0.5 --model out.h5",
        ],
    },
    Job {
        name: "kmetrics-table",
        run: "train kmetrics later-orders.csv --label-column late --restarts 1 --epochs 2 --model out.h5",
        idle: None,
        score: &[
            "train kmetrics orders.csv --label-column late --model out.h5",
            "eval out.h5 later-orders.csv",
        ],
    },
    Job {
        name: "svm-from-csv",
        run: "train svm table.csv --label-column last --cost 1 --model out.h5",
        idle: None,
        score: &["train svm table.csv --label-column last --model out.h5", "eval out.h5 table.csv"],
    },
    Job {
        name: "bow-predict",
        run: "predict textures.h5 fixtures/images/train/rings -o out.txt",
        idle: Some("predict textures.h5 fixtures/images/train/rings/0.png -o out.txt"),
        score: &[
            "train bow fixtures/images/train --preset paper --words 40 -k 4 --model out.h5",
            "eval out.h5 fixtures/images/test",
        ],
    },
];

/// Has `program` make the folder `inputs` afresh, and returns that.
pub fn prepare(program: &Path, inputs: PathBuf) -> Outcome<PathBuf> {
    if inputs.exists() {
        fs::remove_dir_all(&inputs)?;
    }
    fs::create_dir_all(&inputs)?;
    shell::run(shell::command("cp").args(["-R", "fixtures"]).arg(&inputs))?;
    fs::write(inputs.join("words.svm"), (0..2000).map(words).collect::<String>())?;
    for (name, rows) in [("orders.csv", 0..600), ("later-orders.csv", 600..4600)] {
        let lines: String = rows.map(order).collect();
        fs::write(inputs.join(name), format!("depot,carrier,weight,distance,late\n{lines}"))?;
    }
    INPUTS.iter().try_for_each(|arguments| {
        shell::output(with(&mut Command::new(program), arguments, &inputs)).map(drop)
    })?;
    Ok(inputs)
}

/// A line of svmlight with 30 of 3000 columns, of which most follow from the row's topic.
fn words(row: usize) -> String {
    let column = |word: usize| {
        100 * word
            + 1
            + (word + 1) * if (row + word).is_multiple_of(3) { row } else { row % 16 } % 97
    };
    (0..30).fold("0".to_owned(), |line, word| format!("{line} {}:1", column(word))) + "\n"
}

/// A line of CSV with two categories, two numbers and some blanks. The class depends on all four.
fn order(row: usize) -> String {
    let draw = |column: u64, levels: u64| {
        let bits = (8 * row as u64 + column + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        ((bits ^ bits >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32) % levels
    };
    let (depot, carrier, weight, distance) = (draw(0, 12), draw(1, 3), draw(2, 100), draw(3, 900));
    let delay = 25 * (depot % 4) + distance / 9 + if carrier == 0 { weight } else { 100 - weight };
    let weight = if draw(4, 10) == 0 { String::new() } else { format!("{weight}.5") };
    let carrier = if draw(5, 20) == 0 { "" } else { ["air", "rail", "road"][carrier as usize] };
    let late = if delay + draw(6, 20) > 150 { "yes" } else { "no" };
    format!("depot {depot},{carrier},{weight},{distance},{late}\n")
}

/// Adds `arguments` to a command that runs `ksub` among the `inputs`, on one thread.
pub fn with<'a>(command: &'a mut Command, arguments: &str, inputs: &Path) -> &'a mut Command {
    command.args(arguments.split(' ')).args(["--threads", "1", "--json", "-q"]).current_dir(inputs)
}

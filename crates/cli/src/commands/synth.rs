//! `ksub synth`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use ksub::files::{self, Synth};
use ksub::serde_json::json;
use ksub::{Data, Warning};

use crate::failure::Outcome;
use crate::runtime::{Runtime, timed};
use crate::summary::Summary;

/// Generate rows on a union of random subspaces, with labels
#[derive(Args)]
#[command(after_help = "\
Examples:
  ksub synth -o d1.h5
  ksub synth -o d2.h5 --rows 1000 --shared 0.7 --coefficients zero-mean
  ksub synth -o planes.csv -k 3 --dim 2 --columns 10 --rows 600

The defaults give the K-RBM paper's D1; the second example is its D2.")]
pub struct Command {
    /// A .h5 (with `data` and `labels`), .csv (labels last), .npy, .txt or .svm file
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Number of subspaces
    #[arg(short, long, default_value_t = 5)]
    k: usize,
    /// Dimension of each subspace
    #[arg(long, value_name = "Q", default_value_t = 36)]
    dim: usize,
    /// Number of columns
    #[arg(long, value_name = "N", default_value_t = 144)]
    columns: usize,
    /// Rows in all, rounded up to a multiple of K (default: 100 for each subspace)
    #[arg(long, value_name = "N")]
    rows: Option<usize>,
    /// Gaussian noise, as a share of the data's standard deviation
    #[arg(long, value_name = "SHARE", default_value_t = 0.05)]
    noise: f32,
    /// Oblique bases: Gaussian vectors that all share this much of one more (default: orthonormal)
    #[arg(long, value_name = "WEIGHT")]
    shared: Option<f32>,
    /// How a row weighs its basis
    #[arg(long, value_enum, default_value_t = Coefficients::Positive)]
    coefficients: Coefficients,
}

#[derive(Clone, Copy, ValueEnum)]
enum Coefficients {
    /// Uniform from 0 to 1
    Positive,
    /// Standard normal, so that all subspaces have one mean
    ZeroMean,
}

impl Command {
    pub fn run(self, runtime: &Runtime) -> Outcome {
        let (coefficients, name) = match self.coefficients {
            Coefficients::Positive => (files::Coefficients::Positive, "positive"),
            Coefficients::ZeroMean => (files::Coefficients::ZeroMean, "zero-mean"),
        };
        let rows_each = self.rows.map_or(100, |rows| rows.div_ceil(self.k.max(1)));
        if let Some(rows) = self.rows.filter(|rows| !rows.is_multiple_of(self.k.max(1))) {
            let message = format!(
                "--rows {rows} is rounded up to {rows_each} for each of the {} subspaces",
                self.k
            );
            runtime.warn([Warning::setting("rows", message)]);
        }
        let synth = Synth::new(self.k, self.dim, self.columns, rows_each)
            .noise(self.noise)
            .coefficients(coefficients);
        let synth =
            self.shared.into_iter().fold(synth.seed(runtime.seed.unwrap_or(0)), Synth::shared);
        let ((rows, labels), generate) = timed(|| Ok(synth.generate()?))?;
        let data = Data::of_rows(rows).with_labels(labels);
        let (written, write) = timed(|| data.write(&runtime.output(&self.output)))?;
        runtime.warn(written.warnings);
        let settings = ksub::settings::fields(json!({
            "k": self.k, "dim": self.dim, "noise": short(self.noise), "shared": self.shared.map(short),
            "coefficients": name, "seed": runtime.seed.unwrap_or(0),
        }));
        let seconds = json!({ "generate": generate, "write": write });
        Summary::of(json!({ "settings": settings, "rows": written.rows, "columns": written.columns, "seconds": seconds })).print(runtime)
    }
}

/// The f64 that is spelt as `value` is.
fn short(value: f32) -> f64 {
    value.to_string().parse().unwrap_or(f64::from(value))
}

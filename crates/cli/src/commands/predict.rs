//! `ksub predict`.

use std::path::PathBuf;

use clap::Args;
use ksub::serde_json::json;
use ksub::{AnswerFiles, Pipeline, Warning, WarningKind};

use super::apply::Applying;
use crate::failure::{Failure, Outcome};
use crate::runtime::{Runtime, timed};
use crate::summary::Summary;

/// Label new rows with a stored model
#[derive(Args)]
#[command(after_help = "\
Examples:
  ksub predict model.h5 data.h5
  ksub predict model.h5 data.h5 --table answers.parquet
  ksub predict model.h5 data.h5 -o clusters.npy --errors errors.npy
  ksub predict model.h5 data.h5 -o sure.csv --probabilities shares.npy --min-confidence 0.9")]
pub struct Command {
    /// Write each row's label here, as .txt, .csv, .parquet, .npy or .h5 (default: stdout)
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Write each row's id, label, confidence and novelty here, as .csv or .parquet, or into a copy of an .h5ad input
    #[arg(long, value_name = "OUT")]
    table: Option<PathBuf>,
    /// Add to that table each row's x and y on the model's map
    #[arg(long, requires = "table")]
    map: bool,
    /// Count the rows that belong to no cluster, and mark them in that table
    #[arg(long)]
    strays: bool,
    /// Add to that table the N columns that did most for each row's label
    #[arg(long, value_name = "N", requires = "table", value_parser = clap::value_parser!(u8).range(1..))]
    reasons: Option<u8>,
    /// Write a classifier's rows × classes of scores here; higher is better
    #[arg(long, value_name = "OUT")]
    scores: Option<PathBuf>,
    /// Write rows × clusters of reconstruction errors here
    #[arg(long, value_name = "OUT")]
    errors: Option<PathBuf>,
    /// Write rows × classes or clusters of probabilities here; each row sums to 1
    #[arg(long, value_name = "OUT")]
    probabilities: Option<PathBuf>,
    /// Give an empty label to rows whose largest probability is below this
    #[arg(long, value_name = "P", value_parser = parse_probability)]
    min_confidence: Option<f32>,
    #[command(flatten)]
    applying: Applying,
}

fn parse_probability(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|p| (0.0..=1.0).contains(p)).ok_or("expected a number from 0 to 1")
}

impl Command {
    pub fn run(self, runtime: &Runtime) -> Outcome {
        let files = AnswerFiles {
            labels: runtime.target(self.output.as_ref()),
            table: runtime.target(self.table.as_ref()),
            reasons: self.reasons.map_or(0, usize::from),
            strays: self.strays,
            map: self.map,
            markers: None,
            scores: runtime.target(self.scores.as_ref()),
            errors: runtime.target(self.errors.as_ref()),
            probabilities: runtime.target(self.probabilities.as_ref()),
        };
        let asked = files.targets(&[]).iter().filter(|(target, _)| target.is_some()).count();
        if runtime.json && asked == 0 {
            return Err(Failure::usage(
                "--json takes stdout, so the labels would go nowhere; give -o OUT",
            ));
        }
        if !self.applying.files.reading.labels.is_empty() {
            let message = "predict does not score the rows by --labels; `ksub eval` does";
            runtime.warn([Warning::new(WarningKind::Input, message)]);
        }
        let pipeline = self.applying.load()?;
        files.check_with(&pipeline)?;
        if pipeline.scores_pixels() {
            return self.write_maps(&pipeline, asked, runtime);
        }
        if !pipeline.gives_labels() && (files.labels.is_some() || asked == 0) {
            let advice = "ask for --errors or --table, or use `ksub transform` for its features";
            return Err(self.applying.refuse(&format!("one RBM gives no labels; {advice}")));
        }
        self.applying.check(&files.targets(pipeline.label_names()))?;

        let data = self.applying.read(&pipeline, runtime)?;
        files.check_for(&data)?;
        let (mut prediction, seconds) = timed(|| pipeline.predict(&data, &runtime.context))?;
        runtime.warn(prediction.warnings());
        runtime.warn(prediction.drift()?);
        let withheld = self.min_confidence.map(|least| prediction.withhold(least)).transpose()?;
        runtime.check_warnings()?;
        runtime.warn(prediction.write(&files)?);
        let strays = self.strays.then(|| prediction.stray_count()).transpose()?;
        let is_printed = files.labels.is_none() && files.table.is_none() && pipeline.gives_labels();
        Summary::of_answers(&pipeline, &data, seconds, runtime)
            .with(json!({ "withheld": withheld, "strays": strays, "reconstruction_error": prediction.reconstruction_error() }))
            .print_or_labels(is_printed.then(|| prediction.labels()), runtime)
    }

    /// So many outputs were `asked` for.
    fn write_maps(&self, pipeline: &Pipeline, asked: usize, runtime: &Runtime) -> Outcome {
        let (Some(folder), 1, None) = (&self.output, asked, self.min_confidence) else {
            return Err(self
                .applying
                .refuse("a pixel model writes only score maps; give their folder as -o"));
        };
        let (data, folder) = (self.applying.read(pipeline, runtime)?, runtime.output(folder));
        let (skipped, seconds) = timed(|| pipeline.write_maps(&data, &folder, &runtime.context))?;
        runtime.warn(skipped);
        Summary::of_answers(pipeline, &data, seconds, runtime).print(runtime)
    }
}

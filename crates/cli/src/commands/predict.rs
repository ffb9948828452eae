//! `ksub predict`.

use std::path::PathBuf;

use clap::Args;
use pipeline::{Output, Pipeline, withhold};
use serde_json::json;

use crate::failure::{About, Failure, Outcome};
use crate::images::{OnImages, Skipping};
use crate::input::Input;
use crate::outputs::{check_outputs, warn};
use crate::runtime::{Runtime, timed};
use crate::summary::Summary;
use crate::table::Table;

/// Label new rows with a stored model
#[derive(Args)]
#[command(after_help = "\
Examples:
  ksub predict model.h5 data.h5
  ksub predict model.h5 data.h5 --table answers.parquet
  ksub predict model.h5 data.h5 -o clusters.npy --errors errors.npy
  ksub predict model.h5 data.h5 -o sure.csv --probabilities shares.npy --min-confidence 0.9")]
pub struct Command {
    /// A model file
    #[arg(help_heading = "Arguments")]
    model: PathBuf,
    /// Write each row's label here, as .txt, .csv, .parquet, .npy or .h5 (default: stdout)
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    table: Table,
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
    input: Input,
    #[command(flatten)]
    skipping: Skipping,
}

fn parse_probability(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|p| (0.0..=1.0).contains(p)).ok_or("expected a number from 0 to 1")
}

impl Command {
    pub fn run(self, runtime: &Runtime) -> Outcome {
        let (context, data, model) = (&runtime.context, &self.input.name(), self.model.display());
        let outputs = [
            self.output.as_ref(),
            self.scores.as_ref(),
            self.errors.as_ref(),
            self.probabilities.as_ref(),
            self.table.path.as_ref(),
        ];
        self.table.check()?;
        if runtime.json && outputs.iter().all(Option::is_none) {
            return Err(Failure::usage(
                "--json takes stdout, so the labels would go nowhere; give -o OUT",
            ));
        }
        if !self.input.reading.labels.is_empty() {
            warn("predict does not score the rows by --labels; `ksub eval` does");
        }
        let pipeline = Pipeline::load(&self.model)?;
        if let Some(front_end) = pipeline.front_end() {
            return OnImages::new(
                &pipeline,
                front_end,
                &self.model,
                &self.input,
                self.skipping,
                runtime,
            )?
            .predict(outputs, self.min_confidence);
        }
        check_outputs(&outputs, &[], self.input.paths().chain([&*self.model]))?;
        if !pipeline.gives_labels()
            && (self.output.is_some() || self.errors.is_none() && self.table.path.is_none())
        {
            let advice = "ask for --errors or --table, or use `ksub transform` for its features";
            return Err(Failure::usage(format!("{model}: one RBM gives no labels; {advice}")));
        }
        self.skipping.refuse_for_rows()?;
        let (dataset, read) = timed(|| self.input.read_for(&pipeline, runtime))?;
        let rows = &dataset.rows;
        let (mut prediction, predict) = timed(|| pipeline.predict(rows, context).about(data))?;
        let (matrix, mut withheld) =
            (|output| pipeline.output(output, rows, context).about(&model), None);
        if let Some(least) = self.min_confidence {
            let (labels, count) =
                withhold(&prediction.labels, &matrix(Output::Probabilities)?, least, context)
                    .about(data)?;
            (prediction.labels, withheld) = (labels, Some(count));
        }
        let (mut wanted, names) = (Vec::new(), Some(pipeline.label_names()));
        for (path, output, title, names) in [
            (&self.scores, Output::Scores, "scores", names),
            (&self.errors, Output::Errors, "errors", None),
            (&self.probabilities, Output::Probabilities, "probabilities", names),
        ] {
            // Each is asked for before any is written, so that a refusal leaves no file behind.
            if let Some(path) = path {
                wanted.push((path, matrix(output)?, title, names));
            }
        }
        for (path, matrix, title, names) in wanted {
            dataio::write_results(path, (title, &matrix), None, names, dataset.ids.as_ref())?;
        }
        self.table.write(&pipeline, (data, &dataset), &prediction.labels, runtime)?;
        if let Some(output) = &self.output {
            dataio::write_labels(output, &prediction.labels)?;
        }
        let seconds = json!({ "read": read, "predict": predict });
        Summary::of_model(&pipeline)
            .with_shape(rows)
            .with(json!({ "withheld": withheld, "reconstruction_error": prediction.reconstruction_error, "seconds": seconds }))
            .print_or_labels((self.output.is_none() && self.table.path.is_none() && pipeline.gives_labels()).then_some(&prediction.labels), runtime)
    }
}

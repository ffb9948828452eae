//! `ksub eval`.

use std::path::PathBuf;

use clap::Args;
use pipeline::Pipeline;
use serde_json::json;

use crate::failure::{About, Outcome};
use crate::images::{OnImages, Skipping};
use crate::input::Input;
use crate::outputs::warn_of;
use crate::runtime::{Runtime, timed};
use crate::summary::Summary;

/// Score a stored model on rows
///
/// Clusters are matched one to one with the classes. Without labels, it tells whether the rows still
/// look like the training rows.
#[derive(Args)]
#[command(after_help = "Examples:\n  ksub eval model.h5 data.h5 --labels data.h5:labels")]
pub struct Command {
    /// A model file
    #[arg(help_heading = "Arguments")]
    model: PathBuf,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    skipping: Skipping,
}

impl Command {
    pub fn run(self, runtime: &Runtime) -> Outcome {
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
            .eval();
        }
        let data = &self.input.name();
        self.skipping.refuse_for_rows()?;
        let (dataset, read) = timed(|| self.input.read_for(&pipeline, runtime))?;
        let (prediction, predict) =
            timed(|| pipeline.predict(&dataset.rows, &runtime.context).about(data))?;
        let evaluation = pipeline
            .examine(&dataset.rows, &prediction, dataset.labels.as_ref(), &runtime.context)
            .about(data)?;
        warn_of(&evaluation.warnings);
        Summary::of_model(&pipeline)
            .with_shape(&dataset.rows)
            .with(evaluation.figures)
            .with(json!({ "seconds": { "read": read, "predict": predict } }))
            .print(runtime)
    }
}

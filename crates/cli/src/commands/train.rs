//! `ksub train`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde_json::json;

use super::fit::{Fitted, Fitting};
use super::methods::{ByMethod, Choice, Verb};
use crate::failure::{About, Outcome};
use crate::images::{TrainBow, TrainPixels};
use crate::runtime::Runtime;
use crate::summary::Summary;

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Method(ByMethod<TrainFlags>),
    Bow(TrainBow),
    Pixels(TrainPixels),
}

#[derive(Args)]
pub struct TrainFlags {
    /// Store the model here
    #[arg(long, value_name = "FILE", required_unless_present = "cv")]
    model: Option<PathBuf>,
    /// First score a classifier by cross-validation on N folds, with the figures of `ksub eval`
    #[arg(long, value_name = "N")]
    cv: Option<usize>,
    #[command(flatten)]
    fitting: Fitting,
}

impl Command {
    pub fn run(self, runtime: &Runtime) -> Outcome {
        match self {
            Self::Method(ByMethod(choice, flags)) => flags.run(choice, runtime),
            Self::Bow(command) => command.run(runtime),
            Self::Pixels(command) => command.run(runtime),
        }
    }
}

impl Verb for TrainFlags {
    const VERB: &str = "train";
}

impl TrainFlags {
    fn run(self, choice: Choice, runtime: &Runtime) -> Outcome {
        let Fitted { pipeline, validated, dataset, unlabelled_rows, read_seconds, fit_seconds } =
            self.fitting.run(choice, self.model.as_deref(), [None; 2], self.cv, runtime)?;
        let reconstruction =
            (!pipeline.is_classifier()).then(|| pipeline.predict(&dataset.rows, &runtime.context));
        let reconstruction = reconstruction.transpose().about(self.fitting.input.name())?;
        if !runtime.is_first() {
            return Ok(());
        }
        Summary::of_model(&pipeline)
            .with_shape(&dataset.rows)
            .with(json!({
                "unlabelled_rows": unlabelled_rows,
                "classes": pipeline.is_classifier().then(|| pipeline.label_names().len()),
            }))
            .with(pipeline.training_summary()).with(validated).with(runtime.traffic())
            .with(json!({
                "reconstruction_error": reconstruction.and_then(|prediction| prediction.reconstruction_error),
                "seconds": { "read": read_seconds, "fit": fit_seconds },
            }))
            .print(runtime)
    }
}

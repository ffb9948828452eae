//! `ksub train`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use dataio::Source;
use pipeline::options::{
    KFlatsClassifierOptions, KMetricsOptions, KRbmClassifierOptions, Method, RbmOptions, SvmOptions,
};
use serde_json::json;

use super::fit::{Fitted, Fitting, Request};
use crate::failure::{About, Outcome};
use crate::images::{TrainBow, TrainPixels};
use crate::input::source;
use crate::runtime::Runtime;
use crate::summary::Summary;

#[derive(Subcommand)]
pub enum Command {
    /// Discriminative k-metrics: a kernel SVM's accuracy at a fraction of its cost
    #[command(after_help = "\
Examples:
  ksub train kmetrics data.h5 --labels data.h5:labels --model model.h5
  ksub train kmetrics data.h5 --labels data.h5:labels --pca 50 --restarts 5 --model model.h5
  ksub train kmetrics data.h5 --labels data.h5:labels --unlabelled data.h5 --model model.h5

Rows are centred (unless sparse), given a constant coordinate and scaled to unit length.")]
    Kmetrics {
        /// More rows, without labels; the labels spread to them along a graph of near neighbours
        #[arg(long, value_name = "DATA", value_parser = source(), conflicts_with = "tune")]
        unlabelled: Option<Source>,
        #[command(flatten)]
        job: Classifier<KMetricsOptions>,
    },
    /// Supervised k q-flats: a row goes to the class of the nearest flat
    #[command(
        after_help = "Examples:\n  ksub train kflats data.h5 --labels data.h5:labels -k 1 --dim 36 --model model.h5"
    )]
    Kflats(Classifier<KFlatsClassifierOptions>),
    /// Supervised K-RBMs: a row goes to the class that reconstructs it best
    #[command(
        after_help = "Examples:\n  ksub train krbm data.h5 --labels data.h5:labels --tune --model model.h5"
    )]
    Krbm(Classifier<KRbmClassifierOptions>),
    /// A one-vs-rest linear SVM
    #[command(
        after_help = "Examples:\n  ksub train svm data.h5 --labels data.h5:labels --model model.h5"
    )]
    Svm(Classifier<SvmOptions>),
    /// One RBM, for its hidden features
    #[command(after_help = "\
Examples:
  ksub train rbm data.h5 --dim 32 --model rbm.h5
  ksub transform rbm.h5 data.h5 -o features.npy")]
    Rbm(Job<RbmOptions>),
    Bow(TrainBow),
    Pixels(TrainPixels),
}

#[derive(Args)]
pub struct Classifier<Options: Args> {
    /// Search the settings that are not given, by cross-validation on the training rows
    #[arg(long)]
    tune: bool,
    #[command(flatten)]
    job: Job<Options>,
}

#[derive(Args)]
pub struct Job<Options: Args> {
    /// Store the model here
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    fitting: Fitting,
}

impl Command {
    pub fn run(self, runtime: &Runtime) -> Outcome {
        match self {
            Self::Kmetrics { unlabelled, job: Classifier { tune, job } } => {
                job.run(Method::KMetrics, tune, unlabelled, runtime)
            }
            Self::Kflats(Classifier { tune, job }) => {
                job.run(Method::KFlatsClassifier, tune, None, runtime)
            }
            Self::Krbm(Classifier { tune, job }) => {
                job.run(Method::KRbmClassifier, tune, None, runtime)
            }
            Self::Svm(Classifier { tune, job }) => job.run(Method::Svm, tune, None, runtime),
            Self::Bow(command) => command.run(runtime),
            Self::Pixels(command) => command.run(runtime),
            Self::Rbm(job) => job.run(Method::Rbm, false, None, runtime),
        }
    }
}

impl<Options: Args> Job<Options> {
    fn run(
        self,
        method: fn(Options) -> Method,
        tune: bool,
        unlabelled: Option<Source>,
        runtime: &Runtime,
    ) -> Outcome {
        let request = Request {
            method: method(self.options),
            tune,
            unlabelled: unlabelled.as_ref(),
            model: Some(&self.model),
            output: None,
        };
        let Fitted { pipeline, dataset, unlabelled_rows, read_seconds, fit_seconds } =
            self.fitting.run(request, runtime)?;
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
            .with(pipeline.training_summary()).with(runtime.traffic())
            .with(json!({
                "reconstruction_error": reconstruction.and_then(|prediction| prediction.reconstruction_error),
                "seconds": { "read": read_seconds, "fit": fit_seconds },
            }))
            .print(runtime)
    }
}

//! `ksub train`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use pipeline::options::{Method, Preprocessing, RbmOptions};
use pipeline::{Pipeline, Recipe};
use serde_json::json;

use super::{check_outputs, warn_of};
use crate::failure::{About, Outcome};
use crate::input::{Input, Passes};
use crate::runtime::{Runtime, timed};
use crate::summary::Summary;

#[derive(Subcommand)]
pub enum Command {
    /// One RBM, for its hidden features
    #[command(after_help = "\
Examples:
  ksub train rbm data.h5 --dim 32 --model rbm.h5
  ksub transform rbm.h5 data.h5 -o features.npy")]
    Rbm(Job<RbmOptions>),
}

#[derive(Args)]
pub struct Job<Options: Args> {
    /// Store the model here
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    preprocessing: Preprocessing,
    #[command(flatten)]
    input: Input,
}

impl Command {
    pub fn run(self, runtime: &Runtime) -> Outcome {
        match self {
            Self::Rbm(job) => job.run(Method::Rbm, runtime),
        }
    }
}

impl<Options: Args> Job<Options> {
    fn run(self, method: fn(Options) -> Method, runtime: &Runtime) -> Outcome {
        let Self { input, model, .. } = &self;
        check_outputs(&[], Some(model), input.paths())?;
        let (dataset, read) = timed(|| input.read(None, Passes::Many, runtime))?;
        let recipe = Recipe { method: method(self.options), preprocessing: self.preprocessing, seed: runtime.seed };
        let (pipeline, fit) = timed(|| Pipeline::fit(&recipe, &dataset.rows, &runtime.context).about(&input.data))?;
        let pipeline = pipeline.with_schema(dataset.schema);
        warn_of(pipeline.warnings());
        pipeline.save(model)?;
        let error = pipeline.predict(&dataset.rows, &runtime.context).about(&input.data)?.reconstruction_error;
        Summary::of_model(&pipeline)
            .with_shape(&dataset.rows)
            .with(pipeline.training_summary())
            .with(json!({ "reconstruction_error": error, "seconds": { "read": read, "fit": fit } }))
            .print(runtime)
    }
}

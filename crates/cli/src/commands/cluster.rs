//! `ksub cluster`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use pipeline::options::{KFlatsOptions, KMeansOptions, KRbmOptions, Method, Preprocessing};
use pipeline::{Examples, Pipeline, Recipe};
use serde_json::json;

use super::{check_outputs, warn_of};
use crate::failure::{About, Outcome};
use crate::input::{Input, Passes};
use crate::runtime::{Runtime, timed};
use crate::summary::Summary;

#[derive(Subcommand)]
pub enum Command {
    /// K-RBMs: each row goes to the RBM that reconstructs it best
    #[command(after_help = "\
Examples:
  ksub cluster krbm data.h5 -k 5 -o clusters.txt
  ksub cluster krbm data.h5 -k 5 --dim 36 --labels data.h5:labels --model model.h5 --json
  ksub cluster krbm data.h5 -k 5 --dim 20 --words 10 -o words.npy

--labels only scores the result; it never steers it.")]
    Krbm(Job<KRbmOptions>),
    /// k q-flats: each row goes to the nearest of K affine subspaces
    #[command(
        after_help = "Examples:\n  ksub cluster kflats data.h5 -k 5 --dim 36 --through-origin -o clusters.txt"
    )]
    Kflats(Job<KFlatsOptions>),
    /// k-means: each row goes to the nearest of K centres
    #[command(
        after_help = "Examples:\n  ksub cluster kmeans data.h5 -k 100 --pca 32 --model model.h5 -o clusters.txt"
    )]
    Kmeans(Job<KMeansOptions>),
}

#[derive(Args)]
pub struct Job<Options: Args> {
    /// Write each row's cluster here, as .txt, .csv, .npy or .h5 (default: stdout)
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Store the model here, to label new rows with
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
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
            Self::Krbm(job) => job.run(Method::KRbm, runtime),
            Self::Kflats(job) => job.run(Method::KFlats, runtime),
            Self::Kmeans(job) => job.run(Method::KMeans, runtime),
        }
    }
}

impl<Options: Args> Job<Options> {
    fn run(self, method: fn(Options) -> Method, runtime: &Runtime) -> Outcome {
        let (input, output, model) = (&self.input, &self.output, &self.model);
        check_outputs(&[output.as_ref()], model.as_ref(), input.paths())?;
        let (dataset, read) = timed(|| input.read(None, Passes::Many, runtime))?;
        let recipe = Recipe {
            method: method(self.options),
            preprocessing: self.preprocessing,
            tune: false,
            seed: runtime.seed,
        };
        let (pipeline, fit) = timed(|| {
            Pipeline::fit(&recipe, Examples::of(&dataset.rows), &runtime.context).about(&input.data)
        })?;
        let pipeline = pipeline.with_schema(dataset.schema);
        warn_of(pipeline.warnings());
        if let Some(model) = model {
            pipeline.save(model)?;
        }

        let (prediction, predict) =
            timed(|| pipeline.predict(&dataset.rows, &runtime.context).about(&input.data))?;
        if let Some(output) = output {
            dataio::write_labels(output, &prediction.labels)?;
        }
        let figures =
            pipeline.evaluate(&prediction, dataset.labels.as_ref()).about(&input.data)?.figures;
        let asked = pipeline.label_names().len() as u64;
        if let Some(used) =
            figures.get("clusters_used").and_then(|used| used.as_u64()).filter(|&used| used < asked)
        {
            tracing::warn!(
                "only {used} of the {asked} clusters are in use: fewer already fit the rows; try a smaller -k"
            );
        }
        Summary::of_model(&pipeline)
            .with_shape(&dataset.rows)
            .with(pipeline.training_summary())
            .with(figures)
            .with(json!({ "seconds": { "read": read, "fit": fit, "predict": predict } }))
            .print_or_labels(output.is_none().then_some(&prediction.labels), runtime)
    }
}

//! `ksub cluster`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use dataio::Labels;
use pipeline::options::{
    KFlatsOptions, KMeansOptions, KRbmOptions, Method, Preprocessing, SscOptions,
};
use pipeline::{Fields, fields, score_clusters};
use serde_json::json;

use super::check_outputs;
use super::fit::{Fitted, Fitting, Request};
use crate::failure::{About, Failure, Outcome};
use crate::input::Input;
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
    /// Sparse subspace clustering: the baseline; quadratic in the rows, and without a model
    #[command(
        after_help = "Examples:\n  ksub cluster ssc data.h5 -k 5 --labels data.h5:labels -o clusters.txt"
    )]
    Ssc(SscJob),
}

#[derive(Args)]
#[command(mut_arg("k", |k| k.required_unless_present("init")))]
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
    fitting: Fitting,
}

#[derive(Args)]
pub struct SscJob {
    /// Write each row's cluster here, as .txt, .csv, .npy or .h5 (default: stdout)
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[arg(long, hide = true)]
    model: Option<PathBuf>,
    #[command(flatten)]
    options: SscOptions,
    #[command(flatten)]
    preprocessing: Preprocessing,
    #[command(flatten)]
    input: Input,
}

impl Command {
    pub fn has_model(&self) -> bool {
        !matches!(self, Self::Ssc(_))
    }

    pub fn run(self, runtime: &Runtime) -> Outcome {
        match self {
            Self::Krbm(job) => job.run(Method::KRbm, runtime),
            Self::Kflats(job) => job.run(Method::KFlats, runtime),
            Self::Kmeans(job) => job.run(Method::KMeans, runtime),
            Self::Ssc(job) => job.run(runtime),
        }
    }
}

impl<Options: Args> Job<Options> {
    fn run(self, method: fn(Options) -> Method, runtime: &Runtime) -> Outcome {
        let (output, data) = (self.output.as_ref(), self.fitting.input.name());
        let request = Request {
            method: method(self.options),
            tune: false,
            unlabelled: None,
            model: self.model.as_deref(),
            output,
        };
        let Fitted { pipeline, dataset, read_seconds, fit_seconds, .. } =
            self.fitting.run(request, runtime)?;
        let (prediction, predict) =
            timed(|| pipeline.predict(&dataset.rows, &runtime.context).about(&data))?;
        if !runtime.is_first() {
            return Ok(());
        }
        let figures = pipeline.evaluate(&prediction, dataset.labels.as_ref()).about(&data)?.figures;
        let summary = Summary::of_model(&pipeline)
            .with_shape(&dataset.rows)
            .with(pipeline.training_summary());
        let seconds = json!({ "read": read_seconds, "fit": fit_seconds, "predict": predict });
        deliver(&prediction.labels, output, summary, figures, seconds, runtime)
    }
}

impl SscJob {
    fn run(self, runtime: &Runtime) -> Outcome {
        if self.model.is_some() {
            return Err(Failure::usage(
                "SSC cannot label new rows, so it has no model; leave out --model, or use `cluster krbm` or `cluster kflats`",
            ));
        }
        let (output, data) = (self.output.as_ref(), self.input.name());
        check_outputs(&[output], &[], self.input.paths())?;
        let (dataset, read) = timed(|| self.input.read(None, runtime))?;
        let (clusters, fit) = timed(|| {
            self.options
                .cluster(&self.preprocessing, &dataset.rows, runtime.seed, &runtime.context)
                .about(&data)
        })?;
        let figures = score_clusters(&clusters, dataset.labels.as_ref()).about(&data)?;
        let settings: Fields = [
            fields(&self.options),
            fields(&self.preprocessing),
            fields(json!({ "seed": runtime.seed })),
        ]
        .into_iter()
        .flatten()
        .collect();
        let summary = Summary::default()
            .with(json!({ "method": "ssc", "settings": settings }))
            .with_shape(&dataset.rows);
        deliver(&clusters, output, summary, figures, json!({ "read": read, "fit": fit }), runtime)
    }
}

/// Writes the clusters to `output` or to stdout, and prints the summary.
fn deliver(
    clusters: &Labels,
    output: Option<&PathBuf>,
    summary: Summary,
    figures: Fields,
    seconds: serde_json::Value,
    runtime: &Runtime,
) -> Outcome {
    if let Some(output) = output {
        dataio::write_labels(output, clusters)?;
    }
    let asked = clusters.names().len() as u64;
    if let Some(used) =
        figures.get("clusters_used").and_then(|used| used.as_u64()).filter(|&used| used < asked)
    {
        tracing::warn!(
            "only {used} of the {asked} clusters are in use: fewer already fit the rows; try a smaller -k"
        );
    }
    let summary = summary.with(figures).with(runtime.traffic()).with(json!({ "seconds": seconds }));
    summary.print_or_labels(output.is_none().then_some(clusters), runtime)
}

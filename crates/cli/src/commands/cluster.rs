//! `ksub cluster`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use dataio::Labels;
use pipeline::{Fields, Preprocessing, Ssc, TrainingSet, cluster_by_ssc, score_clusters};
use serde_json::json;

use super::fit::{Fitted, Fitting};
use super::methods::{ByMethod, Choice, Verb};
use crate::failure::{About, Failure, Outcome};
use crate::images::Clustering;
use crate::input::Input;
use crate::outputs::{check_outputs, warn, warn_of};
use crate::runtime::{Runtime, timed};
use crate::settings::Given;
use crate::summary::Summary;
use crate::table::Table;

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Method(ByMethod<ClusterFlags>),
    /// Sparse subspace clustering: the baseline; quadratic in the rows, and without a model
    #[command(
        after_help = "Examples:\n  ksub cluster ssc data.h5 -k 5 --labels data.h5:labels -o clusters.txt"
    )]
    Ssc(SscFlags),
}

#[derive(Args)]
#[command(mut_arg("data", |data| data.help("Rows as FILE or FILE:NAME, or - for stdin; several are shards of one data set. Or a folder or list of images")))]
pub struct ClusterFlags {
    /// Write each row's cluster here, as .txt, .csv, .parquet, .npy or .h5 (default: stdout)
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    table: Table,
    /// Store the model here, to label new rows with
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    #[command(flatten)]
    fitting: Fitting,
    #[command(flatten)]
    images: Clustering,
}

#[derive(Args)]
#[command(mut_arg("k", |k| k.required(true)))]
pub struct SscFlags {
    /// Write each row's cluster here, as .txt, .csv, .parquet, .npy or .h5 (default: stdout)
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[arg(long, hide = true, alias = "table")]
    model: Option<PathBuf>,
    #[command(flatten)]
    settings: Given<Ssc>,
    #[command(flatten)]
    preprocessing: Given<Preprocessing>,
    #[command(flatten)]
    input: Input,
}

impl Command {
    pub fn has_model(&self) -> bool {
        !matches!(self, Self::Ssc(_))
    }

    pub fn run(self, runtime: &Runtime) -> Outcome {
        match self {
            Self::Method(ByMethod(choice, flags)) => flags.run(choice, runtime),
            Self::Ssc(flags) => flags.run(runtime),
        }
    }
}

impl Verb for ClusterFlags {
    const VERB: &str = "cluster";
}

impl ClusterFlags {
    fn run(self, choice: Choice, runtime: &Runtime) -> Outcome {
        let (output, data) = (self.output.as_ref(), self.fitting.input.name());
        if runtime.is_first() {
            self.table.check()?;
        }
        if self.images.applies_to(&self.fitting.input)? {
            let outputs = [output, self.table.path.as_ref()];
            return self.images.run(
                (choice, &self.fitting),
                outputs,
                self.model.as_deref(),
                runtime,
            );
        }
        let Fitted { pipeline, dataset, read_seconds, fit_seconds, .. } = self.fitting.run(
            choice,
            self.model.as_deref(),
            [output, self.table.path.as_ref()],
            None,
            runtime,
        )?;
        let (prediction, predict) =
            timed(|| pipeline.predict(&dataset.rows, &runtime.context).about(&data))?;
        if !runtime.is_first() {
            return Ok(());
        }
        self.table.write(&pipeline, (&data, &dataset), &prediction.labels, runtime)?;
        let figures = pipeline.evaluate(&prediction, dataset.labels.as_ref()).about(&data)?.figures;
        let summary = Summary::of_model(&pipeline)
            .with_shape(&dataset.rows)
            .with(pipeline.training_summary());
        let seconds = json!({ "read": read_seconds, "fit": fit_seconds, "predict": predict });
        deliver(
            &prediction.labels,
            [output, self.table.path.as_ref()],
            summary,
            figures,
            seconds,
            runtime,
        )
    }
}

impl SscFlags {
    fn run(self, runtime: &Runtime) -> Outcome {
        if self.model.is_some() {
            return Err(Failure::usage(
                "SSC cannot label new rows, so it has no model or table; leave out --model and --table, or use `cluster krbm` or `cluster kflats`",
            ));
        }
        let (output, data) = (self.output.as_ref(), self.input.name());
        check_outputs(&[output], &[], self.input.paths())?;
        let (dataset, read) = timed(|| self.input.read(runtime))?;
        let given = self.settings.and(&self.preprocessing, runtime.seed);
        let health = TrainingSet::of_dataset(&dataset)
            .check(given.contains_key("standardize"), &runtime.context)
            .about(&data)?;
        warn_of(&health.warnings);
        let ((clusters, settings), fit) = timed(|| {
            cluster_by_ssc(&given, &dataset.rows, health.fences, &runtime.context).about(&data)
        })?;
        let figures = score_clusters(&clusters, dataset.labels.as_ref()).about(&data)?;
        let summary = Summary::default()
            .with(json!({ "method": "ssc", "settings": settings }))
            .with_shape(&dataset.rows);
        deliver(
            &clusters,
            [output, None],
            summary,
            figures,
            json!({ "read": read, "fit": fit }),
            runtime,
        )
    }
}

/// Writes the clusters to `output`, or to stdout unless a `table` has them, and prints the summary.
fn deliver(
    clusters: &Labels,
    [output, table]: [Option<&PathBuf>; 2],
    summary: Summary,
    figures: Fields,
    seconds: serde_json::Value,
    runtime: &Runtime,
) -> Outcome {
    if let Some(output) = output {
        dataio::write_labels(output, clusters)?;
    }
    warn_of_unused(clusters, &figures);
    let summary = summary.with(figures).with(runtime.traffic()).with(json!({ "seconds": seconds }));
    summary.print_or_labels(output.or(table).is_none().then_some(clusters), runtime)
}

pub fn warn_of_unused(clusters: &Labels, figures: &Fields) {
    let asked = clusters.names().len() as u64;
    if let Some(used) =
        figures.get("clusters_used").and_then(|used| used.as_u64()).filter(|&used| used < asked)
    {
        warn(format!(
            "only {used} of the {asked} clusters are in use: fewer already fit the rows; try a smaller -k"
        ));
    }
}

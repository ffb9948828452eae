//! `ksub transform`.

use std::path::PathBuf;

use clap::Args;
use pipeline::{Output, Pipeline};
use serde_json::json;
use training::Rows;

use crate::failure::{About, Failure, Outcome};
use crate::images::{OnImages, Skipping};
use crate::input::Input;
use crate::runtime::{Runtime, timed};
use crate::summary::Summary;

/// Turn rows into a model's features
///
/// A clustering model gives each row's `cluster`, and as `features` its coordinates in the winning
/// subspace, padded with zeros to the largest dimension. k-means gives the distance to each centre,
/// and a classifier its scores. A format that holds one array gets the features.
#[derive(Args)]
#[command(after_help = "Examples:\n  ksub transform model.h5 data.h5 -o features.h5")]
pub struct Command {
    /// A model file
    #[arg(help_heading = "Arguments")]
    model: PathBuf,
    /// Write the features here, as .h5, .parquet, .csv, .npy or .txt
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// With an image classifier: write each local descriptor instead of one row for each image
    #[arg(long)]
    descriptors: bool,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    skipping: Skipping,
}

impl Command {
    pub fn run(self, runtime: &Runtime) -> Outcome {
        let format =
            dataio::check_table_output(&self.output, self.input.paths().chain([&*self.model]))?;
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
            .transform(&self.output, self.descriptors);
        }
        if self.descriptors {
            return Err(Failure::usage("--descriptors needs a model from `ksub train bow`"));
        }
        self.skipping.refuse_for_rows()?;
        let (dataset, read) = timed(|| self.input.read_for(&pipeline, runtime))?;
        let features = pipeline
            .output(Output::Features, &dataset.rows, &runtime.context)
            .about(self.model.display())?;
        let ((), predict) = timed(|| {
            let has_clusters =
                pipeline.gives_labels() && !pipeline.is_classifier() && format.holds_labels();
            let clusters = has_clusters.then(|| pipeline.predict(&dataset.rows, &runtime.context));
            let clusters = clusters.transpose().about(self.input.name())?;
            let clusters = clusters.as_ref().map(|prediction| ("cluster", &prediction.labels));
            dataio::write_results(
                &self.output,
                ("features", &features),
                clusters,
                None,
                dataset.ids.as_ref(),
            )?;
            Ok(())
        })?;
        Summary::of_model(&pipeline)
            .with_shape(&dataset.rows)
            .with(json!({ "features": features.column_count(), "seconds": { "read": read, "predict": predict } }))
            .print(runtime)
    }
}

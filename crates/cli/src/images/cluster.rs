//! `ksub cluster METHOD IMAGES`.

use std::path::{Path, PathBuf};

use clap::Args;
use dataio::Source;
use imageio::ImageSet;
use pipeline::Asked;
use pipeline::images::{ClusterImages, ClusterRequest, FrontEnd};
use serde_json::json;

use super::answers::{write_labels, write_table};
use super::sets::{Skipping, inputs, name_skipped, open, truth_if_any};
use super::train::save;
use crate::commands::{Choice, Fitting, warn_of_unused};
use crate::failure::{About, Failure, Outcome};
use crate::input::Input;
use crate::outputs::{check_outputs, warn_of};
use crate::runtime::{Runtime, timed};
use crate::settings::Given;
use crate::summary::Summary;

/// The flags that `cluster` has for images.
#[derive(Args)]
pub struct Clustering {
    #[command(flatten)]
    settings: Given<ClusterImages>,
    #[command(flatten)]
    skipping: Skipping,
}

impl Clustering {
    /// Whether `input` names images. If it names rows, these flags are refused.
    pub fn applies_to(&self, input: &Input) -> Outcome<bool> {
        let are_images = |source: &Source| match source.name() {
            _ if source.path().is_dir() => ImageSet::is_named_by(source.path()),
            None => input.reading.refuse_for("").is_ok() && ImageSet::is_named_by(source.path()),
            Some(_) => false,
        };
        if are_images(&input.data[0]) {
            return Ok(true);
        }
        self.skipping.refuse_for_rows()?;
        match self.settings.0.keys().next() {
            Some(name) => Err(Failure::usage(format!(
                "--{} is for images, and {} is read as rows; leave it out",
                name.replace('_', "-"),
                input.name()
            ))),
            None => Ok(false),
        }
    }

    pub fn run(
        &self,
        (choice, fitting): (Choice, &Fitting),
        [output, table]: [Option<&PathBuf>; 2],
        model: Option<&Path>,
        runtime: &Runtime,
    ) -> Outcome {
        if fitting.init.is_some() {
            return Err(Failure::usage(
                "--init is for rows; `ksub transform` turns images into rows that it can start from",
            ));
        }
        let ((images, labels), context) = (fitting.input.only()?, &runtime.context);
        let mut given = choice.given;
        given.extend(
            self.settings.0.clone().into_iter().chain([("seed".into(), runtime.seed.into())]),
        );
        let request = ClusterRequest::new(choice.method.name, given)?;
        let (set, read) = timed(|| open(images))?;
        runtime.agree_on(format!("{} files", set.paths.len()))?;
        if runtime.is_first() {
            let read = inputs(images, &set).chain(labels.map(Source::path));
            check_outputs(&[output, table], &[model, fitting.resuming.path()], read)?;
        }
        let truth = truth_if_any(images, labels, &set)?;
        let files = self.skipping.files(&set, request.intake.clone(), runtime)?;
        let fitted = timed(|| {
            let identify = || request.identify(&set, context);
            fitting
                .resuming
                .run(runtime, identify, |context| request.fit(&files, context).about(images))
        });
        let skipped = name_skipped(&files);
        let ((mut pipeline, embedded), fit) = fitted?;
        warn_of(pipeline.findings());
        warn_of(pipeline.warnings());
        let (prediction, predict) =
            timed(|| pipeline.predict(&embedded.rows, context).about(images))?;
        if !runtime.is_first() {
            return Ok(());
        }
        if let Some(path) = model {
            pipeline = save(pipeline, path, &[(images, &set)], runtime)?;
        }
        let Some(FrontEnd::Clusters(clusterer)) = pipeline.front_end() else {
            return Err(Failure::other("the model has lost its embedding"));
        };
        let clusters = embedded.spread_labels(&prediction.labels)?;
        if let Some(path) = table {
            write_table(
                path,
                &files,
                &clusters,
                &clusterer.verdicts(&embedded, Asked::ALL, context)?,
            )?;
        }
        output.iter().try_for_each(|path| write_labels(path, &files, &clusters))?;
        let figures = clusterer.evaluate(&embedded, &prediction, &truth).about(images)?.figures;
        warn_of_unused(&prediction.labels, &figures);
        Summary::of_model(&pipeline)
            .with(json!({ "rows": set.paths.len(), "skipped": skipped, "columns": embedded.rows.ncols() }))
            .with(pipeline.training_summary())
            .with(figures)
            .with(runtime.traffic())
            .with(json!({ "seconds": { "read": read, "fit": fit, "predict": predict } }))
            .print_or_labels(output.or(table).is_none().then_some(&clusters), runtime)
    }
}

//! The report on clusters of images.

use dataio::Labels;
use imageio::Truth;
use ndarray::Axis;
use pipeline::images::{ImageClusterer, ImageFiles};
use pipeline::{Asked, Result};
use training::{Context, Random};

use super::classes;
use super::explain::Answers;
use super::images::thumbnail;
use super::map::{MAP_ROWS, map};
use super::panels::single_figures;
use crate::Insight;

/// Adds a contact sheet for each cluster of `files`, and the panels that clusters of rows have.
pub fn illustrate_clusters(
    clusterer: ImageClusterer,
    insight: &mut Insight,
    files: &ImageFiles,
    truth: &Truth,
    context: &Context,
) -> Result<()> {
    let (pipeline, embedded) = (clusterer.pipeline, clusterer.embed(files, context)?);
    let (prediction, usable) = (pipeline.predict(&embedded.rows, context)?, &embedded.usable);
    insight.figures.insert("images".into(), usable.len().into());
    insight.figures.extend(single_figures(pipeline.training_summary()));
    insight
        .figures
        .extend(single_figures(clusterer.evaluate(&embedded, &prediction, truth)?.figures));
    let (labels, paths) = (
        &prediction.labels,
        Vec::from_iter(usable.iter().map(|&image| files.paths()[image].to_string_lossy())),
    );
    let answers = Answers {
        pipeline,
        labels: labels.ids(),
        verdicts: &pipeline.verdicts(&embedded.rows, Asked::ALL, context)?,
        truth: super::images::class_names(truth, usable),
        ids: Some(paths.iter().map(|path| &**path).collect()),
        picture: &|row| thumbnail(files, usable[row]),
        columns: None,
    };
    let of_rows = |rows: &[usize]| Vec::from_iter(rows.iter().map(|&row| labels.ids()[row]));
    let drawn = Random::new(0).subset(usable.len(), MAP_ROWS);
    let mut panels = vec![answers.contact_sheets()];
    panels.extend(map(
        embedded.rows.select(Axis(0), &drawn),
        &of_rows(&drawn),
        labels.names(),
        "by their looks",
        context,
    )?);
    panels.push(classes::sizes(labels, "Cluster sizes"));
    panels.push(answers.profiles()?);
    panels.extend(answers.outliers()?.into_iter().chain(answers.mistakes()));
    if let Some((rows, truth)) = embedded.classes(truth)? {
        panels.push(classes::confusion(
            &truth,
            &Labels::new(labels.names().to_vec(), of_rows(&rows))?,
            false,
        )?);
    }
    insight.panels.splice(..0, panels);
    Ok(())
}

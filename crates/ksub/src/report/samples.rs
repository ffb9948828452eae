//! The panels on a model's answers, which rows and images share.

use ndarray::Array2;
use report::{Insight, Panel};
use training::{Output, Pass, Random, gather, picked};

use super::classes;
use super::columns::Columns;
use super::explain::Answers;
#[cfg(feature = "images")]
use super::images;
use super::levels::Layers;
use super::map::map;
use super::model::single_figures;
use super::pictures::PictureShape;
use crate::data::labels::{is_labelled, select};
use crate::error::Result;
use crate::predict::prediction::Prediction;
use crate::predict::suspects::suspects;

/// Curves rank at most about this many scores.
const RANKED_SCORES: usize = 1 << 24;

/// Adds the figures of `prediction` to `insight`, and its panels before the others. Rows are drawn
/// as pictures if they have a `shape`.
pub fn add_answers(
    prediction: &Prediction,
    shape: Option<PictureShape>,
    insight: &mut Insight,
) -> Result<()> {
    let (pipeline, data, x) = (&*prediction.pipeline, prediction.data, &*prediction.features.rows);
    let usable = prediction.features.skipped.usable(data.count());
    insight
        .figures
        .insert(if data.has_images() { "images" } else { "rows" }.into(), usable.len().into());
    if data.has_classes() || !pipeline.is_classifier() || pipeline.has_novelty() {
        insight.figures.extend(single_figures(prediction.evaluate()?));
    }
    let (sure, ranks) = (prediction.confidences_if_any()?, prediction.novelty_ranks()?);
    let (labels, ids) = (prediction.ids_of(&usable), shown_ids(prediction));
    let class_of =
        |truth, row: usize| is_labelled(truth, row).then(|| &*truth.names()[truth.ids()[row]]);
    let picture = |row: usize| {
        #[cfg(feature = "images")]
        if let Ok(set) = data.images() {
            return images::thumbnail(set, usable[row]);
        }
        Some(shape?.draw(gather(x, &[row]).ok()?.row(0)))
    };
    let texts = prediction.texts()?;
    let is_unnamed = pipeline
        .schema
        .names
        .as_ref()
        .is_none_or(|names| names.iter().any(|name| name == "data_0"));
    let is_embedding = is_unnamed && pipeline.is_named_by_texts();
    let answers = Answers {
        pipeline,
        labels: &labels,
        confidences: usable.iter().map(|&row| sure[row]).collect(),
        ranks: usable.iter().map(|&row| ranks[row]).collect(),
        truth: data.labels().map(|truth| usable.iter().map(|&row| class_of(truth, row)).collect()),
        ids: ids.map(|ids| usable.iter().map(|&row| ids[row]).collect()),
        texts: texts
            .as_ref()
            .map(|all| usable.iter().map(|&row| all.get(row).unwrap_or_default()).collect()),
        layers: Layers::of(prediction, &usable)?,
        picture: &picture,
        // No pixel means anything alone, nor does a column of an embedding.
        columns: (shape.is_none() && !data.has_images() && !is_embedding)
            .then(|| Columns::of(x, pipeline))
            .transpose()?,
    };

    let mut panels = Vec::new();
    if pipeline.gives_labels() {
        panels.extend(
            (data.has_images() && !pipeline.is_classifier()).then(|| answers.contact_sheets()),
        );
        panels.extend(map(prediction, &usable, &answers)?);
        panels.push(classes::sizes(pipeline, &labels));
        panels.extend(answers.confidence());
        panels.push(answers.profiles()?);
        panels.extend(answers.layers.panels(&answers));
    }
    panels.extend(answers.outliers()?);
    if pipeline.gives_labels() {
        panels.extend(answers.mistakes());
        panels.extend(suspects_of(prediction)?.and_then(|rows| answers.suspects(&usable, &rows)));
        panels.extend(against_truth(prediction)?);
    }
    insight.panels.splice(..0, panels);
    #[cfg(feature = "images")]
    insight.panels.extend(images::of_classifier(prediction)?);
    Ok(())
}

/// Paths lose the folders that all of them share, which say nothing of the images and are the user's own.
fn shown_ids<'a>(prediction: &'a Prediction) -> Option<Vec<&'a str>> {
    let ids = Vec::from_iter(prediction.data.ids()?.iter());
    let first = ids.first().filter(|_| prediction.data.has_images()).copied().unwrap_or_default();
    let folders = first.rmatch_indices('/').map(|(slash, _)| &first[..=slash]);
    let shared = { folders }.find(|folder| ids.iter().all(|id| id.starts_with(folder)));
    Some(ids.iter().map(|id| &id[shared.map_or(0, str::len)..]).collect())
}

/// The samples whose labels a classifier doubts.
fn suspects_of(prediction: &Prediction) -> Result<Option<Vec<usize>>> {
    let pipeline = &*prediction.pipeline;
    let truth = prediction
        .data
        .labels()
        .filter(|_| pipeline.is_classifier() && pipeline.has_probabilities());
    let Some(known) = truth.map(|truth| truth.ids_among(&pipeline.names)) else { return Ok(None) };
    let found = prediction.confidences_against(&|row| known[row])?;
    let is_judged = |&row: &usize| is_labelled(&prediction.best, row);
    let (rows, given): (Vec<_>, Vec<_>) =
        (0..known.len()).filter(is_judged).filter_map(|row| Some((row, known[row]?))).unzip();
    let flags = suspects(&given, &prediction.ids_of(&rows), &picked(&found, &rows));
    Ok(Some(rows.into_iter().zip(flags).filter(|row| row.1).map(|row| row.0).collect()))
}

fn against_truth(prediction: &Prediction) -> Result<Vec<Panel>> {
    let (pipeline, names) = (&*prediction.pipeline, &prediction.pipeline.names);
    let Some((rows, truth)) = prediction.known()? else { return Ok(Vec::new()) };
    let mut panels = vec![classes::confusion(pipeline, &truth, &prediction.ids_of(&rows))?];
    if pipeline.is_classifier() {
        let places = Random::new(0).subset(rows.len(), RANKED_SCORES / names.len());
        let known = select(&truth, &places)?.ids_among(names);
        let scores =
            scores_of(prediction, &Vec::from_iter(places.iter().map(|&place| rows[place])))?;
        panels.push(classes::precision_recall(names, scores.view(), &|row, class| {
            Some(known[row] == Some(class))
        }));
    }
    Ok(panels)
}

pub fn scores_of(prediction: &Prediction, rows: &[usize]) -> Result<Array2<f32>> {
    let (features, context) = (&prediction.features, &prediction.context);
    if prediction.data.has_images() {
        return Ok(gather(&prediction.output(Output::Scores)?, rows)?);
    }
    let chosen = features.rows_of(Some(rows));
    Ok(Pass::over(&prediction.pipeline.matrix(Output::Scores, &*chosen, context)?).collect()?)
}

//! The report of a model of rows.

use dataio::{Labels, RowIds};
use ndarray::{Array2, Axis, s};
use pipeline::{Asked, Error, Output, Pipeline, Result, Space};
use training::{Context, Pass, Random, Rows, Subset, TILE_ROWS, gather};

use super::classes;
use super::columns::Columns;
use super::explain::Answers;
use super::map::{MAP_ROWS, map};
use super::panels::single_figures;
use super::pictures::PictureShape;
use crate::{Content, Insight, Panel};

/// Curves rank at most about this many scores.
const RANKED_SCORES: usize = 1 << 24;
const GALLERY_ROWS: usize = 40;
const GALLERY_WIDTH: usize = 16;

/// The rows that a report is about.
#[derive(Clone, Copy)]
pub struct Data<'a> {
    /// With the model's columns.
    pub rows: &'a dyn Rows,
    /// Their true classes.
    pub truth: Option<&'a Labels>,
    /// Their names.
    pub ids: Option<&'a RowIds>,
}

/// What the model learnt and, given `data`, how it sorts those rows. Unless `sides` is given,
/// it is guessed whether the rows are pictures.
pub fn of_rows(
    pipeline: &Pipeline,
    data: Option<Data>,
    sides: Option<(usize, usize)>,
    by_columns: bool,
    context: &Context,
) -> Result<Insight> {
    let columns = pipeline.transform().columns();
    if let Some((height, width)) =
        sides.filter(|&(height, width)| height.checked_mul(width) != Some(columns))
    {
        return Err(Error::Unsupported(format!(
            "--picture is {height}x{width}, but the model's rows have {columns} values"
        )));
    }
    let mut insight = Insight::of(pipeline);
    insight.figures.insert("columns".into(), columns.into());
    insight.figures.extend(pipeline.training_summary());
    let weights = leading_weights(pipeline)?;
    let all = ndarray::concatenate(
        Axis(0),
        &weights.iter().map(|weights| weights.view()).collect::<Vec<_>>(),
    )
    .unwrap_or_default();
    let shape = sides
        .map(|sides| PictureShape { sides, by_columns })
        .or_else(|| PictureShape::guess(all.view(), by_columns));
    if let Some(data) = data {
        let panels = apply(pipeline, data, shape, &mut insight, context)?;
        insight.panels.splice(..0, panels);
    }
    if let Some(shape) = shape {
        let tiles = pipeline.label_names().iter().zip(&weights).map(|(name, weights)| {
            (name.clone(), weights.outer_iter().map(|row| shape.draw(row)).collect())
        });
        let note = format!(
            "The leading weights of each cluster or class, up to {GALLERY_ROWS}, as pictures."
        );
        insight.panels.push(Panel::new("Weights", note, Content::Gallery(tiles.collect())));
    }
    Ok(insight)
}

/// For the first clusters or classes, their leading weights among the data's own columns.
fn leading_weights(pipeline: &Pipeline) -> Result<Vec<Array2<f32>>> {
    let weights = pipeline.model().weights(GALLERY_WIDTH)?;
    let width = if weights.len() == 1 { 4 * GALLERY_WIDTH } else { GALLERY_WIDTH };
    let leading = |weights: Array2<f32>| {
        let weights = weights.slice(s![..weights.nrows().min(width), ..]).to_owned();
        Ok(pipeline.transform().directions_before(weights)?)
    };
    weights.into_iter().take(GALLERY_ROWS).map(leading).collect()
}

/// Adds the figures of `data` to `insight`, and returns its panels.
fn apply(
    pipeline: &Pipeline,
    data: Data,
    shape: Option<PictureShape>,
    insight: &mut Insight,
    context: &Context,
) -> Result<Vec<Panel>> {
    let (Data { rows: x, truth, ids }, names) = (data, pipeline.label_names());
    let prediction = pipeline.predict(x, context)?;
    insight.figures.insert("rows".into(), x.row_count().into());
    if truth.is_some() || !pipeline.is_classifier() || pipeline.has_novelty() {
        insight
            .figures
            .extend(single_figures(pipeline.examine(x, &prediction, truth, context)?.figures));
    }
    let labels = &prediction.labels;
    let answers = Answers {
        pipeline,
        labels: labels.ids(),
        verdicts: &pipeline.verdicts(x, Asked::ALL, context)?,
        truth: truth.map(|truth| truth.texts().map(Some).collect()),
        ids: ids.map(|ids| ids.iter().collect()),
        picture: &|row| Some(shape?.draw(gather(x, &[row]).ok()?.row(0))),
        // No pixel means anything alone.
        columns: shape
            .is_none()
            .then(|| Columns::of(x, pipeline.schema().names.as_deref()))
            .transpose()?,
    };
    if !pipeline.gives_labels() {
        return Ok(Vec::from_iter(answers.outliers()?));
    }
    let [few, drawn] =
        [TILE_ROWS, MAP_ROWS].map(|count| Random::new(0).subset(x.row_count(), count));
    let is_standardized = pipeline.settings().get("standardize").is_some_and(|is_on| is_on == true);
    let points = Space::fit(&Subset::with_missing(x, &few), is_standardized)?.place(x, &drawn)?;
    let own: Vec<usize> = drawn.iter().map(|&row| labels.ids()[row]).collect();
    let mut panels = Vec::from_iter(map(points, &own, names, "in the data", context)?);
    panels.push(classes::sizes(
        labels,
        if pipeline.is_classifier() { "Class sizes" } else { "Cluster sizes" },
    ));
    panels.extend(answers.confidence());
    panels.push(answers.profiles()?);
    panels.extend(answers.outliers()?.into_iter().chain(answers.mistakes()));
    if let Some(truth) = truth {
        panels.push(classes::confusion(truth, labels, pipeline.is_classifier())?);
    }
    if let Some(truth) = truth.filter(|_| pipeline.is_classifier()) {
        let (ranked, known) = (
            Random::new(0).subset(x.row_count(), RANKED_SCORES / names.len()),
            truth.ids_among(names),
        );
        let scores = Pass::over(&pipeline.output(
            Output::Scores,
            &Subset::with_missing(x, &ranked),
            context,
        )?)
        .collect()?;
        panels.push(classes::precision_recall(names, scores.view(), |row, class| {
            Some(known[ranked[row]] == Some(class))
        }));
    }
    Ok(panels)
}

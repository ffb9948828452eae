//! The report of a model of rows.

use dataio::Labels;
use ndarray::{Array2, ArrayView1, Axis, s};
use pipeline::{Error, Output, Pipeline, Result};
use preprocess::{Step, Transform};
use training::{Context, Pass, Random, Rows, Subset, gather, group_by_label};

use super::classes;
use super::panels::single_figures;
use super::pictures::PictureShape;
use crate::{Content, Insight, Panel};

const DRAWN_ROWS: usize = 2000;
const DRAWN_VALUES: usize = 1 << 23;
/// Curves rank at most about this many scores.
const RANKED_SCORES: usize = 1 << 24;
const GALLERY_ROWS: usize = 40;
const GALLERY_WIDTH: usize = 16;

/// What the model learnt and, given `data`, how it sorts those rows. Unless `sides` is given,
/// it is guessed whether the rows are pictures.
pub fn of_rows(
    pipeline: &Pipeline,
    data: Option<(&dyn Rows, Option<&Labels>)>,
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
    let mut galleries = Vec::new();
    if let Some((x, truth)) = data {
        galleries = apply(pipeline, x, truth, shape, &mut insight, context)?;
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
    insight.panels.extend(galleries);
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

/// Adds the figures and charts of `x` to `insight`, and returns its galleries.
fn apply(
    pipeline: &Pipeline,
    x: &dyn Rows,
    truth: Option<&Labels>,
    shape: Option<PictureShape>,
    insight: &mut Insight,
    context: &Context,
) -> Result<Vec<Panel>> {
    let prediction = pipeline.predict(x, context)?;
    insight.figures.insert("rows".into(), x.row_count().into());
    if truth.is_some() || !pipeline.is_classifier() {
        insight.figures.extend(single_figures(pipeline.evaluate(&prediction, truth)?.figures));
    }
    if !pipeline.gives_labels() {
        return Ok(Vec::new());
    }
    let (labels, panels) = (&prediction.labels, &mut insight.panels);
    panels.push(classes::sizes(
        labels,
        if pipeline.is_classifier() { "Class sizes" } else { "Cluster sizes" },
    ));
    let drawn = Random::new(0)
        .subset(x.row_count(), DRAWN_ROWS.min(DRAWN_VALUES / x.column_count()).max(3));
    let (rows, groups) = (
        gather(x, &drawn)?,
        group_by_label(drawn.iter().map(|&row| labels.ids()[row]), pipeline.label_names().len()),
    );
    let view = |title: &str, note: &str, points: Vec<(f64, f64)>| {
        let series = pipeline.label_names().iter().zip(&groups).map(|(name, members)| {
            (name.clone(), members.iter().map(|&row| points[row]).collect())
        });
        Panel::new(
            title,
            format!("{} rows, coloured by their label. {note}", points.len()),
            Content::Points(series.collect()),
        )
    };
    let prepared = pipeline.transform().apply_with(&rows, context)?;
    let plane = Transform::fit_with(&[Step::Pca(prepared.ncols().min(2))], &prepared, context)?
        .apply_with(&prepared, context)?;
    let points = plane
        .outer_iter()
        .map(|row| (f64::from(row[0]), row.get(1).copied().map_or(0.0, f64::from)))
        .collect();
    panels.push(view(
        "2-D view of the data",
        "Subspaces that cross overlap in these two principal components.",
        points,
    ));
    let residuals = if pipeline.is_classifier() {
        -pipeline.model().output(Output::Scores, &prepared, context)?
    } else {
        pipeline.model().output(Output::Errors, &prepared, context)?
    };
    if residuals.ncols() > 2 {
        panels.push(view("2-D view by the model", "Each label pulls a row to its place on the circle by how well it fits; doubtful rows lie between.", pulled(&residuals)));
    }
    if let Some(truth) = truth {
        panels.push(classes::confusion(truth, labels, pipeline.is_classifier())?);
    }
    if let Some(truth) = truth.filter(|_| pipeline.is_classifier()) {
        let (ranked, known) = (
            Random::new(0).subset(x.row_count(), RANKED_SCORES / pipeline.label_names().len()),
            truth.ids_among(pipeline.label_names()),
        );
        let scores =
            Pass::over(&pipeline.output(Output::Scores, &Subset::new(x, &ranked), context)?)
                .collect()?;
        panels.push(classes::precision_recall(
            pipeline.label_names(),
            scores.view(),
            |row, class| Some(known[ranked[row]] == Some(class)),
        ));
    }
    let typical = |shape: PictureShape| {
        let gallery = pipeline
            .label_names()
            .iter()
            .zip(&groups)
            .filter(|(_, members)| !members.is_empty())
            .take(GALLERY_ROWS)
            .map(|(name, members)| {
                let (mut members, least) =
                    (members.clone(), |row: usize| best_two(residuals.row(row)));
                members.sort_by(|&a, &b| {
                    (least(a).0 - least(a).1).total_cmp(&(least(b).0 - least(b).1))
                });
                (
                    name.clone(),
                    members
                        .iter()
                        .take(GALLERY_WIDTH)
                        .map(|&row| shape.draw(rows.row(row)))
                        .collect(),
                )
            });
        Panel::new(
            "Typical rows",
            "For each label, the rows that it fits best compared with any other.",
            Content::Gallery(gallery.collect()),
        )
    };
    Ok(shape.map(typical).into_iter().collect())
}

fn best_two(residuals: ArrayView1<f32>) -> (f32, f32) {
    residuals
        .fold((f32::MAX, f32::MAX), |(best, second), &v| (best.min(v), second.min(best.max(v))))
}

/// Each row at the mean of the labels' places on a circle, weighed by `exp(−residual / T)`. `T` is
/// such that a typical row gives about four fifths of its weight to its own label.
fn pulled(residuals: &Array2<f32>) -> Vec<(f64, f64)> {
    let mut gaps: Vec<f32> =
        residuals.outer_iter().map(best_two).map(|(best, second)| second - best).collect();
    gaps.sort_by(f32::total_cmp);
    let temperature = f64::from(gaps[gaps.len() / 2]).max(f64::MIN_POSITIVE)
        / (2.0 * residuals.ncols() as f64).ln();
    let place = |row: ArrayView1<f32>| {
        let (best, mut sums) = (best_two(row).0, [0.0; 3]);
        for (label, &residual) in row.iter().enumerate() {
            let (weight, angle) = (
                (f64::from(best - residual) / temperature).exp(),
                std::f64::consts::TAU * label as f64 / row.len() as f64,
            );
            sums =
                [sums[0] + weight * angle.sin(), sums[1] + weight * angle.cos(), sums[2] + weight];
        }
        (sums[0] / sums[2], sums[1] / sums[2])
    };
    residuals.outer_iter().map(place).collect()
}

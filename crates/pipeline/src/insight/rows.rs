//! The report of a model of rows.

use dataio::Labels;
use ndarray::{Array2, ArrayView1, Axis, s};
use preprocess::{Step, Transform};
use serde_json::json;
use training::{Context, Epoch, History, Pass, Random, Rows, Subset, gather, group_by_label};

use super::{Content, Insight, Panel, PictureShape, classes, command, single_figures};
use crate::model::Model;
use crate::{Error, Pipeline, Result, fields};

const DRAWN_ROWS: usize = 2000;
const DRAWN_VALUES: usize = 1 << 23;
/// Curves rank at most about this many scores.
const RANKED_SCORES: usize = 1 << 24;
const GALLERY_ROWS: usize = 40;
const GALLERY_WIDTH: usize = 16;

impl Pipeline {
    /// What the model learnt and, given `data`, how it sorts those rows. Unless `sides` is given,
    /// it is guessed whether the rows are pictures.
    pub fn insight(
        &self,
        data: Option<(&dyn Rows, Option<&Labels>)>,
        sides: Option<(usize, usize)>,
        by_columns: bool,
        context: &Context,
    ) -> Result<Insight> {
        let columns = self.transform.columns();
        if let Some((height, width)) =
            sides.filter(|&(height, width)| height.checked_mul(width) != Some(columns))
        {
            return Err(Error::Unsupported(format!(
                "--picture is {height}x{width}, but the model's rows have {columns} values"
            )));
        }
        let mut insight = Insight {
            title: self.method().into(),
            command: command::spell(self.method(), &self.settings),
            figures: fields(json!({ "columns": columns })),
            panels: self.curves(),
        };
        insight.figures.extend(self.training_summary());
        let weights = self.weights()?;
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
            galleries = self.apply(x, truth, shape, &mut insight, context)?;
        }
        if let Some(shape) = shape {
            let tiles = self.names.iter().zip(&weights).map(|(name, weights)| {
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

    fn curves(&self) -> Vec<Panel> {
        let histories: Vec<&History> = match &self.model {
            Model::KFlatsClassifier(model) => {
                model.classes().iter().map(|class| class.history()).collect()
            }
            Model::KRbmClassifier(model) => {
                model.classes().iter().map(|class| class.history()).collect()
            }
            model => model.history().into_iter().collect(),
        };
        let series = |figure: fn(&Epoch) -> Option<f64>| {
            let name = |index: usize| {
                if histories.len() > 1 { self.names[index].clone() } else { String::new() }
            };
            histories
                .iter()
                .take(10)
                .enumerate()
                .map(|(index, history)| {
                    (name(index), history.epochs.iter().filter_map(figure).collect())
                })
                .collect()
        };
        let objective = if matches!(self.model, Model::KMetrics(_)) {
            "energy"
        } else {
            "reconstruction error"
        };
        let panels = [
            Panel::by_epoch(
                "Training curve",
                "The mean over the training rows.",
                objective,
                series(|epoch| Some(epoch.error)),
            ),
            Panel::by_epoch(
                "Validation error",
                "On the rows that were held out of training.",
                "error, %",
                series(|epoch| Some(100.0 * epoch.validation_error?)),
            ),
        ];
        panels.into_iter().flatten().collect()
    }

    /// For the first clusters or classes, their leading weights among the data's own columns.
    fn weights(&self) -> Result<Vec<Array2<f32>>> {
        let one_each = |matrix: &Array2<f32>| {
            matrix.outer_iter().map(|row| row.insert_axis(Axis(0)).to_owned()).collect()
        };
        let flats = |model: &kflats::KFlatsModel| -> Vec<Array2<f32>> {
            if model.dim() == 0 {
                one_each(&model.anchors())
            } else {
                model.bases().cloned().collect()
            }
        };
        let weights: Vec<Array2<f32>> = match &self.model {
            Model::KMeans(model) => one_each(&model.centres()),
            Model::KFlats(model) => flats(model),
            Model::KRbm(model) => model.weights(),
            Model::TwoLevel(model) => model.first_level().weights(),
            Model::Rbm(model) => vec![model.weights()],
            Model::KMetrics(model) => model.directions(GALLERY_WIDTH)?,
            Model::KFlatsClassifier(model) => {
                model.classes().iter().map(|class| flats(class).swap_remove(0)).collect()
            }
            Model::KRbmClassifier(model) => {
                model.classes().iter().map(|class| class.weights().swap_remove(0)).collect()
            }
            Model::Svm(model) => one_each(model.parts().1),
        };
        let width = if weights.len() == 1 { 4 * GALLERY_WIDTH } else { GALLERY_WIDTH };
        let leading = |weights: Array2<f32>| {
            Ok(self.transform.directions_before(
                weights.slice(s![..weights.nrows().min(width), ..]).to_owned(),
            )?)
        };
        weights.into_iter().take(GALLERY_ROWS).map(leading).collect()
    }

    /// Adds the figures and charts of `x` to `insight`, and returns its galleries.
    fn apply(
        &self,
        x: &dyn Rows,
        truth: Option<&Labels>,
        shape: Option<PictureShape>,
        insight: &mut Insight,
        context: &Context,
    ) -> Result<Vec<Panel>> {
        let prediction = self.predict(x, context)?;
        insight.figures.insert("rows".into(), x.row_count().into());
        if truth.is_some() || !self.is_classifier() {
            insight.figures.extend(single_figures(self.evaluate(&prediction, truth)?.figures));
        }
        if !self.gives_labels() {
            return Ok(Vec::new());
        }
        let (labels, panels) = (&prediction.labels, &mut insight.panels);
        panels.push(classes::sizes(
            labels,
            if self.is_classifier() { "Class sizes" } else { "Cluster sizes" },
        ));
        let drawn = Random::new(0)
            .subset(x.row_count(), DRAWN_ROWS.min(DRAWN_VALUES / x.column_count()).max(3));
        let (rows, groups) = (
            gather(x, &drawn)?,
            group_by_label(drawn.iter().map(|&row| labels.ids()[row]), self.names.len()),
        );
        let view = |title: &str, note: &str, points: Vec<(f64, f64)>| {
            let series = self.names.iter().zip(&groups).map(|(name, members)| {
                (name.clone(), members.iter().map(|&row| points[row]).collect())
            });
            Panel::new(
                title,
                format!("{} rows, coloured by their label. {note}", points.len()),
                Content::Points(series.collect()),
            )
        };
        let prepared = self.transform.apply_with(&rows, context)?;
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
        let residuals = if self.is_classifier() {
            -self.model.scores(&prepared, context)?
        } else {
            self.model.errors(&prepared, context)?
        };
        if residuals.ncols() > 2 {
            panels.push(view("2-D view by the model", "Each label pulls a row to its place on the circle by how well it fits; doubtful rows lie between.", pulled(&residuals)));
        }
        if let Some(truth) = truth {
            panels.push(classes::confusion(truth, labels, self.is_classifier())?);
        }
        if let Some(truth) = truth.filter(|_| self.is_classifier()) {
            let (ranked, known) = (
                Random::new(0).subset(x.row_count(), RANKED_SCORES / self.names.len()),
                truth.ids_among(&self.names),
            );
            let scores = Pass::over(&self.scores(&Subset::new(x, &ranked), context)?).collect()?;
            panels.push(classes::precision_recall(&self.names, scores.view(), |row, class| {
                Some(known[ranked[row]] == Some(class))
            }));
        }
        let typical = |shape: PictureShape| {
            let gallery = self
                .names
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

//! Trained metrics, and the scores that they give.

use classify::Join;
use ndarray::{Array2, Array3, ArrayView2, ArrayViewMut3, Axis, s};
use tensor::lane_matrix::multiply_sparse;
use tensor::{
    Backend, Contiguous, LANES, Lane, Projector, SparseRows, Tensor, load_strip, vectorize,
};
use training::{
    Context, Fields, History, Model, Output, Pass, Result, Rows, best_classes, check, fields,
    principal_directions, serde_json::json,
};

use crate::Chosen;
use crate::lift::{Lift, Lifted};

/// The metrics that [`KMetrics`](crate::KMetrics) trained.
#[derive(Clone, Debug, PartialEq)]
pub struct KMetricsModel {
    lift: Lift,
    /// The matrices `B`, one above the other: by restart, then class, then metric.
    metrics: Array2<f32>,
    chosen: Chosen,
    join: Join,
    history: History,
}

impl KMetricsModel {
    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.metrics.nrows() / (self.chosen.restarts * self.chosen.k * self.chosen.dim)
    }

    /// The settings that it was trained with, given or chosen.
    pub fn chosen(&self) -> &Chosen {
        &self.chosen
    }

    /// For each class, the directions of the data that its metrics weigh most, as rows.
    pub fn directions(&self, count: usize) -> Result<Vec<Array2<f32>>> {
        let classes = self
            .metrics
            .axis_chunks_iter(Axis(0), self.chosen.k * self.chosen.dim)
            .take(self.classes());
        classes
            .map(|own| {
                Ok(principal_directions(
                    Backend::Auto,
                    own.slice(s![.., ..self.columns()]),
                    count,
                    0,
                )?
                .directions)
            })
            .collect()
    }

    /// Whether it scales each column by its own deviation, as it does when they differ widely.
    pub fn standardizes(&self) -> bool {
        self.lift.standardizes()
    }

    /// For each pass: the energy per row, and the validation error if rows were held out.
    pub fn history(&self) -> &History {
        &self.history
    }

    /// The class with the highest score for each row; ties go to the lowest.
    pub fn predict(&self, x: &impl Rows) -> Result<Vec<usize>> {
        self.predict_with(x, &Context::new())
    }

    /// [`predict`](Self::predict), run as `context` says.
    pub fn predict_with(&self, x: &impl Rows, context: &Context) -> Result<Vec<usize>> {
        let (lifted, scorer) = self.scorer(x, context)?;
        let mut labels = vec![0; x.row_count()];
        context.install(|| {
            Pass::over(&lifted).within(context).sum_with(&mut labels, 0, |tile, labels, _| {
                labels.copy_from_slice(&best_classes(self.score_block(&scorer, tile.block).view()));
                Ok(())
            })
        })?;
        Ok(labels)
    }

    /// Rows × classes: each class's largest `‖Bx‖²`, with the restarts joined.
    pub fn scores(&self, x: &impl Rows) -> Result<Array2<f32>> {
        self.scores_with(x, &Context::new())
    }

    /// [`scores`](Self::scores), run as `context` says.
    pub fn scores_with(&self, x: &impl Rows, context: &Context) -> Result<Array2<f32>> {
        let (lifted, scorer) = self.scorer(x, context)?;
        context.install(|| {
            Pass::over(&lifted).within(context).map(self.classes(), |tile, mut scores| {
                scores.assign(&self.score_block(&scorer, tile.block));
                Ok(())
            })
        })
    }

    fn scorer<'a>(&'a self, x: &'a dyn Rows, context: &Context) -> Result<(Lifted<'a>, Scorer)> {
        check::width(x, self.lift.columns())?;
        let lifted = Lifted { x, lift: &self.lift };
        let scorer = Scorer::new(
            self.metrics.view(),
            &self.chosen,
            lifted.is_sparse(),
            context.chosen_backend(),
        );
        Ok((lifted, scorer))
    }

    fn score_block(&self, scorer: &Scorer, block: Tensor) -> Array2<f32> {
        let mut scores = Array3::zeros((self.chosen.restarts, block.dim().0, self.classes()));
        match scorer {
            Scorer::Dense(classes) => {
                score_dense(classes, self.chosen.dim, block.into_dense().view(), scores.view_mut())
            }
            Scorer::Sparse(lanes) => {
                score_sparse(lanes, &self.chosen, &block.into_sparse(), scores.view_mut())
            }
        }
        self.join.apply(&scores.axis_iter(Axis(0)).collect::<Vec<_>>())
    }
}

#[doc(hidden)]
impl KMetricsModel {
    pub(crate) fn from_parts(
        lift: Lift,
        metrics: Array2<f32>,
        chosen: Chosen,
        join: Join,
        history: History,
    ) -> Result<Self> {
        let height = chosen.restarts.saturating_mul(chosen.k).saturating_mul(chosen.dim);
        let fits = metrics.nrows() > 0
            && metrics.nrows().is_multiple_of(height)
            && metrics.ncols() == lift.lifted_columns();
        check::parts(
            lift.is_valid() && fits && metrics.iter().all(|v| v.is_finite()),
            "k-metrics",
        )?;
        Ok(Self { lift, metrics, chosen, join, history })
    }

    pub(crate) fn parts(&self) -> (&Lift, &Array2<f32>, Join) {
        (&self.lift, &self.metrics, self.join)
    }
}

impl Model for KMetricsModel {
    fn columns(&self) -> usize {
        self.lift.columns()
    }

    fn label_count(&self) -> usize {
        self.classes()
    }

    fn output(&self, output: Output, x: &dyn Rows, context: &Context) -> Result<Array2<f32>> {
        match output {
            Output::Scores | Output::Features => self.scores_with(&x, context),
            _ => Err(output.missing()),
        }
    }

    fn labels(&self, x: &dyn Rows, context: &Context) -> Result<(Vec<usize>, Option<f64>)> {
        Ok((self.predict_with(&x, context)?, None))
    }

    fn histories(&self) -> Vec<&History> {
        vec![&self.history]
    }

    fn objective(&self) -> &'static str {
        "energy"
    }

    fn summary(&self) -> Fields {
        let first = if self.standardizes() {
            "columns standardized, as their spreads differ widely"
        } else {
            "centred unless sparse"
        };
        fields(json!({ "own_preprocessing": format!("{first}; a constant appended; unit rows") }))
    }

    fn weights(&self, count: usize) -> Result<Vec<Array2<f32>>> {
        self.directions(count)
    }
}

enum Scorer {
    /// A projector for each restart and class, whose outputs stay in cache.
    Dense(Vec<Projector>),
    /// For each metric and panel of 32 of its rows, a lane for each column.
    Sparse(Vec<Lane>),
}

impl Scorer {
    fn new(metrics: ArrayView2<f32>, chosen: &Chosen, is_sparse: bool, backend: Backend) -> Self {
        if !is_sparse {
            let bias = vec![0.0; chosen.k * chosen.dim];
            return Self::Dense(
                metrics
                    .axis_chunks_iter(Axis(0), bias.len())
                    .map(|class| Projector::new(backend, class, &bias))
                    .collect(),
            );
        }
        let mut lanes = Vec::new();
        for metric in metrics.axis_chunks_iter(Axis(0), chosen.dim) {
            for panel in metric.axis_chunks_iter(Axis(0), LANES) {
                lanes.extend(panel.columns().into_iter().map(|column| {
                    Lane(std::array::from_fn(|row| column.get(row).copied().unwrap_or(0.0)))
                }));
            }
        }
        Self::Sparse(lanes)
    }
}

/// Fills restarts × rows × classes.
fn score_dense(
    classes: &[Projector],
    dim: usize,
    rows: ArrayView2<f32>,
    mut scores: ArrayViewMut3<f32>,
) {
    let (columns, class_count) = (rows.ncols(), scores.dim().2);
    let origin = vec![0.0; columns];
    let mut strips = vec![Lane::ZERO; rows.nrows().div_ceil(LANES) * columns];
    for (strip, values) in strips.chunks_mut(columns).zip(rows.contiguous().chunks(LANES * columns))
    {
        load_strip(values, &origin, 1.0, strip);
    }
    let mut outputs = vec![Lane::ZERO; classes[0].outputs()];
    for (number, projector) in classes.iter().enumerate() {
        for (first, strip) in (0..).step_by(LANES).zip(strips.chunks(columns)) {
            projector.project(strip, &mut outputs);
            let best = vectorize(
                #[inline(always)]
                || {
                    let mut best = Lane::ZERO;
                    for metric in outputs.chunks_exact(dim) {
                        best = best.zip(Lane::squared_norms(metric), f32::max);
                    }
                    best
                },
            );
            let mut targets =
                scores.slice_mut(s![number / class_count, first.., number % class_count]);
            targets.iter_mut().zip(best.0).for_each(|(target, score)| *target = score);
        }
    }
}

fn score_sparse(
    lanes: &[Lane],
    chosen: &Chosen,
    rows: &SparseRows,
    mut scores: ArrayViewMut3<f32>,
) {
    let (columns, class_count) = (rows.ncols(), scores.dim().2);
    vectorize(
        #[inline(always)]
        || {
            for (metric, panels) in
                lanes.chunks_exact(chosen.dim.div_ceil(LANES) * columns).enumerate()
            {
                let number = metric / chosen.k;
                for row in 0..rows.nrows() {
                    let (indices, values) = rows.row(row);
                    let mut score = 0.0;
                    for panel in panels.chunks_exact(columns) {
                        let y = multiply_sparse(indices, values, panel);
                        score += (y * y).sum();
                    }
                    let best = &mut scores[(number / class_count, row, number % class_count)];
                    *best = best.max(score);
                }
            }
        },
    );
}

//! Each row's best component, for every model whose error is `‖x‖²` plus a function of a few
//! linear features of `x`: centroids, flats and RBMs.
//!
//! Strips of 32 rows go through one product with all components' weights and one SIMD step. That
//! expanded form loses digits, so a row whose two best errors lie within rounding of each other,
//! or whose best is itself mostly rounding, is settled in f64.

use std::cell::RefCell;

use ndarray::{Array2, ArrayView2, ArrayViewMut2, s};
use tensor::{Backend, Contiguous, LANES, Lane, Projector, Ranking, Tensor, load_strip, vectorize};

use crate::{Context, Frame, Pass, Result, Rows, check};

/// An error below this many rounding bounds has fewer than two sound digits, and is settled in f64.
const SOUND_BOUNDS: f32 = 64.0;

/// The components of a model, prepared for assignment. All is in the model's [`Frame`].
pub trait Components: Send + Sync {
    /// The number of components.
    fn count(&self) -> usize;

    /// The lanes that [`errors`](Self::errors) needs.
    fn lanes(&self) -> usize;

    /// Sets the first `count()` of `features` to the components' errors less `‖x‖²`. The other
    /// lanes, and `scratch`, are for the implementation's own use.
    fn errors(&self, strip: &[Lane], features: &mut [Lane], scratch: &mut Vec<Lane>);

    /// One component's error for one row, by the plain formula.
    fn exact_error(&self, component: usize, row: &[f64]) -> f64;
}

/// A row's best component.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Assignment {
    /// The component; ties go to the lowest.
    pub label: u32,
    /// Its squared error, in the model's frame.
    pub error: f32,
}

impl Assignment {
    /// The state of a row that has not been seen yet.
    pub const NONE: Self = Self { label: u32::MAX, error: 0.0 };
}

/// The rows of each of `count` labels, in order.
pub fn group_by_label(labels: impl IntoIterator<Item = usize>, count: usize) -> Vec<Vec<usize>> {
    let mut groups = vec![Vec::new(); count];
    for (row, label) in labels.into_iter().enumerate() {
        groups[label].push(row);
    }
    groups
}

#[derive(Default)]
struct Buffers {
    strip: Vec<Lane>,
    features: Vec<Lane>,
    scratch: Vec<Lane>,
}

thread_local! {
    static BUFFERS: RefCell<Buffers> = RefCell::default();
}

/// Assigns rows to [`Components`].
pub struct Assigner<'a> {
    frame: &'a Frame,
    components: Box<dyn Components + 'a>,
}

impl<'a> Assigner<'a> {
    /// An assigner for `components` that live in `frame`.
    pub fn new(frame: &'a Frame, components: impl Components + 'a) -> Self {
        Self { frame, components: Box::new(components) }
    }

    /// The frame of the components.
    pub fn frame(&self) -> &Frame {
        self.frame
    }

    /// A projector whose first outputs are each component's `‖x − anchor‖² − ‖x‖²`, and whose
    /// others are each component's `directions · (x − anchor)`.
    pub fn anchored_projector<'b>(
        backend: Backend,
        anchors: ArrayView2<f32>,
        directions: impl Iterator<Item = ArrayView2<'b, f32>>,
    ) -> Projector {
        let dot = |a: &[f32], b: &[f32]| {
            vectorize(
                #[inline(always)]
                || tensor::vector::dot(a, b),
            )
        };
        let anchors = anchors.as_standard_layout();
        let columns = anchors.ncols();
        let points = || anchors.contiguous().chunks_exact(columns);
        let mut weights: Vec<f32> = points().flatten().map(|v| -2.0 * v).collect();
        let mut bias: Vec<f32> = points().map(|anchor| dot(anchor, anchor)).collect();
        for (anchor, directions) in points().zip(directions) {
            let directions = directions.as_standard_layout();
            let values = directions.contiguous();
            weights.extend_from_slice(values);
            bias.extend(values.chunks_exact(columns).map(|direction| -dot(direction, anchor)));
        }
        let weights = ArrayView2::from_shape((bias.len(), columns), &weights)
            .expect("a row of weights for each bias");
        Projector::new(backend, weights, &bias)
    }

    /// The best component of each of contiguous `rows`, which start at `first_row` of the data.
    /// All errors, in the model's frame, go to `errors` if it is given.
    pub fn tile(
        &self,
        rows: ArrayView2<f32>,
        first_row: usize,
        mut errors: Option<ArrayViewMut2<f32>>,
    ) -> Result<Vec<Assignment>> {
        let (count, columns) = (self.components.count(), rows.ncols());
        // The rounding of a sum of d terms grows as √d; the constants leave room for the steps after it.
        let rounding = f32::EPSILON * (8.0 + 2.0 * (columns as f32).sqrt());
        let mut assignments = Vec::with_capacity(rows.nrows());
        BUFFERS.with_borrow_mut(|Buffers { strip, features, scratch }| {
            strip.resize(columns, Lane::ZERO);
            features.resize(self.components.lanes(), Lane::ZERO);
            for values in rows.contiguous().chunks(LANES * columns) {
                load_strip(values, &self.frame.centre, self.frame.scale, strip);
                self.components.errors(strip, features, scratch);
                let ranking = Ranking::of(&features[..count]);
                let norms = vectorize(
                    #[inline(always)]
                    || Lane::squared_norms(strip),
                );
                for lane in 0..values.len() / columns {
                    let (row, norm) = (assignments.len(), norms.0[lane]);
                    let error_of = |component: usize| features[component].0[lane] + norm;
                    let mut best = Assignment {
                        label: ranking.label[lane],
                        error: ranking.best.0[lane] + norm,
                    };
                    let rounding_bound = rounding * (norm + best.error.abs());
                    let mut row_errors = errors.as_mut().map(|errors| errors.row_mut(row));
                    if let Some(row_errors) = &mut row_errors {
                        row_errors
                            .iter_mut()
                            .enumerate()
                            .for_each(|(component, error)| *error = error_of(component));
                    }
                    // NaN fails both comparisons, so bad input is looked at too.
                    let is_clear = ranking.second.0[lane] - ranking.best.0[lane] > rounding_bound
                        && best.error > SOUND_BOUNDS * rounding_bound;
                    if !is_clear {
                        check::finite(
                            &Tensor::Dense(rows.slice(s![row..=row, ..]).into()),
                            first_row + row,
                        )?;
                        let exact_row = self.frame.standardise_exactly(rows.row(row));
                        let limit = best.error + 2.0 * rounding_bound;
                        let mut least = f64::INFINITY;
                        for component in
                            (0..count).filter(|&c| error_of(c) <= limit || !limit.is_finite())
                        {
                            let exact = self.components.exact_error(component, &exact_row);
                            let error = (exact as f32).min(f32::MAX);
                            if let Some(row_errors) = &mut row_errors {
                                row_errors[component] = error;
                            }
                            if exact < least {
                                (least, best) =
                                    (exact, Assignment { label: component as u32, error });
                            }
                        }
                    }
                    assignments.push(best);
                }
            }
            Ok(assignments)
        })
    }

    /// The label of every row.
    pub fn labels(&self, x: &dyn Rows, context: &Context) -> Result<Vec<usize>> {
        Ok(self.labels_and_error(x, context)?.0)
    }

    /// The label of every row, and their mean error in the data's own units.
    pub fn labels_and_error(&self, x: &dyn Rows, context: &Context) -> Result<(Vec<usize>, f64)> {
        crate::stage!("assign", rows = x.row_count());
        check::width(x, self.frame.columns())?;
        let mut labels = vec![0; x.row_count()];
        let total = context.install(|| {
            Pass::over(x).within(context).sum_with(&mut labels, 1, |tile, labels, total| {
                let rows = tile.block.into_dense();
                for (label, best) in
                    labels.iter_mut().zip(self.tile(rows.view(), tile.first_row, None)?)
                {
                    *label = best.label as usize;
                    total[0] += f64::from(best.error);
                }
                Ok(())
            })
        })?;
        Ok((labels, self.frame.unscale_squared(total[0] / x.row_count().max(1) as f64)))
    }

    /// What [`Model::labels`](crate::Model::labels) gives.
    pub fn predict(&self, x: &dyn Rows, context: &Context) -> Result<(Vec<usize>, Option<f64>)> {
        self.labels_and_error(x, context).map(|(labels, error)| (labels, Some(error)))
    }

    /// Every row's error under every component, in the data's own units.
    pub fn errors(&self, x: &dyn Rows, context: &Context) -> Result<Array2<f32>> {
        check::width(x, self.frame.columns())?;
        context.install(|| {
            Pass::over(x).within(context).map(self.components.count(), |tile, mut errors| {
                self.tile(tile.block.into_dense().view(), tile.first_row, Some(errors.view_mut()))?;
                errors.mapv_inplace(|error| {
                    (self.frame.unscale_squared(f64::from(error)) as f32).min(f32::MAX)
                });
                Ok(())
            })
        })
    }

    /// The components that won rows, each with those rows.
    pub fn members(
        &self,
        assignments: &[Assignment],
    ) -> impl Iterator<Item = (usize, Vec<usize>)> + use<> {
        let groups = group_by_label(
            assignments.iter().map(|best| best.label as usize),
            self.components.count(),
        );
        groups.into_iter().enumerate().filter(|(_, members)| !members.is_empty())
    }
}

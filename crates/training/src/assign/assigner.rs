//! Each row's best component.
//!
//! Strips of 32 rows go through one product with all components' weights and one SIMD step. That
//! expanded form loses digits, so a row whose two best errors lie within rounding of each other,
//! or whose best is itself mostly rounding, is settled in f64.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::OnceLock;

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, s};
use tensor::{Backend, Contiguous, LANES, Lane, Projector, Ranking, SparseRows, Tensor, vectorize};

use super::carried::Carried;
use super::components::{Affine, Components, Layout};
use super::screened::{Earlier, Screen, Screened, Sifted};
use super::sparse::ByColumn;
use crate::formula::{Binary, Formula, Term};
use crate::{
    Context, Frame, Mapped, Pass, Result, Rows, TILE_ROWS, Tile, check, group_by_label, parallel,
};

/// An error below this many rounding bounds has fewer than two sound digits, and is settled in f64.
const SOUND_BOUNDS: f32 = 64.0;
/// Multiplications that are worth handing to another thread.
const JOB_TERMS: usize = 1 << 21;
/// Screened flats take rows in groups, so that several survive for each: at most so many rows, and
/// so many values of theirs and of their errors.
const GROUP: (usize, usize) = (1024, 1 << 20);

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

/// Those of `count` components that won rows, each with those rows.
pub fn members(
    best: &[Assignment],
    count: usize,
) -> impl Iterator<Item = (usize, Vec<usize>)> + use<> {
    let groups = group_by_label(best.iter().map(|best| best.label as usize), count);
    groups.into_iter().enumerate().filter(|(_, members)| !members.is_empty())
}

#[derive(Default)]
struct Buffers {
    strip: Vec<Lane>,
    features: Vec<Lane>,
    scratch: Vec<Lane>,
    sifted: Sifted,
}

thread_local! {
    static BUFFERS: RefCell<Buffers> = RefCell::default();
}

/// Assigns rows to [`Components`]. Their weights are laid out when rows first need them.
pub struct Assigner<'a> {
    frame: &'a Frame,
    pub(super) components: Box<dyn Components + 'a>,
    pub(super) layout: Layout,
    pub(super) backend: Backend,
    for_dense: OnceLock<Projector>,
    for_sparse: OnceLock<ByColumn>,
    screened: Option<Screened>,
    carried: Option<&'a Carried>,
}

/// Some rows of a block, and where their results go.
struct Part<'a, 'b> {
    block: &'a Tensor<'b>,
    /// Of the whole block.
    earlier: Earlier<'a>,
    rows: Range<usize>,
    best: &'a mut [Assignment],
    errors: Option<ArrayViewMut2<'a, f32>>,
}

impl<'a> Assigner<'a> {
    /// An assigner for `components`, at least one, that live in `frame`.
    pub fn new(frame: &'a Frame, components: impl Components + 'a, backend: Backend) -> Self {
        let layout = Layout::of(
            (0..components.count()).map(|component| components.flat(component).1.nrows()),
        );
        let (for_dense, for_sparse) = Default::default();
        let components = Box::new(components);
        Self {
            frame,
            components,
            layout,
            backend,
            for_dense,
            for_sparse,
            screened: None,
            carried: None,
        }
    }

    /// The same, computing only the errors that `screen` lets through.
    pub fn screened(self, screen: &Screen) -> Self {
        Self { screened: self.prepare(screen), ..self }
    }

    /// The same with the screen of `carried`, whose frame and data it must keep to.
    pub fn carrying(self, carried: &'a Carried) -> Self {
        Self { carried: Some(carried), ..self.screened(&carried.screen) }
    }

    /// The number of components.
    pub fn count(&self) -> usize {
        self.layout.count()
    }

    /// The frame of the components.
    pub fn frame(&self) -> &Frame {
        self.frame
    }

    /// The best component of each of contiguous `rows`, which start at `first_row` of the data.
    /// All errors, in the model's frame, go to `errors` if it is given.
    pub fn tile(
        &self,
        rows: ArrayView2<f32>,
        first_row: usize,
        errors: Option<ArrayViewMut2<f32>>,
    ) -> Result<Vec<Assignment>> {
        self.block(&Tensor::Dense(rows.into()), first_row, errors)
    }

    /// The same for a block of [`Mapped::dense_unless_wide`]. Idle threads share a large one.
    pub fn block(
        &self,
        block: &Tensor,
        first_row: usize,
        errors: Option<ArrayViewMut2<f32>>,
    ) -> Result<Vec<Assignment>> {
        let earlier = Earlier { first_row, ..Earlier::default() };
        self.block_with(self.screened.as_ref(), block, earlier, errors)
    }

    /// The same for rows with these `old` assignments, from which a screen starts.
    pub fn again(&self, tile: &Tile, old: &[Assignment]) -> Result<Vec<Assignment>> {
        let earlier = Earlier { first_row: tile.first_row, best: old, carried: self.carried };
        self.block_with(self.screened.as_ref(), &tile.block, earlier, None)
    }

    fn block_with(
        &self,
        screened: Option<&Screened>,
        block: &Tensor,
        earlier: Earlier,
        mut errors: Option<ArrayViewMut2<f32>>,
    ) -> Result<Vec<Assignment>> {
        if matches!(block, Tensor::Sparse(_)) && !self.components.are_linear() {
            return self.tile(block.clone().into_dense().view(), earlier.first_row, errors);
        }
        let ((count, columns), screened) = (block.dim(), screened.filter(|_| errors.is_none()));
        let least = match screened.is_some() && self.layout.has_directions() {
            true => GROUP.0 / 4,
            false => JOB_TERMS / (self.layout.features() * columns),
        };
        let step =
            count.div_ceil(parallel::threads()).max(least).max(2 * LANES).next_multiple_of(LANES);
        let mut best = vec![Assignment::NONE; count];
        let mut errors =
            errors.iter_mut().flat_map(|errors| errors.axis_chunks_iter_mut(Axis(0), step));
        let parts = best.chunks_mut(step).enumerate().map(|(number, best)| {
            let rows = number * step..number * step + best.len();
            Part { block, earlier, rows, best, errors: errors.next() }
        });
        parallel::try_for_each(parts, |mut part| {
            BUFFERS.with_borrow_mut(|buffers| self.assign(&mut part, screened, buffers))
        })?;
        Ok(best)
    }

    /// Fills the first of `features` with each component's error less `‖x‖²`, which it returns.
    pub(super) fn all_errors(
        &self,
        strip: &[Lane],
        features: &mut [Lane],
        scratch: &mut Vec<Lane>,
    ) -> Lane {
        let projector =
            self.for_dense.get_or_init(|| Affine::of(&*self.components).projector(self.backend));
        self.layout.project(projector, strip, features, |first, errors, coordinates| {
            self.components.finish(first, errors, coordinates, strip, scratch)
        });
        vectorize!(|| Lane::squared_norms(strip))
    }

    fn assign(
        &self,
        part: &mut Part,
        screened: Option<&Screened>,
        buffers: &mut Buffers,
    ) -> Result<()> {
        let (count, columns, rows) = (self.layout.count(), self.frame.columns(), part.rows.clone());
        let Buffers { strip, features, scratch, sifted } = buffers;
        features.resize(self.layout.features(), Lane::ZERO);
        let values = match part.block {
            Tensor::Dense(dense) => dense.contiguous(),
            Tensor::Sparse(sparse) => {
                for first in rows.step_by(LANES) {
                    let (norms, sizes) =
                        self.by_column().project(sparse, first, self.frame, features);
                    if let (errors, coordinates @ [_, ..]) = features.split_at_mut(count) {
                        self.components.finish(0, errors, coordinates, &[], scratch);
                    }
                    self.decide(part, first, (&features[..count], None), norms, sizes)?;
                }
                return Ok(());
            }
        };
        strip.resize(columns, Lane::ZERO);
        let values_of = |first: usize, most: usize| {
            &values[first * columns..rows.end.min(first + most) * columns]
        };
        let group = self.group_rows(screened);
        for start in rows.clone().step_by(group) {
            if let Some(screened) = screened {
                let model = (self.frame, &*self.components as &dyn Components, &self.layout);
                let rows = (values_of(start, group), part.earlier.after(start));
                screened.sift(rows, model, (strip, scratch), sifted);
            }
            for (number, first) in (start..rows.end.min(start + group)).step_by(LANES).enumerate() {
                let (errors, norms) = match screened.and_then(|_| sifted.norms[number]) {
                    Some(norms) => {
                        let errors = &sifted.errors[number * count..][..count];
                        ((errors, Some(&sifted.rankings[number])), norms)
                    }
                    None => {
                        self.frame.load_strip(values_of(first, LANES), strip);
                        let norms = self.all_errors(strip, features, scratch);
                        ((&features[..count], None), norms)
                    }
                };
                self.decide(part, first, errors, norms, norms)?;
            }
        }
        Ok(())
    }

    fn group_rows(&self, screened: Option<&Screened>) -> usize {
        let most = GROUP.1 / (self.frame.columns() + self.layout.count());
        if screened.is_some() && self.layout.has_directions() {
            most.clamp(LANES, GROUP.0) / LANES * LANES
        } else {
            LANES
        }
    }

    fn by_column(&self) -> &ByColumn {
        self.for_sparse.get_or_init(|| ByColumn::new(&*self.components, self.frame))
    }

    /// Assigns the strip at row `first`, from its `errors` less its `norms`, and their ranking if
    /// that is known. Their rounding is in proportion to the `sizes`.
    fn decide(
        &self,
        part: &mut Part,
        first: usize,
        (errors, ranking): (&[Lane], Option<&Ranking>),
        norms: Lane,
        sizes: Lane,
    ) -> Result<()> {
        let ranking = match ranking {
            Some(known) => known,
            None => &Ranking::of(errors),
        };
        // The rounding of a sum of d terms grows as √d; the constants leave room for the steps after it.
        let rounding = |terms: usize| f32::EPSILON * (8.0 + 2.0 * (terms as f32).sqrt());
        let dense_rounding = rounding(self.frame.columns());
        for (lane, row) in (first..part.rows.end.min(first + LANES)).enumerate() {
            let (norm, place) = (norms.0[lane], row - part.rows.start);
            let error_of = |component: usize| errors[component].0[lane] + norm;
            let mut best =
                Assignment { label: ranking.label[lane], error: ranking.best.0[lane] + norm };
            let rounding_bound = (sizes.0[lane] + best.error.abs())
                * if let Tensor::Sparse(sparse) = part.block {
                    rounding(sparse.row(row).0.len())
                } else {
                    dense_rounding
                };
            let mut row_errors = part.errors.as_mut().map(|errors| errors.row_mut(place));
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
                let (limit, mut least) = (best.error + 2.0 * rounding_bound, f64::INFINITY);
                let exact_error = self.exact_errors(part.block, row, part.earlier.first_row)?;
                for component in
                    (0..errors.len()).filter(|&c| error_of(c) <= limit || !limit.is_finite())
                {
                    let exact = exact_error(component);
                    let error = (exact as f32).min(f32::MAX);
                    if let Some(row_errors) = &mut row_errors {
                        row_errors[component] = error;
                    }
                    if exact < least {
                        (least, best) = (exact, Assignment { label: component as u32, error });
                    }
                }
            }
            part.best[place] = best;
        }
        Ok(())
    }

    /// Checks one row, and gives its error under any component in f64.
    fn exact_errors<'b>(
        &'b self,
        block: &'b Tensor,
        row: usize,
        first_row: usize,
    ) -> Result<Box<dyn Fn(usize) -> f64 + 'b>> {
        let alone: Tensor = match block {
            Tensor::Dense(dense) => Tensor::Dense(dense.slice(s![row..=row, ..]).into()),
            Tensor::Sparse(sparse) => Tensor::Sparse(SparseRows::slice(sparse, row..row + 1)),
        };
        check::finite(&alone, first_row + row)?;
        Ok(match block {
            // Sparse rows often tie among all centres, so these must not cost a whole row each.
            Tensor::Sparse(sparse) if !self.layout.has_directions() => Box::new(move |component| {
                let anchor = self.components.flat(component).0;
                self.by_column().distance(sparse, row, (component, anchor), self.frame)
            }),
            _ => {
                let exact_row = self.frame.standardise_exactly(alone.into_dense().row(0));
                Box::new(move |component| self.components.exact_error(component, &exact_row))
            }
        })
    }

    /// The label of every row, and their mean error in the data's own units.
    pub fn labels(&self, x: &dyn Rows, context: &Context) -> Result<(Vec<usize>, f64)> {
        crate::stage!("assign", rows = x.row_count());
        check::width(x, self.frame.columns())?;
        let (x, mut labels) = (&Mapped::dense_unless_wide(x)?, vec![0; x.row_count()]);
        let total = context.install(|| {
            let screened = self.prepare(&self.choose_screen(x, x.row_count())?);
            let pass = Pass::over(x).tile_rows(self.group_rows(screened.as_ref()).max(TILE_ROWS));
            pass.within(context).sum_with(&mut labels, 1, |tile, labels, total| {
                let earlier = Earlier { first_row: tile.first_row, ..Earlier::default() };
                let found = self.block_with(screened.as_ref(), &tile.block, earlier, None)?;
                for (label, best) in labels.iter_mut().zip(found) {
                    *label = best.label as usize;
                    total[0] += f64::from(best.error);
                }
                Ok(())
            })
        })?;
        Ok((labels, self.frame.unscale_squared(total[0] / x.row_count().max(1) as f64)))
    }

    /// Every row's error under every component, in the data's own units.
    pub fn errors(&self, x: &dyn Rows, context: &Context) -> Result<Array2<f32>> {
        check::width(x, self.frame.columns())?;
        let x = &Mapped::dense_unless_wide(x)?;
        context.install(|| {
            Pass::over(x).within(context).map(self.layout.count(), |tile, mut errors| {
                self.block(&tile.block, tile.first_row, Some(errors.view_mut()))?;
                errors.mapv_inplace(|error| {
                    (self.frame.unscale_squared(f64::from(error)) as f32).min(f32::MAX)
                });
                Ok(())
            })
        })
    }

    /// Adds [`errors`](Self::errors) for the row `x` to `formula`.
    pub fn formula(&self, formula: &mut Formula, x: Term) -> Term {
        let x = formula.standardise(x, self.frame);
        let errors = self.components.formula(formula, x);
        formula.with(Binary::Mul, errors, &[self.frame.unscale_squared(1.0)])
    }

    /// Each component's anchor, in the data's own units.
    pub fn anchors(&self) -> Array2<f32> {
        let shape = (self.layout.count(), self.frame.columns());
        self.frame.unstandardise(
            Array2::from_shape_fn(shape, |(row, column)| self.components.flat(row).0[column])
                .view(),
        )
    }
}

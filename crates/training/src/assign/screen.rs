//! Which bound, if any, spares the most work on some data.
//!
//! The choice rests on the survivors among a few rows, never on a timing. Costs are for one row, in
//! multiplications of the plain product.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, Axis, s};
use tensor::{Contiguous, LANES, Lane, QuantisedProjector, Ranking, find_at_most, load_strips};

use super::assigner::Assigner;
use super::bounds::{Bounds, OUTSIDE_INPUTS};
use super::carried::Carried;
use super::components::Affine;
use super::screened::{Screen, Screened, limits};
use crate::{Frame, Result, Rows, gather, nystrom_directions, orthonormal_rows, shared_product};

/// The numbers of leading components that are tried, up to two fifths of the columns.
const WIDTHS: [usize; 8] = [12, 24, 36, 48, 60, 84, 108, 132];
/// A screen must spare more than the costs below can be wrong by.
const WORTHWHILE: f64 = 0.7;
/// Wider rows would not stay in cache while their survivors are settled.
const MOST_COLUMNS: usize = 8192;
/// Rows that count the survivors; the fewest and the most that give the leading components; and the
/// places in the data that all are read from.
const TRIAL_ROWS: usize = 128;
const BASIS_ROWS: (usize, usize) = (640, 3968);
const PLACES: usize = 16;
/// A job must have so many rows to pay for the trial, and so many rows times features for the basis.
const LEAST_VISITS: (usize, usize) = (4096, 1 << 23);
/// Weaker directions are not orthogonal to the rest within the rounding of f32.
const LEAST_ENERGY: f64 = 1e-7;
/// What each column and each component cost a screened row, and what a survivor costs beside its products.
const COLUMN_COST: f64 = 16.0;
const COMPONENT_COST: f64 = 20.0;
const SURVIVOR_COST: f64 = 1500.0;
/// A survivor's products are slower by these factors: a centre's wait for memory, a flat's are short.
const CENTRE_SLOWNESS: f64 = 10.0;
const FLAT_SLOWNESS: f64 = 2.2;

impl Assigner<'_> {
    fn plain_cost(&self) -> f64 {
        (self.layout.features() * self.frame().columns()) as f64
    }

    fn survivor_cost(&self) -> f64 {
        let slowness = if self.layout.has_directions() { FLAT_SLOWNESS } else { CENTRE_SLOWNESS };
        SURVIVOR_COST + slowness * self.plain_cost() / self.layout.count() as f64
    }

    /// The cost of bounds within `width` components or all columns; infinite where they cannot be had.
    fn cost(&self, width: Option<usize>, by_bytes: bool, survivors: f64) -> f64 {
        let (columns, features) = (self.frame().columns(), self.layout.features());
        let speed = if by_bytes {
            QuantisedProjector::speed(columns).filter(|_| !self.layout.has_directions())
        } else {
            Some(1.0)
        };
        let bounds = speed
            .filter(|_| self.components.are_linear() && columns <= MOST_COLUMNS)
            .and_then(|speed| match width {
                Some(width) => (5 * width <= 2 * columns).then_some(
                    (width * columns) as f64 + (features * (width + OUTSIDE_INPUTS)) as f64 / speed,
                ),
                None => Some(self.plain_cost() / speed),
            });
        let fixed = COLUMN_COST * columns as f64 + COMPONENT_COST * self.layout.count() as f64;
        bounds.unwrap_or(f64::INFINITY) + fixed + survivors * self.survivor_cost()
    }

    /// The screen for rows that are not at hand. Bytes leave few survivors on any data.
    pub fn usual_screen(&self) -> Screen {
        if self.cost(None, true, 2.0) < WORTHWHILE * self.plain_cost() {
            Screen::Bytes
        } else {
            Screen::None
        }
    }

    /// The cheapest screen for so many `visits` to rows of `x`.
    pub fn choose_screen(&self, x: &dyn Rows, visits: usize) -> Result<Screen> {
        self.choose(x, visits, 0.0)
    }

    /// The cheapest screen for centres over so many `epochs`, with room within `bytes` for the images
    /// of these `rows` of `x`. The choice does not depend on that room.
    pub fn carry(
        &self,
        x: &dyn Rows,
        epochs: usize,
        rows: Range<usize>,
        bytes: u64,
    ) -> Result<Carried> {
        let screen =
            self.choose(x, x.row_count() * epochs, 1.0 - (epochs.max(1) as f64).recip())?;
        Ok(Carried::new(screen, rows, bytes))
    }

    /// This share of the visits is `spared` its projection.
    fn choose(&self, x: &dyn Rows, visits: usize, spared: f64) -> Result<Screen> {
        let cost_within = |width: usize, by_bytes: bool, survivors: f64| {
            self.cost(Some(width), by_bytes, survivors)
                - spared * (width * self.frame().columns()) as f64
        };
        let least_cost = |width| cost_within(width, true, 1.0).min(cost_within(width, false, 1.0));
        let (mut least, mut best) = (WORTHWHILE * self.plain_cost(), Screen::None);
        let can_pay = |width: &usize| least_cost(*width) < least;
        let pays_basis = visits.saturating_mul(self.layout.features()) >= LEAST_VISITS.1;
        let widths: Vec<usize> =
            WIDTHS.into_iter().filter(|width| pays_basis && can_pay(width)).collect();
        let tries_bytes = self.cost(None, true, 1.0) < least;
        let is_small = visits < LEAST_VISITS.0 || x.row_count() < TRIAL_ROWS + BASIS_ROWS.0;
        if is_small || x.is_sparse() || (widths.is_empty() && !tries_bytes) {
            return Ok(best);
        }
        crate::stage!("choose a screen");
        let for_basis =
            if widths.is_empty() { 0 } else { (visits / 128).clamp(BASIS_ROWS.0, BASIS_ROWS.1) };
        let run = (TRIAL_ROWS + for_basis).min(x.row_count()) / PLACES;
        let places = (0..PLACES).map(|place| place * x.row_count() / PLACES);
        let (tried, fitted): (Vec<_>, Vec<_>) = places
            .flat_map(|first| (first..first + run).zip(0..))
            .partition(|&(_, place)| place < TRIAL_ROWS / PLACES);
        let read = |rows: Vec<(usize, usize)>| {
            let rows = gather(x, &rows.into_iter().map(|(row, _)| row).collect::<Vec<_>>()).ok()?;
            Some(self.frame().standardise(rows.view()))
                .filter(|rows| rows.iter().all(|v| v.abs() < 1e6))
        };
        // Bad rows are left for the pass, which names the first.
        let (Some(tried), Some(fitted)) = (read(tried), read(fitted)) else { return Ok(best) };
        let (affine, trial) = (Affine::of(&*self.components), self.trial(&tried));

        if let Some(bounds) = tries_bytes.then(|| bytes(&affine)).flatten() {
            let cost = self.cost(None, true, self.survivors(&bounds, &trial));
            (least, best) = if cost < least { (cost, Screen::Bytes) } else { (least, best) };
        }
        let Some(&widest) = widths.iter().rfind(|&&width| least_cost(width) < least) else {
            return Ok(best);
        };
        let basis = self.leading_directions(fitted.view(), widest)?;
        let images = shared_product(self.backend, affine.weights.view(), basis.t());
        for width in
            widths.into_iter().map(|width| width.min(basis.nrows())).filter(|&width| width > 0)
        {
            for by_bytes in [true, false] {
                if cost_within(width, by_bytes, 1.0) >= least {
                    continue;
                }
                let (mut basis, mut images) = (
                    basis.slice(s![..width, ..]).to_owned(),
                    images.slice(s![.., ..width]).to_owned(),
                );
                if by_bytes {
                    let mixer = mixer(width);
                    (basis, images) = (
                        self.backend.product(mixer.view(), basis.view()),
                        self.backend.product(images.view(), mixer.t()),
                    );
                }
                let bounds = self.within(basis.view(), images.view(), &affine, by_bytes);
                let cost = cost_within(width, by_bytes, self.survivors(&bounds, &trial));
                if cost < least {
                    (least, best) = (
                        cost,
                        if by_bytes { Screen::LeadingBytes(basis) } else { Screen::Leading(basis) },
                    );
                }
            }
        }
        tracing::trace!(share = least / self.plain_cost(), "screen chosen");
        Ok(best)
    }

    pub(super) fn prepare(&self, screen: &Screen) -> Option<Screened> {
        if matches!(screen, Screen::None) || !self.components.are_linear() {
            return None;
        }
        let affine = Affine::of(&*self.components);
        let bounds = match screen {
            Screen::Leading(basis) | Screen::LeadingBytes(basis) => {
                let images = shared_product(self.backend, affine.weights.view(), basis.t());
                let by_bytes = matches!(screen, Screen::LeadingBytes(_));
                self.within(basis.view(), images.view(), &affine, by_bytes)
            }
            _ => bytes(&affine).filter(|_| !self.layout.has_directions())?,
        };
        let most_survivors = LANES as f64 * (1.0 + self.plain_cost() / self.survivor_cost());
        Some(Screened::new(bounds, affine, most_survivors as usize))
    }

    fn within(
        &self,
        basis: ArrayView2<f32>,
        images: ArrayView2<f32>,
        affine: &Affine,
        by_bytes: bool,
    ) -> Bounds {
        match self.layout.has_directions() {
            true => Bounds::leading(basis, images, &self.layout, self.backend),
            false => Bounds::of_centres(basis, images, &affine.bias, by_bytes, self.backend),
        }
    }

    /// Two steps of subspace iteration, from the span of the first rows.
    fn leading_directions(&self, rows: ArrayView2<f32>, count: usize) -> Result<Array2<f32>> {
        let times_scatter = |basis: ArrayView2<f32>| {
            shared_product(self.backend, shared_product(self.backend, basis, rows.t()).view(), rows)
        };
        let first = rows.slice(s![..;rows.nrows() / count, ..]).slice_move(s![..count, ..]);
        let basis = orthonormal_rows(self.backend, times_scatter(first).view())?;
        if basis.is_empty() {
            return Ok(basis);
        }
        let found = nystrom_directions(
            self.backend,
            basis.view(),
            times_scatter(basis.view()).mapv(f64::from).view(),
        )?;
        let sound = found
            .energies
            .iter()
            .take_while(|&&energy| energy > LEAST_ENERGY * found.energies[0])
            .count();
        Ok(found.directions.slice_axis(Axis(0), (..sound).into()).to_owned())
    }

    /// Each strip's part of `rows`, with the greatest bounds that survive.
    fn trial<'r>(&self, rows: &'r Array2<f32>) -> Vec<(&'r [f32], Lane)> {
        let (columns, mut features) = (rows.ncols(), vec![Lane::ZERO; self.layout.features()]);
        let of_strip = |values: &'r [f32]| {
            let strip = load_strips(values, columns);
            let norms = self.all_errors(&strip, &mut features, &mut Vec::new());
            (values, limits(Ranking::of(&features[..self.layout.count()]).best, norms))
        };
        rows.contiguous().chunks(LANES * columns).map(of_strip).collect()
    }

    /// Their mean number for a row.
    fn survivors(&self, bounds: &Bounds, trial: &[(&[f32], Lane)]) -> f64 {
        let (mut lanes, mut scratch, mut found) =
            (vec![Lane::ZERO; self.layout.count()], Vec::new(), Vec::new());
        let frame = Frame::identity(self.frame().columns());
        let mut strip = vec![Lane::ZERO; frame.columns()];
        for &(rows, limits) in trial {
            bounds.of((&frame, rows), None, &mut strip, &mut scratch, &mut lanes);
            find_at_most(&lanes, &limits, &mut found);
        }
        found.len() as f64 / (LANES * trial.len()) as f64
    }
}

/// The orthonormal matrix of the DCT-IV. It spreads the first components over all, which then suit one step of bytes.
fn mixer(width: usize) -> Array2<f32> {
    let angle = |i: usize, j: usize| {
        std::f64::consts::PI * (i as f64 + 0.5) * (j as f64 + 0.5) / width as f64
    };
    Array2::from_shape_fn((width, width), |(i, j)| {
        (angle(i, j).cos() * (2.0 / width as f64).sqrt()) as f32
    })
}

fn bytes(affine: &Affine) -> Option<Bounds> {
    QuantisedProjector::new(affine.weights.view(), &affine.bias).map(Bounds::Bytes)
}

//! Subspaces of few dimensions, taken out of the rows one by one.
//!
//! A graph sees a plane as a ring of directions, with weak bonds all along it, and a small subspace not
//! at all. But a few neighbours span their whole subspace, which then holds all its other rows. This
//! needs no k, no like sizes, and leaves over what belongs to none.

use ndarray::{Array2, ArrayView2, s};
use tensor::{Matrix, order};
use training::{Backend, Random, Result, picked, principal_directions};

use crate::sample::thinned;

/// A span has at most this dimension, and so many rows for each.
const MOST_DIM: usize = 8;
const ROWS_PER_DIM: usize = 3;
/// The numbers of nearest rows that a span starts from. The few go first, since more may join two small subspaces.
const FIRST_ROWS: [usize; 4] = [6, 9, 14, 24];
/// The times that it is fitted, and the most rows that it is fitted on.
const GROWTHS: usize = 4;
const FITTED_ROWS: usize = 200;
/// A span ends where the energy last falls by this factor.
const ENERGY_FALL: f64 = 4.0;
/// A row is near a span if it has under this share of its energy outside.
const NEAR: f32 = 0.3;
/// The span holds it if that share is under the first number, or that energy under the second times its
/// other rows' median. A span is clear if it holds all but a sixth of the rows that are near.
const HELD: (f32, f32) = (0.05, 3.0);
/// A row with more leverage is alone behind one of a span's dimensions.
const LEVERAGE: f32 = 0.9;
/// A round ends once so many rows in turn have started no span; so many more for each that was found,
/// up to the third number.
const PATIENCE: (usize, usize, usize) = (3, 6, 40);
/// Spans that hold under this share of the rows in all may be chance.
const SPARE: f64 = 0.03;

/// An orthonormal basis of each subspace that was found, with the rows that it holds.
#[derive(Default)]
pub struct Spans(Vec<(Array2<f32>, Vec<usize>)>);

impl Spans {
    /// Among `rows`, which are measured from the origin. There are none unless they hold half the rows.
    pub fn find(rows: ArrayView2<f32>, seed: u64, backend: Backend) -> Result<Self> {
        training::stage!("spans");
        let (mut left, mut places) =
            (Left::of(rows.to_row_major(), backend), Vec::from_iter(0..rows.nrows()));
        let (mut random, mut spans) = (Random::new(seed), Self::default());
        for count in FIRST_ROWS {
            let mut failures = 0;
            while failures < PATIENCE.2.min(PATIENCE.0 + PATIENCE.1 * spans.count())
                && !places.is_empty()
            {
                failures += 1;
                if let Some((basis, held)) = left.grown(random.below(places.len()), count)? {
                    let rest = Vec::from_iter(
                        (0..places.len()).filter(|at| held.binary_search(at).is_err()),
                    );
                    spans.0.push((basis, picked(&places, &held)));
                    (left, places, failures) =
                        (Left::of(left.rows.rows_at(&rest), backend), picked(&places, &rest), 0);
                }
            }
        }
        Ok(if 2 * places.len() <= rows.nrows() { spans } else { Self::default() })
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The rows that they hold, in rising order.
    pub fn members(&self) -> Vec<usize> {
        let mut members = Vec::from_iter(self.0.iter().flat_map(|span| span.1.iter().copied()));
        members.sort_unstable();
        members
    }

    /// Only the `k` largest, if the others hold few rows.
    pub fn without_spare(mut self, k: usize) -> Self {
        self.0.sort_by_key(|span| std::cmp::Reverse(span.1.len()));
        let rows =
            |first: usize| self.0.iter().skip(first).map(|span| span.1.len()).sum::<usize>() as f64;
        if rows(k) < SPARE * rows(0) {
            self.0.truncate(k);
        }
        self
    }

    /// The nearest subspace of each of `rows`.
    pub fn labels(&self, rows: Array2<f32>, backend: Backend) -> Vec<usize> {
        let (mut best, rows) = (vec![(f32::INFINITY, 0); rows.nrows()], Left::of(rows, backend));
        for (label, (basis, _)) in self.0.iter().enumerate() {
            let nearer = best
                .iter_mut()
                .zip(rows.residuals(basis.view()))
                .filter(|(best, own)| *own < best.0);
            nearer.for_each(|(best, own)| *best = (own, label));
        }
        best.into_iter().map(|(_, label)| label).collect()
    }
}

/// The rows that no span holds yet, and their squared lengths.
struct Left {
    rows: Array2<f32>,
    energies: Vec<f32>,
    backend: Backend,
}

impl Left {
    fn of(rows: Array2<f32>, backend: Backend) -> Self {
        let energies = rows.outer_iter().map(|row| row.dot(&row).max(1e-30)).collect();
        Self { rows, energies, backend }
    }

    fn residuals(&self, basis: ArrayView2<f32>) -> Vec<f32> {
        let along = self.backend.product(self.rows.view(), basis.t());
        along.outer_iter().zip(&self.energies).map(|(row, energy)| energy - row.dot(&row)).collect()
    }

    /// The basis and the rows of the span that grows from `count` neighbours of `first`, if it is clear.
    fn grown(&self, first: usize, count: usize) -> Result<Option<(Array2<f32>, Vec<usize>)>> {
        let (rows, line) = (
            0..self.rows.nrows(),
            &self.rows.slice(s![first..=first, ..]) / self.energies[first].sqrt(),
        );
        let mut residuals = self.residuals(line.view());
        let mut held =
            order::rising(rows.clone().map(|row| (residuals[row] / self.energies[row]).into()));
        held.truncate(count);
        let mut basis = line;
        for _ in 0..GROWTHS {
            let Some(span) = self.span(&thinned(&held, FITTED_ROWS, 0))? else { return Ok(None) };
            (residuals, basis) = (self.residuals(span.view()), span);
            let most = HELD.1 * order::nth(&mut picked(&residuals, &held), held.len() / 2);
            held = rows
                .clone()
                .filter(|&row| {
                    residuals[row]
                        < most.max(HELD.0 * self.energies[row]).min(NEAR * self.energies[row])
                })
                .collect();
        }
        let near = rows.filter(|&row| residuals[row] < NEAR * self.energies[row]).count();
        // A line is a far round cluster, or an arc of a plane.
        let dim = basis.nrows();
        if dim < 2 || held.len() < ROWS_PER_DIM * dim || 5 * near > 6 * held.len() {
            return Ok(None);
        }
        // As many round clusters as it has dimensions would have 1 / dim of their energy in their mean.
        let (mean, count_held) = (self.rows.rows_at(&held).column_means(), held.len() as f32);
        let energy = picked(&self.energies, &held).iter().sum::<f32>() / count_held;
        if mean.dot(&mean) > (0.5 / dim as f32 + 2.5 / count_held) * energy {
            return Ok(None);
        }
        // Two subspaces together are a span too, within which each is easily found.
        if dim >= 4 && (held.len() < self.rows.nrows() || count > FIRST_ROWS[0]) {
            let within = Self::of(self.rows.rows_at(&held), self.backend);
            for first in thinned(&Vec::from_iter(0..held.len()), 3, 0) {
                if let Some((part, rows)) =
                    within.grown(first, FIRST_ROWS[0])?.filter(|part| part.0.nrows() < dim)
                {
                    return Ok(Some((part, picked(&held, &rows))));
                }
            }
        }
        Ok(Some((basis, held)))
    }

    /// An orthonormal basis of what these `rows` span above their noise, if the two can be told apart.
    fn span(&self, rows: &[usize]) -> Result<Option<Array2<f32>>> {
        // The last dimension that the rows can show is no sure measure of their noise.
        let most = MOST_DIM.min(rows.len().saturating_sub(2)).min(self.rows.ncols() - 1);
        if most == 0 {
            return Ok(None);
        }
        let principal =
            principal_directions(self.backend, self.rows.rows_at(rows).view(), most + 1, 0)?;
        // The floor keeps rounding from showing a fall.
        let floor = 1e-6 * principal.energies.sum() + 1e-300;
        let energy = |at: usize| principal.energies.get(at).unwrap_or(&0.0) + floor;
        let dim = (1..=most).rfind(|&dim| energy(dim - 1) >= ENERGY_FALL * energy(dim));
        let Some(dim) = dim else { return Ok(None) };
        let principal = principal.leading(dim);
        let leverages = principal.whiten(self.rows.rows_at(rows).view(), self.backend);
        let leverages = leverages.outer_iter().map(|row| row.dot(&row));
        let borne_out = Vec::from_iter(
            rows.iter().zip(leverages).filter(|row| row.1 < LEVERAGE).map(|row| *row.0),
        );
        match borne_out.len() < rows.len() && rows.len() > FIRST_ROWS[0] {
            true => self.span(&borne_out),
            false => Ok(Some(principal.directions)),
        }
    }
}

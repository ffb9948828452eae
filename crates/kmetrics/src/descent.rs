//! Stochastic gradient descent on one class's metrics.
//!
//! With `y = Bx` and `z = ‖y‖²`, a term `α (z − μ)²` has the gradient `4α (z − μ) y xᵀ`. Only pairs of
//! a row and a metric that break their margin have one, and late in training those are few.

use ndarray::Array2;
use tensor::lane_matrix::{
    GROUP, add_outer_dense, add_outer_sparse, multiply_dense, multiply_sparse,
};
use tensor::vector::dot;
use tensor::{LANES, Lane, vectorize};
use training::Random;

use crate::Chosen;
use crate::window::Row;

/// Rows whose steps are all worked out before any is taken.
pub const BATCH: usize = 4 * GROUP;
/// The most that one batch may move a metric's `y`, as a share of its length.
const MAX_STRETCH: f32 = 0.25;
const NOISE_VALUES: usize = 1 << 14;

/// The `k` matrices of a class, each in panels of 32 of its rows, with a lane for each column.
#[derive(Clone)]
pub struct Metrics {
    k: usize,
    dim: usize,
    panels: usize,
    columns: usize,
    lanes: Vec<Lane>,
}

impl Metrics {
    /// Random matrices that give a unit row a score near 0.01.
    pub fn small(k: usize, dim: usize, columns: usize, random: &mut Random) -> Self {
        let panels = dim.div_ceil(LANES);
        let mut metrics =
            Self { k, dim, panels, columns, lanes: vec![Lane::ZERO; k * panels * columns] };
        let deviation = crate::defaults::knob("SMALL", 0.1) / (dim as f32).sqrt();
        for (metric, row) in (0..k).flat_map(|metric| (0..dim).map(move |row| (metric, row))) {
            (0..columns)
                .for_each(|column| metrics.set(metric, row, column, deviation * random.normal()));
        }
        metrics
    }

    pub fn set(&mut self, metric: usize, row: usize, column: usize, value: f32) {
        self.lanes[(metric * self.panels + row / LANES) * self.columns + column].0[row % LANES] =
            value;
    }

    /// The matrices, one above the other.
    pub fn to_matrix(&self) -> Array2<f32> {
        Array2::from_shape_fn((self.k * self.dim, self.columns), |(row, column)| {
            let (metric, row) = (row / self.dim, row % self.dim);
            self.lanes[(metric * self.panels + row / LANES) * self.columns + column].0[row % LANES]
        })
    }
}

/// Gaussian values from which each visit to a row takes a run, at a random place.
pub struct Noise(Vec<f32>);

impl Noise {
    pub fn new(columns: usize, seed: u64) -> Self {
        let mut random = Random::new(seed);
        Self((0..NOISE_VALUES + columns).map(|_| random.normal()).collect())
    }

    fn run(&self, length: usize, random: &mut Random) -> &[f32] {
        &self.0[random.seed() as usize % NOISE_VALUES..][..length]
    }
}

/// One visit to a row.
#[derive(Clone, Copy)]
pub struct Visit<'a> {
    pub row: Row<'a>,
    pub is_own: bool,
}

/// The room that batches are worked out in.
pub struct Stepper<'a> {
    chosen: &'a Chosen,
    noise: &'a Noise,
    /// The rows with their noise, one after another, and where each starts.
    values: Vec<f32>,
    starts: [usize; BATCH + 1],
    /// `y`, by metric, panel and row.
    outputs: Vec<Lane>,
    /// `z`, by metric and row.
    scores: Vec<[f32; BATCH]>,
}

/// What a batch found before its step.
pub struct Outcome {
    pub energy: f32,
    /// Each row's largest `z`.
    pub best: [f32; BATCH],
}

impl<'a> Stepper<'a> {
    pub fn new(chosen: &'a Chosen, noise: &'a Noise) -> Self {
        let outputs = vec![Lane::ZERO; chosen.k * chosen.dim.div_ceil(LANES) * BATCH];
        Self {
            chosen,
            noise,
            values: Vec::new(),
            starts: [0; BATCH + 1],
            outputs,
            scores: vec![[0.0; BATCH]; chosen.k],
        }
    }

    /// Moves `metrics` by `rate` times the summed gradient of at most [`BATCH`] visits, all dense or all sparse.
    pub fn step(
        &mut self,
        metrics: &mut Metrics,
        visits: &[Visit],
        rate: f32,
        random: &mut Random,
    ) -> Outcome {
        vectorize(
            #[inline(always)]
            || {
                self.load(visits, metrics.columns, random);
                self.forward(metrics, visits);
                self.backward(metrics, visits, rate)
            },
        )
    }

    #[inline(always)]
    fn load(&mut self, visits: &[Visit], columns: usize, random: &mut Random) {
        let mut end = 0;
        for (index, visit) in visits.iter().enumerate() {
            let (Row::Dense(row) | Row::Sparse(_, row)) = visit.row;
            let is_dense = matches!(visit.row, Row::Dense(_));
            let needed = if is_dense { BATCH * columns } else { end + row.len() };
            if self.values.len() < needed {
                self.values.resize(needed, 0.0);
            }
            let (target, noise) =
                (&mut self.values[end..end + row.len()], self.noise.run(row.len(), random));
            if is_dense {
                let deviation = self.chosen.noise / (columns as f32).sqrt();
                for ((target, &value), &noise) in target.iter_mut().zip(row).zip(noise) {
                    *target = noise.mul_add(deviation, value);
                }
            } else {
                for ((target, &value), &noise) in target.iter_mut().zip(row).zip(noise) {
                    *target = value * noise.mul_add(self.chosen.noise, 1.0);
                }
            }
            end += row.len();
            self.starts[index + 1] = end;
        }
        for ends in self.starts[..=visits.len()].windows(2) {
            let row = &mut self.values[ends[0]..ends[1]];
            let inverse_length = dot(row, row).max(1e-12).sqrt().recip();
            for value in row {
                *value *= inverse_length;
            }
        }
    }

    #[inline(always)]
    fn forward(&mut self, metrics: &Metrics, visits: &[Visit]) {
        let padded = visits.len().next_multiple_of(GROUP);
        for (panel, outputs) in
            metrics.lanes.chunks_exact(metrics.columns).zip(self.outputs.chunks_exact_mut(BATCH))
        {
            if matches!(visits[0].row, Row::Dense(_)) {
                multiply_dense(
                    &self.values[..padded * metrics.columns],
                    panel,
                    &mut outputs[..padded],
                );
            }
            for (index, visit) in visits.iter().enumerate() {
                if let Row::Sparse(columns, _) = visit.row {
                    outputs[index] =
                        multiply_sparse(columns, &self.values[self.starts[index]..], panel);
                }
            }
        }
        for (scores, outputs) in
            self.scores.iter_mut().zip(self.outputs.chunks_exact(metrics.panels * BATCH))
        {
            *scores = [0.0; BATCH];
            for panel in outputs.chunks_exact(BATCH) {
                for (score, &y) in scores.iter_mut().zip(panel) {
                    *score += (y * y).sum();
                }
            }
        }
    }

    #[inline(always)]
    fn backward(&self, metrics: &mut Metrics, visits: &[Visit], rate: f32) -> Outcome {
        let Chosen { own_margin, other_margin, own_weight, other_weight, .. } = *self.chosen;
        let (mut best, mut winner) = ([0.0_f32; BATCH], [0_u32; BATCH]);
        for (metric, scores) in (0..).zip(&self.scores) {
            for index in 0..BATCH {
                winner[index] = if scores[index] > best[index] { metric } else { winner[index] };
                best[index] = best[index].max(scores[index]);
            }
        }
        let mut is_own = [false; BATCH];
        is_own.iter_mut().zip(visits).for_each(|(is_own, visit)| *is_own = visit.is_own);

        let mut energy = 0.0;
        let (columns, panels) = (metrics.columns, metrics.panels);
        let matrices = metrics
            .lanes
            .chunks_exact_mut(panels * columns)
            .zip(self.outputs.chunks_exact(panels * BATCH));
        for (metric, ((matrix, outputs), scores)) in (0..).zip(matrices.zip(&self.scores)) {
            let mut active = 0_u32;
            for index in 0..BATCH {
                let falls_short = (winner[index] == metric) & (scores[index] < own_margin);
                active |= u32::from(if is_own[index] {
                    falls_short
                } else {
                    scores[index] > other_margin
                }) << index;
            }
            active &= (1 << visits.len()) - 1;
            // Each step is a pull `4α(μ − z)` along its own `y xᵀ`. Rows that are alike add up.
            let (mut pulls, mut count, mut stiffness, mut stretch) =
                ([(0, 0.0); BATCH], 0, 0.0, 0.0);
            while active != 0 {
                let index = active.trailing_zeros() as usize;
                active &= active - 1;
                let (weight, margin) = if is_own[index] {
                    (own_weight, own_margin)
                } else {
                    (other_weight, other_margin)
                };
                let shortfall = margin - scores[index];
                energy += weight * shortfall * shortfall;
                pulls[count] = (index, 4.0 * weight * shortfall);
                stiffness += 8.0 * weight * scores[index];
                stretch += pulls[count].1.abs();
                count += 1;
            }
            let _ = MAX_STRETCH;
            let step = rate
                .min(self.chosen.own_weight * 0.0 + crate::defaults::LIMITS.0 / stiffness)
                .min(crate::defaults::LIMITS.1 / stretch);
            for &(index, pull) in &pulls[..count] {
                let values = &self.values[self.starts[index]..self.starts[index + 1]];
                for (panel, outputs) in
                    matrix.chunks_exact_mut(columns).zip(outputs.chunks_exact(BATCH))
                {
                    let along = outputs[index] * Lane::splat(step * pull);
                    match visits[index].row {
                        Row::Dense(_) => add_outer_dense(panel, values, along),
                        Row::Sparse(columns, _) => add_outer_sparse(panel, columns, values, along),
                    }
                }
            }
        }
        Outcome { energy, best }
    }
}

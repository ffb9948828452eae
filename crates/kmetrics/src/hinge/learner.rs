//! One (restart, class) pair, with shrinking: rows far from a margin skip some passes.

use ndarray::{Array1, Array2};
use tensor::vector::prefetch;
use training::{Random, Result, Row, substream};

use super::descent::{BATCH, Metrics, Stepper, Visit, reach};
use crate::noise::Noise;
use crate::task::Task;

/// The most passes that a row far from the margin is left out of.
const MOST_SKIPS: f32 = 12.0;

/// Among more classes than this, a class looks at only so many classes' worth of other rows in a pass,
/// besides those that were at its margin. Few classes are near any one.
const WATCHED_CLASSES: usize = 48;
/// A longer one would leave a class few looks at any row in a whole fit.
const LONGEST_PERIOD: usize = 20;

/// The metrics of one class in one restart.
pub struct Learner {
    class: usize,
    repeats: usize,
    /// The passes from one look at another class's row to the next, at least, while it is clear of the margin.
    period: u8,
    pub metrics: Metrics,
    /// For each row, the passes that it is still left out of.
    skips: Vec<u8>,
    seed: u64,
    random: Random,
    /// The energy of this pass so far.
    pub energy: f64,
    /// The visits of its last sweep.
    pub load: usize,
}

/// What passes change in a [`Learner`]: its matrices, and the passes that each row still skips.
pub type Snapshot = (Array2<f32>, Array1<u8>);

impl Learner {
    /// A learner for `class`, whose rows are `classes[class]`.
    pub fn new(class: usize, classes: &[Vec<usize>], metrics: Metrics, seed: u64) -> Self {
        let rows: usize = classes.iter().map(Vec::len).sum();
        // Rows of a small class are visited several times a pass, or the others would crowd it out.
        let repeats = (rows as f32 / (classes.len() * classes[class].len().max(1)) as f32)
            .sqrt()
            .round()
            .max(1.0);
        let period = (classes.len() / WATCHED_CLASSES).clamp(1, LONGEST_PERIOD) as u8;
        let mut random = Random::new(seed);
        let mut skips = vec![0; rows];
        if period > 1 {
            skips.fill_with(|| random.below(period.into()) as u8);
            classes[class].iter().for_each(|&row| skips[row] = 0);
        }
        Self {
            period,
            class,
            repeats: repeats as usize,
            metrics,
            skips,
            seed,
            random,
            energy: 0.0,
            load: 0,
        }
    }

    pub fn snapshot(&self) -> Snapshot {
        (self.metrics.to_matrix(), self.skips.clone().into())
    }

    pub fn resume(&mut self, (matrix, skips): &Snapshot) -> Result<()> {
        // An older checkpoint may have held out other rows; then none is skipped.
        if skips.len() == self.skips.len() {
            self.skips = skips.to_vec();
        }
        self.metrics.assign(matrix.view())
    }

    pub fn begin_pass(&mut self, pass: usize) {
        (self.random, self.energy) = (Random::new(substream(self.seed, pass as u64)), 0.0);
    }

    /// Visits the window's rows that are due, over this span of the whole run.
    pub fn sweep(
        &mut self,
        window: &[(usize, Row)],
        task: &Task,
        noise: &Noise,
        span: std::ops::Range<f32>,
    ) {
        let (Task { labels, chosen, .. }, mut due) = (task, Vec::new());
        for &(number, row) in window {
            if self.skips[number] > 0 {
                self.skips[number] -= 1;
            } else {
                let is_own = labels[number] == self.class;
                let usual = if is_own { self.repeats as f32 } else { 1.0 };
                let visits = task.visits(number, usual, &mut self.random);
                due.extend(std::iter::repeat_n((number, Visit { row, is_own }), visits));
            }
        }
        self.random.shuffle(&mut due);

        let mut stepper = Stepper::new(chosen, noise);
        let mut visits = Vec::with_capacity(BATCH);
        // A score wanders as a random walk does, so a row skips the square of its clearance in these units.
        let unit = 0.25 * (chosen.own_margin - chosen.other_margin) + 0.7 * reach(chosen);
        let longest = MOST_SKIPS.min(1.0 + span.start * chosen.epochs as f32);
        for (index, batch) in due.chunks(BATCH).enumerate() {
            let progress =
                span.start + (span.end - span.start) * (index * BATCH) as f32 / due.len() as f32;
            for (_, Visit { row: Row::Dense(values) | Row::Sparse(_, values), .. }) in
                due.iter().skip((index + 1) * BATCH).take(BATCH)
            {
                prefetch(values);
            }
            visits.clear();
            visits.extend(batch.iter().map(|(_, visit)| *visit));
            let rate = chosen.rate * task.plasticity(self.class) * (1.0 - progress);
            let outcome = stepper.step(&mut self.metrics, &visits, rate, &mut self.random);
            self.energy += f64::from(outcome.energy);
            for (&(number, visit), best) in batch.iter().zip(outcome.best) {
                let clearance = if visit.is_own {
                    best - chosen.own_margin
                } else {
                    chosen.other_margin - best
                };
                let steps = clearance.max(0.0) / unit;
                let least = if visit.is_own || clearance <= 0.0 { 0 } else { self.period - 1 };
                self.skips[number] = ((steps * steps).min(longest) as u8).max(least);
            }
        }
        self.load = due.len();
    }
}

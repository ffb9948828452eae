//! One (restart, class) pair, and which rows it visits when.

use ndarray::{Array1, Array2};
use tensor::vector::prefetch;
use training::{Random, Result, Row, Window, check, substream};

use crate::Chosen;
use crate::descent::{BATCH, Metrics, Noise, Stepper, Visit, reach};

/// The most passes that a row far from the margin is left out of.
const LONGEST_REST: f32 = 12.0;

/// The metrics of one class in one restart.
pub struct Job {
    class: usize,
    repeats: usize,
    pub metrics: Metrics,
    /// For each row, the passes that it is still left out of.
    rests: Vec<u8>,
    seed: u64,
    random: Random,
    /// The energy of this pass so far.
    pub energy: f64,
    /// The visits of its last sweep.
    pub load: usize,
}

/// What passes change in a [`Job`]: its matrices, and each row's rest.
pub type Stand = (Array2<f32>, Array1<u8>);

impl Job {
    /// A job for `class`, whose rows are `classes[class]`.
    pub fn new(class: usize, classes: &[Vec<usize>], metrics: Metrics, seed: u64) -> Self {
        let rows: usize = classes.iter().map(Vec::len).sum();
        // Rows of a small class are visited several times a pass, or the others would crowd it out.
        let repeats =
            (rows as f32 / (classes.len() * classes[class].len()) as f32).sqrt().round().max(1.0);
        Self {
            class,
            repeats: repeats as usize,
            metrics,
            rests: vec![0; rows],
            seed,
            random: Random::new(seed),
            energy: 0.0,
            load: 0,
        }
    }

    pub fn stand(&self) -> Stand {
        (self.metrics.to_matrix(), self.rests.clone().into())
    }

    pub fn resume(&mut self, (matrix, rests): &Stand) -> Result<()> {
        check::parts(rests.len() == self.rests.len(), "resumed")?;
        self.rests = rests.to_vec();
        self.metrics.assign(matrix.view())
    }

    pub fn begin_pass(&mut self, pass: usize) {
        (self.random, self.energy) = (Random::new(substream(self.seed, pass as u64)), 0.0);
    }

    /// Visits the window's rows that are due, over this span of the whole run.
    pub fn sweep(
        &mut self,
        window: &Window,
        labels: &[usize],
        chosen: &Chosen,
        noise: &Noise,
        span: std::ops::Range<f32>,
    ) {
        let mut due = Vec::new();
        for (number, row) in window.rows() {
            if self.rests[number] > 0 {
                self.rests[number] -= 1;
            } else {
                let is_own = labels[number] == self.class;
                due.extend(std::iter::repeat_n(
                    (number, Visit { row, is_own }),
                    if is_own { self.repeats } else { 1 },
                ));
            }
        }
        self.random.shuffle(&mut due);

        let mut stepper = Stepper::new(chosen, noise);
        let mut visits = Vec::with_capacity(BATCH);
        // A score wanders as a random walk does, so a row rests for the square of its room in these units.
        let unit = 0.25 * (chosen.own_margin - chosen.other_margin) + 0.7 * reach(chosen);
        let longest = LONGEST_REST.min(1.0 + span.start * chosen.epochs as f32);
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
            let outcome = stepper.step(
                &mut self.metrics,
                &visits,
                chosen.rate * (1.0 - progress),
                &mut self.random,
            );
            self.energy += f64::from(outcome.energy);
            for (&(number, visit), best) in batch.iter().zip(outcome.best) {
                let clearance = if visit.is_own {
                    best - chosen.own_margin
                } else {
                    chosen.other_margin - best
                };
                let room = clearance.max(0.0) / unit;
                self.rests[number] = (room * room).min(longest) as u8;
            }
        }
        self.load = due.len();
    }
}

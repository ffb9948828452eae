//! What either loss trains on.

use ndarray::Array2;
use training::{Context, Epoch, Random, Result, Rows, Subset, class_count, group_by_label, picked};

use crate::bank::Bank;
use crate::{Chosen, Join, start};

/// Unit rows with their classes, and how to train on them.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub rows: &'a dyn Rows,
    pub labels: &'a [usize],
    /// With a mean of 1.
    pub weights: Option<&'a [f32]>,
    pub classes: usize,
    pub chosen: Chosen,
    pub join: Join,
    pub seed: u64,
    /// The metrics to start from, and for each class the share of the rate at which they move.
    pub earlier: Option<(&'a Bank, &'a [f32])>,
    /// Held-out unit rows with their labels.
    pub validation: Option<(&'a dyn Rows, &'a [usize])>,
}

impl<'a> Task<'a> {
    /// From fresh metrics, with every row counting alike and none held out.
    pub fn new(
        rows: &'a dyn Rows,
        labels: &'a [usize],
        chosen: Chosen,
        join: Join,
        seed: u64,
    ) -> Self {
        let (classes, weights, earlier, validation) = (class_count(labels), None, None, None);
        Self { rows, labels, weights, classes, chosen, join, seed, earlier, validation }
    }

    pub fn members(&self) -> Vec<Vec<usize>> {
        group_by_label(self.labels.iter().copied(), self.classes)
    }

    pub fn plasticity(&self, class: usize) -> f32 {
        self.earlier.map_or(1.0, |(_, shares)| shares[class])
    }

    /// How often to visit a row that a weight of 1 would have visited `usual` times, on average.
    pub fn visits(&self, row: usize, usual: f32, random: &mut Random) -> usize {
        let expected = usual * self.weights.map_or(1.0, |weights| weights[row]);
        let whole = expected as usize;
        let rest = expected - whole as f32;
        whole + usize::from(rest > 0.0 && (random.uniform() as f32) < rest)
    }

    /// A class's first matrices in one restart, one above the other, and their biases.
    pub fn start(
        &self,
        restart: usize,
        class: usize,
        members: &[usize],
        seed: u64,
        context: &Context,
    ) -> Result<(Array2<f32>, Vec<f32>)> {
        match self.earlier.filter(|(bank, _)| class < bank.classes()) {
            Some((bank, _)) => Ok(bank.class(restart, class)),
            None => Ok((
                start::from_flats(self.rows, members, &self.chosen, seed, context)?,
                vec![0.0; self.chosen.k],
            )),
        }
    }

    /// The record of a pass. `bank` is called only if rows are held out.
    pub fn epoch(
        &self,
        loss: f64,
        bank: impl FnOnce() -> Result<Bank>,
        context: &Context,
    ) -> Result<Epoch> {
        let mut epoch = Epoch::new(loss, 0.0, 0);
        if let Some((rows, truth)) = self.validation {
            let wrong =
                bank()?.labels(rows, context)?.iter().zip(truth).filter(|(a, b)| a != b).count();
            epoch.validation_error = Some(wrong as f64 / truth.len() as f64);
        }
        Ok(epoch)
    }

    /// Runs `work` on the same task with only these `rows`.
    pub fn on_rows<T>(&self, rows: &[usize], work: impl FnOnce(Task) -> T) -> T {
        let labels = picked(self.labels, rows);
        let weights = self.weights.map(|weights| picked(weights, rows));
        work(Task {
            rows: &Subset::new(self.rows, rows),
            labels: &labels,
            weights: weights.as_deref(),
            validation: None,
            ..*self
        })
    }
}

//! The book-keeping of trainers that alternate assignment and update.

use crate::{Assignment, Epoch, Frame};

/// Totals of an epoch, kept at the front of a pass's sums: error, changes and cluster sizes.
#[derive(Clone, Debug)]
pub struct Tally(Vec<f64>);

impl Tally {
    /// The totals of `clusters` clusters before any row is seen.
    pub fn new(clusters: usize) -> Self {
        Self(vec![0.0; 2 + clusters])
    }

    /// How many sums the totals take.
    pub fn length(&self) -> usize {
        self.0.len()
    }

    /// Counts a tile's new assignments into `sums` and lets them replace the old.
    pub fn record(sums: &mut [f64], old: &mut [Assignment], new: &[Assignment]) {
        for (old, &new) in old.iter_mut().zip(new) {
            sums[0] += f64::from(new.error);
            sums[1] += f64::from(u8::from(old.label != new.label));
            sums[2 + new.label as usize] += 1.0;
            *old = new;
        }
    }

    /// Adds the totals at the front of a round's sums.
    pub fn add(&mut self, sums: &[f64]) {
        self.0.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
    }

    /// The rows of each cluster.
    pub fn sizes(&self) -> &[f64] {
        &self.0[2..]
    }

    /// The clusters without rows.
    pub fn empty_clusters(&self) -> Vec<usize> {
        (0..self.sizes().len()).filter(|&cluster| self.sizes()[cluster] == 0.0).collect()
    }

    /// The epoch's entry in a history.
    pub fn epoch(&self, frame: &Frame, reseeded: usize) -> Epoch {
        let rows: f64 = self.sizes().iter().sum();
        Epoch::new(frame.unscale_squared(self.0[0] / rows), self.0[1] / rows, reseeded)
    }
}

//! Votes for the nearest words.

use kmeans::KMeansModel;
use krbm::TwoLevelModel;
use ndarray::{Array2, ArrayView2};
use tensor::Backend;
use training::{Assigner, Context, Result, TILE_ROWS};

use super::Coder;

/// A word at squared distance `d` weighs `exp(−SHARPNESS · (d/d₁ − 1))`, where `d₁` is the least.
const SHARPNESS: f32 = 5.0;

/// k-means words.
pub struct Words<'a> {
    assigner: Assigner<'a>,
    count: usize,
    neighbours: usize,
}

impl<'a> Words<'a> {
    pub fn new(model: &'a KMeansModel, neighbours: usize, context: &Context) -> Self {
        let (assigner, count) = (model.assigner(context), model.k());
        let screen = assigner.usual_screen();
        Self { assigner: assigner.screened(&screen), count, neighbours: neighbours.min(count) }
    }

    /// Calls `cast` with a row, a word and a weight. Each row's weights sum to 1.
    fn vote(&self, rows: ArrayView2<f32>, mut cast: impl FnMut(usize, usize, f32)) -> Result<()> {
        if self.neighbours == 1 {
            let nearest = self.assigner.tile(rows, 0, None)?.into_iter().enumerate();
            nearest.for_each(|(row, best)| cast(row, best.label as usize, 1.0));
            return Ok(());
        }
        let mut nearest: Vec<(f32, usize)> = Vec::new();
        for (tile, rows) in rows.axis_chunks_iter(ndarray::Axis(0), TILE_ROWS).enumerate() {
            let mut errors = Array2::zeros((rows.nrows(), self.count));
            self.assigner.tile(rows, 0, Some(errors.view_mut()))?;
            for (row, errors) in (tile * TILE_ROWS..).zip(errors.outer_iter()) {
                nearest.clear();
                nearest.resize(self.neighbours, (f32::INFINITY, 0));
                for (word, &error) in errors.iter().enumerate() {
                    if error < nearest[self.neighbours - 1].0 {
                        nearest.pop();
                        nearest.insert(nearest.partition_point(|n| n.0 <= error), (error, word));
                    }
                }
                let least = nearest[0].0.max(1e-12);
                nearest
                    .iter_mut()
                    .for_each(|n| n.0 = (-SHARPNESS * (n.0 / least - 1.0).max(0.0)).exp());
                let total: f32 = nearest.iter().map(|n| n.0).sum();
                nearest.iter().for_each(|&(weight, word)| cast(row, word, weight / total));
            }
        }
        Ok(())
    }
}

impl Coder for Words<'_> {
    fn add(&self, rows: ArrayView2<f32>, cells: &[usize], sums: &mut [f32]) -> Result<()> {
        self.vote(rows, |row, word, weight| sums[cells[row] * self.count + word] += weight)
    }
}

/// Words in the hidden space of each row's best machine.
pub struct HiddenWords<'a> {
    model: &'a TwoLevelModel,
    first: Assigner<'a>,
    second: Vec<Words<'a>>,
    backend: Backend,
}

impl<'a> HiddenWords<'a> {
    pub fn new(model: &'a TwoLevelModel, neighbours: usize, context: &Context) -> Self {
        let second = model.vocabularies().iter().map(|v| Words::new(v, neighbours, context));
        let first = model.first_level().assigner(context);
        Self { model, first, second: second.collect(), backend: context.chosen_backend() }
    }
}

impl Coder for HiddenWords<'_> {
    fn add(&self, rows: ArrayView2<f32>, cells: &[usize], sums: &mut [f32]) -> Result<()> {
        let ((frame, machines, _), words) = (self.model.first_level().parts(), self.model.words());
        for (machine, members) in self.first.members(&self.first.tile(rows, 0, None)?) {
            let own = frame.standardise_chosen(rows, &members);
            let hidden = machines[machine].probabilities(own, self.backend);
            self.second[machine].vote(hidden.view(), |row, word, weight| {
                sums[(cells[members[row]] * machines.len() + machine) * words + word] += weight;
            })?;
        }
        Ok(())
    }
}

//! Which tiles make each round of an epoch.

use crate::{Random, substream};

/// An epoch cut into rounds of about `batch` rows, each followed by an update. It depends on the
/// seed and the number of rows alone.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    tile_rows: usize,
    tiles: usize,
    rounds: usize,
    seed: u64,
}

impl Schedule {
    /// Rounds of about `batch` rows, in tiles of at most `max_tile_rows`.
    pub fn new(rows: usize, batch: usize, max_tile_rows: usize, seed: u64) -> Self {
        let batch = batch.clamp(1, rows.max(1));
        let tiles_per_round = batch.div_ceil(max_tile_rows);
        let tile_rows = batch.div_ceil(tiles_per_round);
        let tiles = rows.div_ceil(tile_rows);
        Self { tile_rows, tiles, rounds: tiles.div_ceil(tiles_per_round), seed }
    }

    /// The rows in each tile but the last.
    pub fn tile_rows(&self) -> usize {
        self.tile_rows
    }

    /// The rounds of one epoch: every tile once, shuffled, and shared out evenly.
    pub fn rounds(&self, epoch: usize) -> impl Iterator<Item = Vec<usize>> {
        let mut order: Vec<usize> = (0..self.tiles).collect();
        Random::new(substream(self.seed, epoch as u64)).shuffle(&mut order);
        let Self { tiles, rounds, .. } = *self;
        (0..rounds).map(move |round| {
            let mut chosen = order[round * tiles / rounds..(round + 1) * tiles / rounds].to_vec();
            chosen.sort_unstable();
            chosen
        })
    }
}

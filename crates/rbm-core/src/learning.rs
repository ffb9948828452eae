//! The settings of CD-1.

use training::{MOST_TILE_ROWS, Random, Result, Schedule, check, substream};

/// How many rows go into each update.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Batch {
    /// Chosen from the data's shape.
    #[default]
    Auto,
    /// All rows: one update an epoch.
    Full,
    /// About this many rows; 1 is online learning.
    Rows(usize),
}

/// Where the weights start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Start {
    /// Along the principal directions of each machine's rows.
    #[default]
    Seeded,
    /// Small and random, as in the K-RBM paper.
    Random,
}

/// The settings of CD-1. Those left unset are worked out from the data.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Learning {
    batch: Batch,
    rate: Option<f32>,
    momentum: Option<f32>,
    weight_decay: f32,
    sample_hidden: bool,
}

impl Learning {
    /// The defaults: probabilities rather than samples, and no weight decay.
    pub fn new() -> Self {
        Self::default()
    }

    /// The rows in each update.
    pub fn batch(self, batch: Batch) -> Self {
        Self { batch, ..self }
    }

    /// The step along the mean gradient. Training lowers it if it diverges.
    pub fn rate(self, rate: f32) -> Self {
        Self { rate: Some(rate), ..self }
    }

    /// The share of the last step that the next one keeps, from 0 to below 1.
    pub fn momentum(self, momentum: f32) -> Self {
        Self { momentum: Some(momentum), ..self }
    }

    /// Adds this multiple of `−W` to the gradient.
    pub fn weight_decay(self, weight_decay: f32) -> Self {
        Self { weight_decay, ..self }
    }

    /// Reconstructs from sampled binary hidden states while training, rather than from their
    /// probabilities. Predictions never sample.
    pub fn sample_hidden(self, sample_hidden: bool) -> Self {
        Self { sample_hidden, ..self }
    }

    /// Checks the settings and fills in the rest, for `machines` machines that share `rows` rows.
    #[doc(hidden)]
    pub fn plan(&self, rows: usize, machines: usize) -> Result<Plan> {
        let batch = match self.batch {
            Batch::Full => rows,
            Batch::Rows(batch) => batch,
            // Large rounds keep threads busy; a lone machine learns from more, smaller steps.
            Batch::Auto if machines == 1 => (rows / 256).max(128),
            Batch::Auto => (rows / 16).max(128 * machines).max(4096),
        };
        check::at_least("batch", batch, 1)?;
        let (rate, momentum) = if batch >= rows {
            (0.5, 0.7)
        } else {
            (0.1 * (batch as f32 / machines as f32 / 64.0).min(1.0), 0.9)
        };
        let (rate, momentum) = (self.rate.unwrap_or(rate), self.momentum.unwrap_or(momentum));
        check::positive("rate", rate)?;
        check::within("momentum", momentum, 0.0..1.0, "from 0 to below 1")?;
        check::within("weight decay", self.weight_decay, 0.0..=f32::MAX, "0 or more")?;
        let Self { weight_decay, sample_hidden, .. } = *self;
        Ok(Plan { batch: batch.min(rows), rate, momentum, weight_decay, sample_hidden })
    }
}

/// [`Learning`] with every value known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plan {
    /// Rows in a round.
    pub batch: usize,
    /// The learning rate.
    pub rate: f32,
    /// The momentum.
    pub momentum: f32,
    /// The weight decay.
    pub weight_decay: f32,
    /// Whether hidden states are sampled.
    pub sample_hidden: bool,
}

impl Plan {
    /// The rounds for `rows` rows. Each machine's part of a tile should be a fair-sized product,
    /// so tiles are larger than usual while there are enough of them to share out.
    pub fn schedule(&self, rows: usize, seed: u64) -> Schedule {
        Schedule::new(rows, self.batch, (self.batch / 6).clamp(64, MOST_TILE_ROWS), seed)
    }

    /// The generator for the hidden states of the tile at `first_row`, if they are sampled.
    pub fn sampler(&self, epoch_seed: u64, first_row: usize) -> Option<Random> {
        self.sample_hidden.then(|| Random::new(substream(epoch_seed, first_row as u64)))
    }
}

//! The settings of one RBM and of K-RBMs.

use std::str::FromStr;

use clap::{Args, ValueEnum};
use kflats::KFlats;
use krbm::{Annealing, KRbm, Stop};
use rbm_core::parts::Plan;
use rbm_core::{Batch, Learning, Rbm, Start, Visible};
use serde::{Serialize, Serializer};

use super::SetSome;

/// The kind of visible units.
#[derive(Clone, Copy, Debug, Default, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum VisibleUnits {
    /// Any real values
    #[default]
    Gaussian,
    /// Values from 0 to 1
    Binary,
}

/// Where the weights start.
#[derive(Clone, Copy, Debug, Default, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum WeightStart {
    /// Along the principal directions of each machine's rows
    #[default]
    Seeded,
    /// Small and random, as in the paper
    Random,
}

/// What ends a K-RBM's training.
#[derive(Clone, Copy, Debug, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum StopRule {
    /// 99% of the rows keep their cluster
    Labels,
    /// The total error is stable
    Error,
}

/// The rows in each update.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(untagged)]
pub enum BatchSize {
    /// All of them.
    Full,
    /// About this many.
    Rows(usize),
}

impl FromStr for BatchSize {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "full" => Ok(Self::Full),
            "online" => Ok(Self::Rows(1)),
            _ => text
                .parse()
                .map(Self::Rows)
                .map_err(|_| "expected a number of rows, `full` or `online`"),
        }
    }
}

/// The settings of CD-1.
#[derive(Args, Clone, Debug, Default, Serialize)]
#[command(next_help_heading = "Contrastive divergence", about = None, long_about = None)]
pub struct CdOptions {
    /// The kind of visible units
    #[arg(long, value_enum, default_value_t)]
    pub visible: VisibleUnits,
    /// Where the weights start
    #[arg(long, value_enum, default_value_t)]
    pub start: WeightStart,
    /// Rows in each update, or `full` or `online` (default: from the data's shape)
    #[arg(long, value_name = "ROWS")]
    pub batch: Option<BatchSize>,
    /// Learning rate, lowered if it diverges (default: from the batch)
    #[arg(long)]
    pub rate: Option<f32>,
    /// Share of each step that the next one keeps (default 0.9, or 0.7 at full batch)
    #[arg(long)]
    pub momentum: Option<f32>,
    /// Pull of the weights towards zero
    #[arg(long, value_name = "DECAY", default_value_t)]
    pub weight_decay: f32,
    /// Train on sampled hidden states rather than probabilities
    #[arg(long)]
    pub sample_hidden: bool,
    /// Cap on passes over the data (default 100)
    #[arg(long, value_name = "N")]
    pub epochs: Option<usize>,
    /// The error is stable once three epochs each move it by at most this share (default 1e-3, or
    /// 2e-3 for one RBM)
    #[arg(long, value_name = "SHARE")]
    pub tolerance: Option<f64>,
}

impl CdOptions {
    fn learning(&self) -> Learning {
        let batch = match self.batch {
            None => Batch::Auto,
            Some(BatchSize::Full) => Batch::Full,
            Some(BatchSize::Rows(rows)) => Batch::Rows(rows),
        };
        let learning = Learning::new()
            .batch(batch)
            .weight_decay(self.weight_decay)
            .sample_hidden(self.sample_hidden);
        learning.set_some(self.rate, Learning::rate).set_some(self.momentum, Learning::momentum)
    }

    fn visible(&self) -> Visible {
        match self.visible {
            VisibleUnits::Gaussian => Visible::Gaussian,
            VisibleUnits::Binary => Visible::Binary,
        }
    }

    fn start(&self) -> Start {
        match self.start {
            WeightStart::Seeded => Start::Seeded,
            WeightStart::Random => Start::Random,
        }
    }

    pub(crate) fn apply(&mut self, settings: KRbm) -> KRbm {
        settings
            .visible(self.visible())
            .start(self.start())
            .learning(self.learning())
            .epochs(*self.epochs.get_or_insert(KRbm::DEFAULT_EPOCHS))
            .tolerance(*self.tolerance.get_or_insert(KRbm::DEFAULT_TOLERANCE))
    }

    /// Takes over the values that training ended with, and says so if it had to lower the rate.
    pub(crate) fn record(&mut self, plan: &Plan) -> Option<String> {
        let lowered = self.rate.filter(|&asked| plan.rate < asked);
        (self.batch, self.rate, self.momentum) =
            (Some(BatchSize::Rows(plan.batch)), Some(plan.rate), Some(plan.momentum));
        lowered.map(|asked| {
            format!("training diverged at --rate {asked}, and went on at {}", plan.rate)
        })
    }
}

/// The settings of one RBM.
#[derive(Args, Clone, Debug, Default, Serialize)]
#[command(next_help_heading = "RBM", about = None, long_about = None)]
pub struct RbmOptions {
    /// Hidden units (default: a quarter of the columns, at most 64)
    #[arg(long, value_name = "J")]
    pub dim: Option<usize>,
    /// The settings of CD-1.
    #[command(flatten)]
    #[serde(flatten)]
    pub cd: CdOptions,
}

impl RbmOptions {
    pub(crate) fn settings(&mut self, columns: usize, seed: u64) -> Rbm {
        Rbm::new(*self.dim.get_or_insert(columns.div_ceil(4).min(64)))
            .visible(self.cd.visible())
            .start(self.cd.start())
            .learning(self.cd.learning())
            .epochs(*self.cd.epochs.get_or_insert(Rbm::DEFAULT_EPOCHS))
            .tolerance(*self.cd.tolerance.get_or_insert(Rbm::DEFAULT_TOLERANCE))
            .seed(seed)
    }
}

/// The settings of a K-RBM.
#[derive(Args, Clone, Debug, Default, Serialize)]
#[command(next_help_heading = "K-RBM", about = None, long_about = None)]
pub struct KRbmOptions {
    /// Number of clusters; needed unless --init gives it
    #[arg(short, long, default_value_t = 0, hide_default_value = true)]
    pub k: usize,
    /// Hidden units of each RBM: one number, or K with commas between (default: chosen from the data)
    #[arg(long, value_name = "J", value_delimiter = ',')]
    #[serde(serialize_with = "one_or_many")]
    pub dim: Vec<usize>,
    /// Two-level clustering: cut each cluster into this many words, by k-means on its hidden units
    #[arg(long, value_name = "K2")]
    pub words: Option<usize>,
    /// What ends training (default: labels, or error with --words or --start random)
    #[arg(long, value_enum)]
    pub stop: Option<StopRule>,
    /// Train every RBM on every row, in proportion to exp(-error / T)
    #[arg(long)]
    pub soft: bool,
    /// The first T, in the data's squared units; implies --soft (default: from the gaps between errors)
    #[arg(long, value_name = "T")]
    pub temperature: Option<f32>,
    /// Factor on T after each epoch; implies --soft (default 0.8)
    #[arg(long, value_name = "FACTOR")]
    pub cooling: Option<f32>,
    /// Rows that the seeding looks at (default 10000)
    #[arg(long, value_name = "ROWS")]
    pub sample: Option<usize>,
    /// Runs from different starts; the one with the least error is kept (default 1)
    #[arg(long, value_name = "R")]
    pub restarts: Option<usize>,
    /// The settings of CD-1.
    #[command(flatten)]
    #[serde(flatten)]
    pub cd: CdOptions,
}

fn one_or_many<S: Serializer>(sizes: &[usize], serializer: S) -> Result<S::Ok, S::Error> {
    match sizes {
        [first, rest @ ..] if rest.iter().all(|size| size == first) => first.serialize(serializer),
        _ => sizes.serialize(serializer),
    }
}

impl KRbmOptions {
    pub(crate) fn settings(&mut self, seed: u64) -> KRbm {
        self.soft |= self.temperature.is_some() || self.cooling.is_some();
        let annealing = self.soft.then(|| {
            let cooling = *self.cooling.get_or_insert(Annealing::DEFAULT_COOLING);
            Annealing::new().cooling(cooling).set_some(self.temperature, Annealing::temperature)
        });
        // Words need settled features; and from random weights, labels hold still before anything is learnt.
        let needs_weights = self.words.is_some() || matches!(self.cd.start, WeightStart::Random);
        let stop = match self.stop.get_or_insert(if needs_weights {
            StopRule::Error
        } else {
            StopRule::Labels
        }) {
            StopRule::Labels => Stop::Labels,
            StopRule::Error => Stop::Error,
        };
        let settings = match self.dim[..] {
            [] => KRbm::new(self.k),
            [dim] => KRbm::new(self.k).dim(dim),
            _ => KRbm::new(self.k).dims(self.dim.clone()),
        };
        self.cd
            .apply(settings)
            .set_some(annealing, KRbm::soft)
            .stop(stop)
            .sample(*self.sample.get_or_insert(KFlats::DEFAULT_SAMPLE))
            .restarts(*self.restarts.get_or_insert(1))
            .seed(seed)
    }
}

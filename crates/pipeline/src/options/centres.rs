//! The settings of k-means and k q-flats.

use clap::{Args, ValueEnum};
use kflats::KFlats;
use kmeans::KMeans;
use serde::Serialize;

use super::SetSome;

/// The settings of k-means.
#[derive(Args, Clone, Debug, Default, Serialize)]
#[command(next_help_heading = "k-means", about = None, long_about = None)]
pub struct KMeansOptions {
    /// Number of clusters; needed unless --init gives it
    #[arg(short, long, default_value_t = 0, hide_default_value = true)]
    pub k: usize,
    /// Runs from different starts; the one with the least error is kept (default 3)
    #[arg(long, value_name = "R")]
    pub restarts: Option<usize>,
    /// Cap on passes over the data (default 300)
    #[arg(long, value_name = "N")]
    pub epochs: Option<usize>,
    /// Stop when an epoch lowers the error by at most this share (default 1e-5)
    #[arg(long, value_name = "SHARE")]
    pub tolerance: Option<f64>,
}

impl KMeansOptions {
    pub(crate) fn settings(&mut self, seed: u64) -> KMeans {
        KMeans::new(self.k)
            .restarts(*self.restarts.get_or_insert(KMeans::DEFAULT_RESTARTS))
            .epochs(*self.epochs.get_or_insert(KMeans::DEFAULT_EPOCHS))
            .tolerance(*self.tolerance.get_or_insert(KMeans::DEFAULT_TOLERANCE))
            .seed(seed)
    }
}

/// The partition that flats start from.
#[derive(Clone, Copy, Debug, Default, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum FlatStart {
    /// The best of k-means and several spectral partitions, judged without labels
    #[default]
    Seeded,
    /// k-means alone
    Kmeans,
    /// A random partition
    Random,
}

/// The settings of k q-flats.
#[derive(Args, Clone, Debug, Default, Serialize)]
#[command(next_help_heading = "k q-flats", about = None, long_about = None)]
pub struct KFlatsOptions {
    /// Number of clusters; needed unless --init gives it
    #[arg(short, long, default_value_t = 0, hide_default_value = true)]
    pub k: usize,
    /// Dimension of each flat (default: chosen from the data)
    #[arg(long, value_name = "Q")]
    pub dim: Option<usize>,
    /// Fit linear subspaces rather than affine flats
    #[arg(long)]
    pub through_origin: bool,
    /// The partition to start from
    #[arg(long, value_enum, default_value_t)]
    pub start: FlatStart,
    /// Rows that the seeding looks at (default 10000)
    #[arg(long, value_name = "ROWS")]
    pub sample: Option<usize>,
    /// Runs from different starts; the one with the least error is kept (default 1)
    #[arg(long, value_name = "R")]
    pub restarts: Option<usize>,
    /// Cap on passes over the data (default 100)
    #[arg(long, value_name = "N")]
    pub epochs: Option<usize>,
    /// Stop when an epoch lowers the error by at most this share (default 1e-3)
    #[arg(long, value_name = "SHARE")]
    pub tolerance: Option<f64>,
}

impl KFlatsOptions {
    pub(crate) fn settings(&mut self, seed: u64) -> KFlats {
        let start = match self.start {
            FlatStart::Seeded => kflats::Start::Seeded,
            FlatStart::Kmeans => kflats::Start::KMeans,
            FlatStart::Random => kflats::Start::Random,
        };
        KFlats::new(self.k)
            .set_some(self.dim, KFlats::dim)
            .through_origin(self.through_origin)
            .start(start)
            .sample(*self.sample.get_or_insert(KFlats::DEFAULT_SAMPLE))
            .restarts(*self.restarts.get_or_insert(1))
            .epochs(*self.epochs.get_or_insert(KFlats::DEFAULT_EPOCHS))
            .tolerance(*self.tolerance.get_or_insert(KFlats::DEFAULT_TOLERANCE))
            .seed(seed)
    }
}

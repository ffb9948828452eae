//! K-RBMs: `k` restricted Boltzmann machines share the rows, and each row belongs to the machine
//! that reconstructs it best (Chandra, Kumar and Jawahar, "Learning Multiple Non-Linear Sub-Spaces
//! using K-RBMs").
//!
//! Training alternates that assignment with CD-1 on each machine's rows. By default the machines
//! start from k q-flats, which start from a label-free search over partitions.
//!
//! ```
//! use krbm::{KRbm, ndarray::Array2};
//!
//! // Two lines that cross at the origin, which no k-means can tell apart.
//! let x = Array2::from_shape_fn((60, 3), |(row, column)| {
//!     if column == row % 2 { row as f32 - 29.5 } else { 0.0 }
//! });
//! let model = KRbm::new(2).dim(1).fit(&x)?;
//! let labels = model.predict(&x)?;
//! assert!((0..60).all(|row| (labels[row] == labels[0]) == (row % 2 == 0)));
//! assert_eq!(model.transform(&x)?.dim(), (60, 1));
//! # Ok::<(), krbm::Error>(())
//! ```

mod classifier;
mod model;
mod settings;
mod soft;
mod start;
mod stored;
mod train;
mod two_level;

pub use classifier::{KRbmClassifier, KRbmClassifierModel};
pub use model::KRbmModel;
pub use rbm_core::{Batch, Learning, Start, Visible};
pub use settings::{KRbm, Stop};
pub use soft::Annealing;
pub use two_level::{TwoLevel, TwoLevelModel};

training::reexport_shared_types!();

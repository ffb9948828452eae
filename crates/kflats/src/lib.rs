//! k q-flats: covers rows with `k` affine subspaces of dimension `q`.
//!
//! It minimises `Σᵢ minⱼ ‖(I − UⱼᵀUⱼ)(xᵢ − μⱼ)‖²`, with orthonormal `Uⱼ` (q × d), by alternating
//! assignment and each cluster's PCA; `q = 0` is k-means. The result hangs on the start, so several
//! partitions of a sample compete for it, and are judged without labels. They also settle `q` if it
//! is not given.
//!
//! ```
//! use kflats::{KFlats, ndarray::Array2};
//!
//! // Two lines that cross at the origin, which no k-means can tell apart.
//! let x = Array2::from_shape_fn((60, 3), |(row, column)| {
//!     if column == row % 2 { row as f32 - 29.5 } else { 0.0 }
//! });
//! let labels = KFlats::new(2).dim(1).fit(&x)?.predict(&x)?;
//! assert!((0..60).all(|row| (labels[row] == labels[0]) == (row % 2 == 0)));
//! # Ok::<(), kflats::Error>(())
//! ```

mod classifier;
mod fit;
mod flat;
mod model;
mod refine;
mod seeding;
mod stored;

pub use classifier::{KFlatsClassifier, KFlatsClassifierModel};
pub use fit::{KFlats, Start};
pub use model::{Factors, KFlatsModel};

training::reexport_shared_types!();

/// The pieces that other subspace methods start from. Not a stable interface.
#[doc(hidden)]
pub mod parts {
    pub use crate::flat::Flat;
    pub use crate::refine::fresh_flats;
}

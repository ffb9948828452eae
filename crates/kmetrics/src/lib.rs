//! Discriminative k-metrics (Szlam and Sapiro): each class has `k` matrices `B` of `q` rows, and a
//! row `x` goes to the class with the largest `z = ‖Bx‖²`.
//!
//! Training starts from each class's k q-flats, and lowers by stochastic gradient descent
//!
//! ```text
//! Σ over rows of the class   2 · (μ₁ − max z)₊²
//! Σ over other rows, all B   (z − μ₂)₊²
//! ```
//!
//! The margins `μ` mean something only on rows of unit length, so rows are first centred, given a
//! constant coordinate, which keeps their sign and length apart, and scaled to length 1.
//!
//! ```
//! use kmetrics::{KMetrics, ndarray::Array2};
//!
//! // Two rings, one inside the other.
//! let labels: Vec<usize> = (0..200).map(|row| row % 2).collect();
//! let x = Array2::from_shape_fn((200, 2), |(row, column)| {
//!     (1 + labels[row]) as f32 * (row as f32 + 1.57 * column as f32).sin()
//! });
//! let model = KMetrics::new().fit(&x, &labels)?;
//! assert_eq!(model.predict(&x)?, labels);
//! # Ok::<(), kmetrics::Error>(())
//! ```

mod defaults;
mod descent;
mod job;
mod lift;
mod model;
mod settings;
mod spread;
mod start;
mod stored;
mod train;

pub use classify::Join;
pub use model::KMetricsModel;
pub use settings::{Chosen, KMetrics};

training::reexport_shared_types!();

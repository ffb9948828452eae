//! Graphs that link each row to its nearest others, and their spectral partitions.
//!
//! An exact graph costs the square of the rows, so it is meant for a sample of a few thousand.
//!
//! ```
//! use spectral::{Affinity, Context, Neighbours, ndarray::Array2};
//!
//! // Points on both sides of the origin, on two lines through it.
//! let x = Array2::from_shape_fn((40, 2), |(row, column)| {
//!     let position = row as f32 - 19.5;
//!     if column == row % 2 { position } else { 0.01 * position.cos() }
//! });
//! let context = Context::new();
//! let graph = Neighbours::find(x.view(), Affinity::Cosine, 8, &context)?.graph(8);
//! let labels = graph.partition(2, 0, &context)?.labels;
//! assert!((0..40).all(|row| (labels[row] == labels[0]) == (row % 2 == 0)));
//! # Ok::<(), spectral::Error>(())
//! ```

mod embedding;
mod forest;
mod graph;
mod neighbours;
mod walk;

pub use graph::{Graph, Partition};
pub use neighbours::{Affinity, Neighbours};

training::reexport_shared_types!();

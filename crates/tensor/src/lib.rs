#![doc = include_str!("../README.md")]

mod aligned;
mod backend;
mod contiguous;
mod error;
mod faer_backend;
pub mod gathered;
mod lane;
pub mod lane_matrix;
mod matrix;
mod narrow;
#[cfg(feature = "blas")]
mod openblas;
pub mod order;
mod padded;
mod pages;
mod projector;
mod quantised;
mod ranking;
mod sparse;
mod strip;
mod tensor;
pub mod vector;

pub use aligned::{CACHE_LINE, aligned};
pub use backend::{Backend, Eigen, Real};
pub use contiguous::Contiguous;
pub use error::Error;
pub use lane::{LANES, Lane, lane_by_lane, with_widest_simd};
pub use matrix::{ByRow, Matrix, matrix, side_by_side, stacked, to_f32};
pub use padded::PaddedRows;
pub use pages::zeros;
pub use projector::Projector;
pub use quantised::QuantisedProjector;
pub use ranking::{Ranking, find_at_most};
pub use sparse::SparseRows;
pub use strip::{load_strip, load_strips};
pub use tensor::Tensor;

#![doc = include_str!("../README.md")]

mod backend;
mod block;
mod error;
mod faer_backend;
mod lane;
pub mod lane_matrix;
#[cfg(feature = "blas")]
mod openblas;
mod projector;
mod ranking;
mod sparse;
mod strip;
pub mod vector;

pub use backend::{Backend, Eigen, Real, Svd};
pub use block::Block;
pub use error::Error;
pub use lane::{LANES, Lane, vectorize};
pub use projector::Projector;
pub use ranking::Ranking;
pub use sparse::SparseRows;
pub use strip::load_strip;

//! The arithmetic under ksub: dense and sparse rows, products and decompositions on a backend
//! chosen at run time, and SIMD kernels. No other crate names a backend.
//!
//! **This crate is internal.** Only what the method crates re-export from it is stable.
//!
//! ```
//! use ndarray::array;
//! use tensor::Backend;
//!
//! let a = array![[1.0_f32, 2.0], [3.0, 4.0]];
//! let gram = Backend::Auto.product(a.t(), a.view());
//! assert_eq!(gram, array![[10.0, 14.0], [14.0, 20.0]]);
//! ```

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

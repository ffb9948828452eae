//! Arithmetic.
mod block;
mod error;
mod sparse;
pub use block::Block;
pub use error::Error;
pub use sparse::SparseRows;

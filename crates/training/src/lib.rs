//! Ground.
mod error;
mod random;
mod rows;
pub use error::{Error, Result};
pub use random::{Random, substream};
pub use rows::Rows;
pub use tensor::{Block, SparseRows};

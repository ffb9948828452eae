//! Consecutive rows of a data set, dense or sparse.

use ndarray::{CowArray, Ix2};

use crate::SparseRows;

/// A few consecutive rows, borrowed from memory or just read.
#[derive(Clone, Debug)]
pub enum Block<'a> {
    /// Every value is stored.
    Dense(CowArray<'a, f32, Ix2>),
    /// Only non-zero values are stored.
    Sparse(SparseRows),
}

impl<'a> Block<'a> {
    /// Rows and columns.
    pub fn dim(&self) -> (usize, usize) {
        match self {
            Self::Dense(dense) => dense.dim(),
            Self::Sparse(sparse) => (sparse.nrows(), sparse.ncols()),
        }
    }

    /// The rows as one contiguous row-major matrix, copied only if they are not one already.
    pub fn into_dense(self) -> CowArray<'a, f32, Ix2> {
        match self {
            Self::Dense(dense) if dense.is_standard_layout() => dense,
            Self::Dense(dense) => dense.as_standard_layout().into_owned().into(),
            Self::Sparse(sparse) => sparse.to_dense().into(),
        }
    }

    /// The rows without their zeros.
    pub fn into_sparse(self) -> SparseRows {
        match self {
            Self::Dense(dense) => SparseRows::from_dense(dense.view()),
            Self::Sparse(sparse) => sparse,
        }
    }
}

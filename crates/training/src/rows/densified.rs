//! Rows in the form that is quicker to compute with.

use std::ops::Range;

use tensor::Tensor;

use crate::{Result, Rows, TILE_ROWS};

/// Sparse rows stay so if they have more columns than this, and fewer values than this share of them.
const WIDE: (usize, f64) = (256, 0.1);

/// Rows whose blocks are all sparse, or else all dense and contiguous.
#[derive(Clone, Copy)]
pub struct Densified<'a> {
    x: &'a dyn Rows,
    is_sparse: bool,
}

impl<'a> Densified<'a> {
    /// `x`, with its zeros written out unless its first rows are wide and nearly empty.
    pub fn unless_wide(x: &'a dyn Rows) -> Result<Self> {
        let (rows, columns) = (x.row_count().min(TILE_ROWS), x.column_count());
        let is_sparse = x.is_sparse()
            && columns > WIDE.0
            && (x.block(0..rows)?.into_sparse().values().len() as f64)
                < WIDE.1 * (rows * columns) as f64;
        Ok(Self { x, is_sparse })
    }

    /// `x`, with its zeros written out.
    pub fn always(x: &'a dyn Rows) -> Self {
        Self { x, is_sparse: false }
    }
}

impl Rows for Densified<'_> {
    fn row_count(&self) -> usize {
        self.x.row_count()
    }

    fn column_count(&self) -> usize {
        self.x.column_count()
    }

    fn block(&self, range: Range<usize>) -> Result<Tensor<'_>> {
        let block = self.x.block(range)?;
        Ok(if self.is_sparse {
            Tensor::Sparse(block.into_sparse())
        } else {
            Tensor::Dense(block.into_dense())
        })
    }

    fn is_sparse(&self) -> bool {
        self.is_sparse
    }

    fn read_ahead(&self, range: Range<usize>) {
        self.x.read_ahead(range);
    }
}

//! The columns in which rows are compared with the training rows, and which half of those they meet.

use std::ops::Range;

use ndarray::Array2;
use training::{Contiguous, Result, Rows, Tensor, substream};

/// Wider rows are summed into so many columns, with random signs. Squared distances move by about 3%.
pub const MOST_COLUMNS: usize = 2048;

/// Dense rows of at most [`MOST_COLUMNS`].
pub struct Sketch<'a>(pub &'a dyn Rows);

impl Rows for Sketch<'_> {
    fn row_count(&self) -> usize {
        self.0.row_count()
    }

    fn column_count(&self) -> usize {
        self.0.column_count().min(MOST_COLUMNS)
    }

    fn block(&self, range: Range<usize>) -> Result<Tensor<'_>> {
        let block = self.0.block(range)?;
        if self.0.column_count() <= MOST_COLUMNS {
            return Ok(Tensor::Dense(block.into_dense()));
        }
        let mut sums = Array2::zeros((block.dim().0, MOST_COLUMNS));
        for_each_value(block, |row, column, value| {
            let bits = substream(0, column as u64);
            sums[(row, (bits >> 1) as usize % MOST_COLUMNS)] += if bits & 1 == 0 { value } else { -value };
        });
        Ok(Tensor::Dense(sums.into()))
    }
}

/// For each row, a coin that its values toss. It falls alike whether they are dense or sparse.
pub fn halves(block: Tensor) -> Vec<usize> {
    let mut sums = vec![0_u64; block.dim().0];
    for_each_value(block, |row, column, value| {
        sums[row] = sums[row].wrapping_add(u64::from(value.to_bits()).wrapping_mul(2 * column as u64 + 1));
    });
    sums.into_iter().map(|sum| (substream(0, sum) >> 63) as usize).collect()
}

/// Visits the values that are not 0.
fn for_each_value(block: Tensor, mut visit: impl FnMut(usize, usize, f32)) {
    let (rows, columns) = block.dim();
    match block {
        Tensor::Sparse(sparse) => {
            for row in 0..rows {
                sparse.entries(row).filter(|entry| entry.1 != 0.0).for_each(|(column, value)| visit(row, column as usize, value));
            }
        }
        dense => {
            for (row, values) in dense.into_dense().contiguous().chunks(columns).enumerate() {
                values.iter().enumerate().filter(|entry| *entry.1 != 0.0).for_each(|(column, &value)| visit(row, column, value));
            }
        }
    }
}

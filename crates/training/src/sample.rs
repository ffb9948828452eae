//! Chosen rows, copied into memory.

use ndarray::Array2;
use rayon::prelude::*;

use crate::{Random, Result, Rows, TILE_ROWS};

/// The rows of `x` that `indices` names, in that order.
pub fn gather(x: &dyn Rows, indices: &[usize]) -> Result<Array2<f32>> {
    let columns = x.column_count();
    let mut chosen = Array2::zeros((indices.len(), columns));
    let values = chosen.as_slice_mut().unwrap_or_default();
    values.par_chunks_mut(columns.max(1)).zip(indices).with_min_len(TILE_ROWS).try_for_each(
        |(target, &row)| {
            let block = x.block(row..row + 1)?.into_dense();
            target.copy_from_slice(block.as_slice().unwrap_or_default());
            Result::<()>::Ok(())
        },
    )?;
    Ok(chosen)
}

/// `count` rows drawn without replacement, or all if there are no more, in the data's order.
pub fn sample(x: &dyn Rows, count: usize, seed: u64) -> Result<Array2<f32>> {
    gather(x, &Random::new(seed).subset(x.row_count(), count))
}

//! Chosen rows, copied into memory.

use ndarray::Array2;

use crate::{Pass, Random, Result, Rows, Subset};

/// Past so many columns, a dense sample of a few hundred rows outweighs most sparse data.
pub const VERY_WIDE: usize = 8192;

/// The rows of `x` that `indices` names, in that order.
pub fn gather(x: &dyn Rows, indices: &[usize]) -> Result<Array2<f32>> {
    Pass::over(&Subset::new(x, indices)).collect()
}

/// `count` rows drawn without replacement, or all if there are no more, in the data's order.
pub fn sample(x: &dyn Rows, count: usize, seed: u64) -> Result<Array2<f32>> {
    gather(x, &Random::new(seed).subset(x.row_count(), count))
}

/// The same, except that very wide sparse rows stay sparse.
pub fn lean_sample(x: &dyn Rows, count: usize, seed: u64) -> Result<Box<dyn Rows>> {
    let rows = Random::new(seed).subset(x.row_count(), count);
    Ok(match x.is_sparse() && x.column_count() > VERY_WIDE {
        true => Box::new(Subset::new(x, &rows).block(0..rows.len())?.into_sparse()),
        false => Box::new(gather(x, &rows)?),
    })
}

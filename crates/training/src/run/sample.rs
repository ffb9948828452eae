//! Chosen rows, copied into memory.

use ndarray::Array2;

use crate::{Pass, Random, Result, Rows, Subset};

/// The rows of `x` that `indices` names, in that order.
pub fn gather(x: &dyn Rows, indices: &[usize]) -> Result<Array2<f32>> {
    Pass::over(&Subset::new(x, indices)).collect()
}

/// `count` rows drawn without replacement, or all if there are no more, in the data's order.
pub fn sample(x: &dyn Rows, count: usize, seed: u64) -> Result<Array2<f32>> {
    gather(x, &Random::new(seed).subset(x.row_count(), count))
}

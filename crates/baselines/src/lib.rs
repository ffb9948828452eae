#![doc = include_str!("../README.md")]

mod lasso;
mod projected;
mod ransac;
mod ssc;

pub use projected::{Projected, Projection};
pub use ransac::Ransac;
pub use ssc::Ssc;

training::reexport_shared_types!();

/// All rows in memory, once `k` and the values are known to be sound.
fn checked_rows(x: &dyn Rows, k: usize, context: &Context) -> Result<ndarray::Array2<f32>, Error> {
    training::check::cluster_count(x, k)?;
    let rows = training::Pass::over(x).within(context).collect()?;
    training::check::finite(&Tensor::Dense(rows.view().into()), 0)?;
    Ok(rows)
}

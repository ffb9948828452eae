//! The methods that K-RBMs are compared with. Each gives the clusters of the rows that it is shown,
//! and no model for others. The feature `tsne` adds k-means after t-SNE.
//!
//! ```
//! use baselines::{Ssc, ndarray::Array2};
//!
//! // Two planes through the origin of four columns.
//! let x = Array2::from_shape_fn((60, 4), |(row, column)| {
//!     if column / 2 == row % 2 { (row as f32 + 1.57 * column as f32).sin() } else { 0.0 }
//! });
//! let labels = Ssc::new(2).cluster(&x)?;
//! assert!((0..60).all(|row| (labels[row] == labels[0]) == (row % 2 == 0)));
//! # Ok::<(), baselines::Error>(())
//! ```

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
    training::check::finite(&Block::Dense(rows.view().into()), 0)?;
    Ok(rows)
}

//! Transforms of rows that are fitted once and applied again: centring, scaling, unit rows, PCA,
//! ZCA and idf.
//!
//! ```
//! use preprocess::{Step, Transform, ndarray::array};
//!
//! let x = array![[1.0, 10.0], [3.0, 50.0]];
//! let transform = Transform::fit(&[Step::Standardize], &x)?;
//! assert_eq!(transform.apply(&array![[2.0, 70.0]])?, array![[0.0, 2.0]]);
//! # Ok::<(), preprocess::Error>(())
//! ```

mod pca;
mod stage;
mod step;
mod stored;
mod transform;

#[doc(hidden)]
pub use stage::Stage;
pub use step::Step;
pub use transform::{Transform, Transformed};

training::reexport_shared_types!();

//! Pixels in, local descriptors out: dense SIFT and contrast-normalised patches.
//!
//! An image is a height × width matrix of grey levels.
//!
//! ```
//! use vision_features::{DenseSift, ndarray::Array2};
//!
//! let stripes = Array2::from_shape_fn((40, 64), |(_, x)| if x % 8 < 4 { 30 } else { 220 });
//! let descriptors = DenseSift::new(&[3], 6)?.describe(stripes.view());
//! assert_eq!(descriptors.values.dim(), (6 * 10, 128));
//! # Ok::<(), vision_features::Error>(())
//! ```

mod descriptors;
mod images;
mod patches;
mod sift;
mod smooth;

pub use descriptors::Descriptors;
pub use images::{Images, Subset};
pub use ndarray;
pub use patches::DensePatches;
pub use sift::DenseSift;
#[doc(hidden)]
pub use smooth::smooth;
pub use training::Error;

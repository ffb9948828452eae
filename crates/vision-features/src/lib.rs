#![doc = include_str!("../README.md")]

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

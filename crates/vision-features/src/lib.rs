#![doc = include_str!("../README.md")]

mod colour;
mod descriptors;
mod images;
mod patches;
mod sift;
mod smooth;
mod statistics;

#[doc(hidden)]
pub use colour::{grey_levels, have_colour};
pub use descriptors::Descriptors;
#[doc(hidden)]
pub use descriptors::Sink;
pub use images::{Images, Subset};
pub use ndarray;
pub use patches::DensePatches;
pub use sift::DenseSift;
#[doc(hidden)]
pub use smooth::smooth;
pub use statistics::DenseColour;
pub use training::Error;

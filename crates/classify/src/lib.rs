#![doc = include_str!("../README.md")]

#[doc(hidden)]
pub mod by_class;
#[doc(hidden)]
pub mod calibration;
mod chi_squared;
#[doc(hidden)]
pub mod preparation;
mod search;
mod stored;
mod svm;
mod vote;

pub use by_class::ByClass;
pub use calibration::ClassWeight;
pub use chi_squared::ChiSquaredMap;
pub use search::{Winner, search};
#[doc(hidden)]
pub use svm::Truth;
pub use svm::{LinearSvm, LinearSvmModel, Solver};
pub use training::View;
pub use vote::Join;

training::reexport_shared_types!();

#![doc = include_str!("../README.md")]

mod contrast;
mod groups;
mod markers;
mod sample;
mod traits;
mod words;

pub use groups::{Group, by_columns, by_words};
pub use markers::{Marker, markers};
pub use sample::Partition;
pub use traits::Traits;

training::reexport_shared_types!();

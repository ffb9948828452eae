#![doc = include_str!("../README.md")]

mod check;
mod columns;
mod labels;
mod median;
mod naming;
mod sample;
mod scan;
mod wild;

pub use check::{Check, Report};
pub use median::medians;
pub use wild::Fences;

training::reexport_shared_types!();

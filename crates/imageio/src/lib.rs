#![doc = include_str!("../README.md")]

mod allowance;
mod decode;
mod error;
mod folder;
mod jpeg;
mod list;
mod open;
mod set;
mod voc;
mod write;

pub use allowance::Allowance;
pub use decode::{MOST_PIXELS, Picture, read_grey};
pub use error::{Error, Result};
pub use set::{ImageSet, Truth};
pub use write::{encode_png, write_grey_png, write_path_labels};

#![doc = include_str!("../README.md")]

mod allowance;
mod decode;
mod error;
mod folder;
mod jpeg;
mod levels;
mod list;
mod open;
mod picture;
mod set;
mod tiff;
mod voc;
mod write;

pub use allowance::Allowance;
#[doc(hidden)]
pub use decode::read_mask;
pub use decode::{MOST_PIXELS, read_colour, read_grey};
pub use error::{Error, Result};
pub use picture::Picture;
pub use set::{ImageSet, Truth};
pub use write::{encode_png, write_grey_png, write_path_labels};

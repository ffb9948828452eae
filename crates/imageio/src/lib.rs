//! Image files in and out, and the ways to name a set of them: a folder of classes, a plain folder,
//! a `path,label` list, or the PASCAL VOC layout.
//!
//! ```
//! use imageio::{ImageSet, read_grey, write_grey_png};
//!
//! let folder = tempfile::tempdir()?;
//! std::fs::create_dir(folder.path().join("fog"))?;
//! write_grey_png(&folder.path().join("fog/1.png"), ndarray::Array2::from_elem((60, 80), 200).view())?;
//!
//! let set = ImageSet::open(folder.path())?;
//! assert_eq!(set.truth.classes(), ["fog"]);
//! assert_eq!(read_grey(&set.paths[0], 40)?.pixels.dim(), (30, 40));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod decode;
mod error;
mod folder;
mod jpeg;
mod list;
mod set;
mod voc;
mod write;

pub use decode::{MOST_PIXELS, Picture, read_grey};
pub use error::{Error, Result};
pub use set::{ImageSet, Truth};
pub use write::{encode_png, write_grey_png, write_path_labels};

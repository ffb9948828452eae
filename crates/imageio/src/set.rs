//! A named set of images, with whatever is known of their classes.

use std::path::PathBuf;

use ndarray::Array2;

/// The files of a set. None has been decoded.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ImageSet {
    /// In a list's own order; for a folder, sorted by name.
    pub paths: Vec<PathBuf>,
    /// Their classes.
    pub truth: Truth,
}

/// What a set says of its images' classes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Truth {
    /// Nothing.
    Unknown,
    /// At most one class for each image.
    Classes {
        /// The classes, sorted as [`Labels`] sorts them.
        names: Vec<String>,
        /// Each image's index into `names`.
        ids: Vec<Option<usize>>,
    },
    /// Any number of classes for each image.
    Flags {
        /// The classes, sorted.
        names: Vec<String>,
        /// Images × classes: 1 for present, −1 for absent, 0 for difficult.
        flags: Array2<i8>,
    },
}

impl Truth {
    /// The names of the classes.
    pub fn classes(&self) -> &[String] {
        match self {
            Self::Unknown => &[],
            Self::Classes { names, .. } | Self::Flags { names, .. } => names,
        }
    }
}

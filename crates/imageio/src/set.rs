//! A named set of images, with whatever is known of their classes.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use dataio::Labels;
use ndarray::Array2;

use crate::{Error, Result, decode, folder, list, voc};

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

impl ImageSet {
    /// Lists a folder with a subfolder for each class, a plain folder, a `path,label` list, one
    /// image, or a PASCAL VOC folder named as `DIR:trainval` or `DIR:test`. Fails if it is empty.
    ///
    /// Links are followed. Hidden files and folders, `__MACOSX` and `Thumbs.db` are passed over.
    pub fn open(name: &Path) -> Result<Self> {
        let set = if voc::is_root(name) {
            let problem = "it is a PASCAL VOC folder; add :trainval or :test to its name";
            return Err(Error::new(name, problem));
        } else if name.is_dir() {
            Self::labelled(name, folder::entries(name)?)?
        } else if is_image(name) {
            Self { paths: vec![name.to_owned()], truth: Truth::Unknown }
        } else if name.exists() {
            Self::labelled(name, list::entries(name)?)?
        } else {
            match name.to_str().and_then(|text| text.rsplit_once(':')) {
                Some((root, split)) if Path::new(root).is_dir() => voc::open(root.as_ref(), split)?,
                _ => return Err(Error::new(name, "no such file or folder; check the path")),
            }
        };
        if set.paths.is_empty() { Err(Error::new(name, "it holds no images")) } else { Ok(set) }
    }

    fn labelled(name: &Path, entries: Vec<(PathBuf, Option<String>)>) -> Result<Self> {
        let (paths, labels): (_, Vec<_>) = entries.into_iter().unzip();
        if labels.iter().all(Option::is_none) {
            return Ok(Self { paths, truth: Truth::Unknown });
        }
        let known = Labels::from_texts(labels.iter().flatten());
        let known = known.map_err(|error| Error::new(name, error))?;
        let mut ids = known.ids().iter().copied();
        let ids = labels.iter().map(|label| label.as_ref().and_then(|_| ids.next())).collect();
        Ok(Self { paths, truth: Truth::Classes { names: known.names().to_vec(), ids } })
    }
}

/// Whether a file is named as an image, or starts as one.
pub fn is_image(path: &Path) -> bool {
    // Some formats start with two letters, as a list of paths might.
    let is_text = path.extension().is_some_and(|end| end == "csv" || end == "txt");
    let announces = |file| decode::sniff(&mut BufReader::new(file)).is_ok_and(|f| f.is_some());
    path.is_file()
        && (image::ImageFormat::from_path(path).is_ok()
            || (!is_text && File::open(path).is_ok_and(announces)))
}

//! Tells the kinds of image set apart.

use std::path::{Path, PathBuf};

use dataio::Labels;

use crate::decode::is_image;
use crate::error::{Error, Result};
use crate::set::{ImageSet, Truth};
use crate::{folder, list, voc};

impl ImageSet {
    /// Lists a folder with a subfolder for each class, a plain folder, a `path,label` list, one
    /// image, or a PASCAL VOC folder named as `DIR:trainval` or `DIR:test`. Fails if it is empty.
    ///
    /// Links are followed. Hidden files and folders, `__MACOSX` and `Thumbs.db` are passed over.
    pub fn open(name: &Path) -> Result<Self> {
        let _span = tracing::info_span!("list_images", name = %name.display()).entered();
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

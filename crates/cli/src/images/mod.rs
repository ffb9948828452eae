//! The commands, where the model is one of images.

mod apply;
mod train;

use std::path::{Path, PathBuf};

use clap::Args;
use dataio::Source;
use imageio::ImageSet;
use pipeline::images::{ImageFiles, ImageModel, Sides};
use serde_json::json;

pub use self::apply::Job;
pub use self::train::{TrainBow, TrainPixels};
use crate::failure::{Failure, Outcome};
use crate::runtime::Runtime;
use crate::summary::Summary;

/// What becomes of a file that cannot be used.
#[derive(Args, Clone, Copy)]
#[command(next_help_heading = "Reading images", about = None, long_about = None)]
pub struct Skipping {
    /// Fail on an image that cannot be used, rather than skipping it
    #[arg(long)]
    strict: bool,
}

impl Skipping {
    fn files<'a>(
        self,
        set: &'a ImageSet,
        sides: Sides,
        runtime: &Runtime,
    ) -> Outcome<ImageFiles<'a>> {
        Ok(ImageFiles::new(&set.paths, sides, self.strict, &runtime.context)?)
    }
}

/// Lists the images that `source` names; a VOC split arrives as its `:NAME`.
fn open(source: &Source) -> Outcome<ImageSet> {
    let mut name = source.path().as_os_str().to_owned();
    name.extend(
        source.name().into_iter().flat_map(|split| [":".as_ref(), std::ffi::OsStr::new(split)]),
    );
    ImageSet::open(name.as_ref()).map_err(|error| Failure::usage(error.to_string()))
}

/// The files that are read for a set, and so must not be written.
fn inputs<'a>(source: &'a Source, set: &'a ImageSet) -> impl Iterator<Item = &'a Path> + Clone {
    set.paths.iter().map(PathBuf::as_path).chain([source.path()])
}

/// Names each skipped file, and returns how many there are.
fn name_skipped(files: &ImageFiles) -> usize {
    let skipped = files.skipped();
    skipped.iter().for_each(|error| tracing::warn!("skipped {error}"));
    skipped.len()
}

fn summary(model: &ImageModel) -> Summary {
    let columns = match model {
        ImageModel::Bow(classifier) => Some(classifier.columns()),
        ImageModel::Pixels(_) => None,
    };
    Summary::default()
        .with(json!({ "method": model.method(), "settings": model.settings(), "columns": columns }))
}

/// What `ksub inspect` shows.
pub fn describe(model: &ImageModel) -> Summary {
    let labels = match model {
        ImageModel::Bow(classifier) => Some(classifier.label_names()),
        ImageModel::Pixels(_) => None,
    };
    summary(model).with(json!({ "kind": "model", "labels": labels }))
}

//! Sets of images, and what is said of them.

use std::path::{Path, PathBuf};

use clap::Args;
use dataio::Source;
use imageio::ImageSet;
use pipeline::Pipeline;
use pipeline::images::{FrontEnd, ImageFiles, Sides};
use serde_json::json;

use crate::failure::{Failure, Outcome};
use crate::outputs::warn;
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
    /// Refuses the flag for a model of rows.
    pub fn refuse_for_rows(self) -> Outcome {
        let problem =
            "--strict is for images; a row that cannot be used is always an error, so leave it out";
        if self.strict { Err(Failure::usage(problem)) } else { Ok(()) }
    }

    pub fn files<'a>(
        self,
        set: &'a ImageSet,
        sides: Sides,
        runtime: &Runtime,
    ) -> Outcome<ImageFiles<'a>> {
        Ok(ImageFiles::new(&set.paths, sides, self.strict, &runtime.context)?)
    }
}

/// Lists the images that `source` names; a VOC split arrives as its `:NAME`.
pub fn open(source: &Source) -> Outcome<ImageSet> {
    let mut name = source.path().as_os_str().to_owned();
    name.extend(
        source.name().into_iter().flat_map(|split| [":".as_ref(), std::ffi::OsStr::new(split)]),
    );
    ImageSet::open(name.as_ref()).map_err(|error| Failure::usage(error.to_string()))
}

/// The files that are read for a set, and so must not be written.
pub fn inputs<'a>(source: &'a Source, set: &'a ImageSet) -> impl Iterator<Item = &'a Path> + Clone {
    set.paths.iter().map(PathBuf::as_path).chain([source.path()])
}

/// Names each skipped file, and returns how many there are.
pub fn name_skipped(files: &ImageFiles) -> usize {
    let skipped = files.skipped();
    skipped.iter().for_each(|error| warn(format!("skipped {error}")));
    skipped.len()
}

fn is_classifier(pipeline: &Pipeline) -> bool {
    matches!(pipeline.front_end(), Some(FrontEnd::Bow(_)))
}

pub fn summary(pipeline: &Pipeline) -> Summary {
    let columns = is_classifier(pipeline).then(|| pipeline.model().columns());
    Summary::of_model(pipeline).with(json!({ "columns": columns }))
}

/// What `ksub inspect` shows.
pub fn describe(pipeline: &Pipeline) -> Summary {
    let labels = is_classifier(pipeline).then(|| pipeline.label_names());
    summary(pipeline).with(json!({ "kind": "model", "labels": labels }))
}

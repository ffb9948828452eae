//! Sets of images, and what is said of them.

use std::path::{Path, PathBuf};

use clap::Args;
use dataio::{RowIds, Source};
use imageio::{ImageSet, Truth};
use pipeline::Pipeline;
use pipeline::images::{FrontEnd, ImageFiles, Intake};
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
        intake: Intake,
        runtime: &Runtime,
    ) -> Outcome<ImageFiles<'a>> {
        Ok(ImageFiles::new(&set.paths, intake, self.strict, &runtime.context)?)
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

/// Whether it labels whole images.
fn gives_labels(pipeline: &Pipeline) -> bool {
    !matches!(pipeline.front_end(), Some(FrontEnd::Pixels(_)))
}

pub fn summary(pipeline: &Pipeline) -> Summary {
    let columns = gives_labels(pipeline).then(|| pipeline.model().columns());
    Summary::of_model(pipeline).with(json!({ "columns": columns }))
}

/// What `ksub inspect` shows.
pub fn describe(pipeline: &Pipeline) -> Summary {
    let labels = gives_labels(pipeline).then(|| pipeline.label_names());
    let training = matches!(pipeline.front_end(), Some(FrontEnd::Clusters(_)))
        .then(|| pipeline.training_summary());
    summary(pipeline)
        .with(json!({ "kind": "model", "labels": labels }))
        .with(training.unwrap_or_default())
}

/// The classes of `labels` if it is given, and otherwise those of the `set` that `images` names.
pub fn truth_of(images: &Source, labels: Option<&Source>, set: &ImageSet) -> Outcome<Truth> {
    if let Some(source) = labels {
        return given_truth(source, set);
    }
    set.check_classes(images.path()).map_err(|error| Failure::usage(error.to_string()))?;
    Ok(set.truth.clone())
}

/// The same for clusters, which need no classes: splits are passed over, not refused.
pub fn truth_if_any(images: &Source, labels: Option<&Source>, set: &ImageSet) -> Outcome<Truth> {
    truth_of(images, labels, set).or_else(|error| labels.map_or(Ok(Truth::Unknown), |_| Err(error)))
}

fn given_truth(source: &Source, set: &ImageSet) -> Outcome<Truth> {
    // A file of labels may name the images by their whole paths, or by any last parts of them.
    let by_ends = |parts: usize| {
        let end = |path: &PathBuf| -> PathBuf {
            path.iter().skip(path.iter().count().saturating_sub(parts)).collect()
        };
        let ends = set.paths.iter().map(|path| end(path).to_string_lossy().into_owned());
        dataio::read_labels_by_id(source, &RowIds::new("path", ends))
    };
    let depth =
        set.paths.iter().map(|path| path.iter().count()).max().filter(|_| !source.is_stdin());
    let shorter = || (1..depth.unwrap_or(0)).rev().find_map(|parts| by_ends(parts).ok());
    let labels = by_ends(usize::MAX).or_else(|error| shorter().ok_or(error))?;
    let ids = labels.ids().iter().copied().map(Some).collect();
    Ok(Truth::Classes { names: labels.names().to_vec(), ids })
}

//! From folders, lists and arrays of images to data.

use std::path::{Path, PathBuf};
use std::time::Instant;

use dataio::{Labels, RowIds, Schema, Source};
use imageio::Truth;
use ndarray::ArrayView3;
use training::Context;

use super::set::ImageSet;
use crate::data::input::Input;
use crate::data::labels::with_gaps;
use crate::data::samples::{Data, Origin, Samples};
use crate::error::{Result, refuse};
use crate::methods::method;
use crate::ranks::check_ranks_agree;

impl<'a> Data<'a> {
    /// Image files. One that cannot be used is an error.
    pub fn of_image_files(paths: Vec<PathBuf>) -> Self {
        Self::of_images(ImageSet::new(paths, true))
    }

    /// Images of height × width × channels: one of grey, or red, green and blue. One that cannot be
    /// used is an error.
    pub fn of_image_arrays(arrays: Vec<ArrayView3<'a, u8>>) -> Self {
        let names = (0..arrays.len()).map(|index| format!("image {index}").into()).collect();
        Self::of_images(ImageSet { arrays: Some(arrays), ..ImageSet::new(names, true) })
    }

    /// The images of a folder or a `path,label` list, with their classes.
    pub fn list_images(source: &Path) -> Result<Self> {
        list(&Source::parse(source.as_os_str()), false)
    }

    /// The files of its images.
    pub fn image_paths(&self) -> &[PathBuf] {
        self.images().map_or(&[], |images| &images.paths)
    }

    /// Fails if its images lie in folders that are splits, such as `train` and `test`, and not classes.
    pub fn check_image_classes(&self) -> Result<()> {
        let cause = self.images()?.not_classes.clone().filter(|_| self.labels.is_none());
        cause.map_or(Ok(()), |cause| Err(cause.into()))
    }

    fn of_images(images: ImageSet<'a>) -> Self {
        let ids = RowIds::new("path", images.paths.iter().map(|path| path.to_string_lossy()));
        Self::new(Schema::default(), Samples::Images(images)).with_ids(ids)
    }
}

/// Whether `input` names images, for a method that takes both them and rows.
pub fn names_images(input: &Input) -> bool {
    input.shards.first().is_some_and(|source| {
        let may_be_list = source.name().is_none() && input.options.is_none();
        (may_be_list || source.path().is_dir()) && imageio::ImageSet::is_named_by(source.path())
    })
}

pub fn read_images(
    input: &Input,
    samples: method::Samples,
    context: &Context,
) -> Result<Data<'static>> {
    let ([source], [] | [_]) = (&input.shards[..], &input.labels[..]) else {
        refuse!("images are named by one folder or list; put several into a `path,label` list");
    };
    if input.texts.is_some() {
        refuse!("--describe-by is for files of rows, not for images; leave it out");
    }
    let mut data = list(source, input.is_strict)?;
    if let (Some(labels), Samples::Images(images)) = (input.labels.first(), &mut data.samples) {
        data.origin.files.push(labels.path().into());
        match samples {
            method::Samples::Pixels => images.masks = open(labels)?.paths,
            _ => data.labels = Some(labels_by_path(labels, &images.paths)?),
        }
    }
    let extra = input.extra.as_ref().map(|source| list(source, input.is_strict)).transpose()?;
    data.extra = extra.map(Box::new);
    check_ranks_agree(format!("{} files", data.files().len()), context)?;
    Ok(data)
}

/// A VOC split arrives as the source's `:NAME`.
fn open(source: &Source) -> Result<imageio::ImageSet> {
    let mut name = source.path().as_os_str().to_owned();
    source.name().into_iter().for_each(|split| name.push(format!(":{split}")));
    Ok(imageio::ImageSet::open(name.as_ref())?)
}

fn list(source: &Source, is_strict: bool) -> Result<Data<'static>> {
    let (start, set) = (Instant::now(), open(source)?);
    let not_classes = set.check_classes(source.path()).err();
    let labels = match &set.truth {
        Truth::Classes { names, ids } if not_classes.is_none() => {
            Some(with_gaps(names, ids.iter().copied())?)
        }
        _ => None,
    };
    let images = ImageSet { truth: set.truth, not_classes, ..ImageSet::new(set.paths, is_strict) };
    let origin = Origin {
        name: source.to_string(),
        files: vec![source.path().into()],
        seconds: start.elapsed().as_secs_f64(),
        ..Origin::default()
    };
    Ok(Data { labels, origin, ..Data::of_images(images) })
}

/// A file of labels may name the images by their whole paths, or by any last parts of them.
fn labels_by_path(source: &Source, paths: &[PathBuf]) -> Result<Labels> {
    let by_ends = |parts: usize| {
        let end = |path: &PathBuf| {
            let end: PathBuf =
                path.iter().skip(path.iter().count().saturating_sub(parts)).collect();
            end.to_string_lossy().into_owned()
        };
        dataio::read_labels_by_id(source, &RowIds::new("path", paths.iter().map(end)))
    };
    let depth = paths.iter().map(|path| path.iter().count()).max().filter(|_| !source.is_stdin());
    let shorter = || (1..depth.unwrap_or(0)).rev().find_map(|parts| by_ends(parts).ok());
    Ok(by_ends(usize::MAX).or_else(|error| shorter().ok_or(error))?)
}

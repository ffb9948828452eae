//! A pixel model, applied to files: score maps, and their agreement with masks.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use evaluate::PrecisionRecall;
use imageio::{Picture, read_mask, write_grey_png};
use ndarray::Axis;
use pixels::{PixelsModel, ScoreMap};
use rayon::prelude::*;
use serde_json::json;
use training::{Context, Random};

use super::ImageFiles;
use crate::{Fields, Result, fields};

/// An evaluation ranks at most about this many pixels, sampled equally from the images.
const MOST_PIXELS: usize = 1 << 24;
/// The curve is reported at this many steps of recall.
const CURVE_STEPS: usize = 20;

/// A pipeline that `ksub train pixels` made.
#[derive(Clone, Copy, Debug)]
pub struct ObjectFinder<'m> {
    /// Its model.
    pub model: &'m PixelsModel,
    pub(super) longest_side: usize,
}

impl ObjectFinder<'_> {
    /// Where in `folder` each image's map goes. Fails if two images share a stem.
    pub fn map_paths(images: &[PathBuf], folder: &Path) -> Result<Vec<PathBuf>> {
        by_stem(images)?;
        let path =
            |image: &PathBuf| folder.join([stem(image), OsStr::new(".png")].join(OsStr::new("")));
        Ok(images.iter().map(path).collect())
    }

    /// The scores of one image.
    pub fn scores(&self, picture: &Picture, context: &Context) -> Result<ScoreMap> {
        let grey = picture.pixels.view().insert_axis(Axis(2));
        let channels = picture.colour.as_ref().map_or(grey, |colour| colour.view());
        Ok(self.model.colour_scores_with(channels, context)?)
    }

    /// Writes each usable image's scores to its path, as a grey PNG of the image's full size.
    pub fn write_maps(
        &self,
        files: &ImageFiles,
        outputs: &[PathBuf],
        context: &Context,
    ) -> Result<()> {
        let write = |index: usize, picture: Picture| {
            let map = self.scores(&picture, &context.silent())?;
            let levels = map.render(picture.full_size, |score| self.model.grey_level(score));
            Ok(write_grey_png(&outputs[index], levels.view())?)
        };
        for_each_picture(files, context, write).map(drop)
    }

    /// Ranks the pixels of all usable images against the `masks` of the same stems, in which the
    /// object is the brighter part.
    pub fn evaluate(
        &self,
        files: &ImageFiles,
        masks: &[PathBuf],
        context: &Context,
    ) -> Result<Fields> {
        by_stem(files.paths())?;
        let masks = by_stem(masks)?;
        let rank = |index: usize, picture: Picture| {
            let path = &files.paths()[index];
            let mask = masks
                .get(stem(path))
                .ok_or_else(|| imageio::Error::new(path, "no mask has its stem"))?;
            let truth = read_mask(mask, self.longest_side)?;
            if truth.full_size != picture.full_size {
                let [(h, w), (height, width)] = [truth.full_size, picture.full_size];
                let problem =
                    format!("it has {w} × {h} pixels, but its image has {width} × {height}");
                return Err(imageio::Error::new(mask, problem).into());
            }
            let half = truth.pixels.iter().max().map_or(0, |brightest| brightest / 2);
            let map = self.scores(&picture, &context.silent())?;
            let scores = map.render(picture.pixels.dim(), |score| score);
            let all: Vec<(bool, f32)> =
                truth.pixels.iter().map(|&level| level > half).zip(scores).collect();
            let chosen = Random::new(index as u64)
                .subset(all.len(), MOST_PIXELS.div_ceil(files.paths().len()));
            Ok(chosen.into_iter().map(|pixel| all[pixel]).collect::<Vec<_>>())
        };
        let (truth, scores): (Vec<bool>, Vec<f32>) =
            for_each_picture(files, context, rank)?.into_iter().flatten().unzip();
        let curve = PrecisionRecall::new(&truth, &scores)?;
        let point = |step: usize| {
            let points = curve.points();
            let reached =
                points.partition_point(|point| point.recall < step as f64 / CURVE_STEPS as f64);
            let point = points[reached.min(points.len() - 1)];
            json!({ "recall": point.recall, "precision": point.precision, "grey_level": self.model.grey_level(point.threshold) })
        };
        Ok(fields(json!({
            "pixels": truth.len(),
            "average_precision": curve.average_precision(),
            "chance": truth.iter().filter(|&&is_object| is_object).count() as f64 / truth.len() as f64,
            "curve": (1..=CURVE_STEPS).map(point).collect::<Vec<_>>(),
        })))
    }
}

/// What `visit` makes of each usable image, in order.
fn for_each_picture<T: Send>(
    files: &ImageFiles,
    context: &Context,
    visit: impl Fn(usize, Picture) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    // Batches bound the images that threads hold while they wait for each other's tiles.
    const BATCH: usize = 32;
    let (count, mut results) = (files.paths().len(), Vec::new());
    for first in (0..count).step_by(BATCH) {
        let batch = first..count.min(first + BATCH);
        let visit = |index| files.picture(index).map(|picture| visit(index, picture));
        let visited: Vec<Result<T>> =
            context.install(|| Ok(batch.clone().into_par_iter().filter_map(visit).collect()))?;
        results.extend(visited.into_iter().collect::<Result<Vec<T>>>()?);
        context.report("scoring", batch.end, count, None)?;
    }
    Ok(results)
}

fn stem(path: &Path) -> &OsStr {
    path.file_stem().unwrap_or_default()
}

fn by_stem(paths: &[PathBuf]) -> Result<HashMap<&OsStr, &Path>> {
    let mut known = HashMap::new();
    for path in paths {
        if let Some(other) = known.insert(stem(path), path.as_path()) {
            let problem = format!(
                "it shares its stem with {}, and maps and masks go by stem; take one folder at a time",
                other.display()
            );
            return Err(imageio::Error::new(path, problem).into());
        }
    }
    Ok(known)
}

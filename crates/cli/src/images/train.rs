//! `ksub train bow` and `ksub train pixels`.

use std::path::{Path, PathBuf};

use clap::Args;
use dataio::Source;
use imageio::ImageSet;
use pipeline::Pipeline;
use pipeline::images::{BowSettings, ImageRequest, PixelSettings, Scaling};
use serde_json::json;

use super::sets::{Skipping, inputs, name_skipped, open, summary, truth_of};
use crate::failure::{About, Outcome};
use crate::input::source;
use crate::outputs::{check_outputs, warn_of};
use crate::resume::Resuming;
use crate::runtime::{Runtime, timed};
use crate::settings::Given;

/// A classifier of images, by visual words or Fisher vectors
#[derive(Args)]
#[command(after_help = "\
Examples:
  ksub train bow photos/train --model scenes.h5
  ksub eval scenes.h5 photos/test
  ksub train bow VOC2007:trainval --preset paper -k 8 --model voc.h5")]
pub struct TrainBow {
    /// A folder with a subfolder for each class, a path,label list, or a VOC folder as DIR:trainval
    #[arg(value_parser = source(), help_heading = "Arguments")]
    images: Source,
    /// Store the model here
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    #[command(flatten)]
    settings: Given<BowSettings>,
    #[command(flatten)]
    scaling: Given<Scaling>,
    #[command(flatten)]
    skipping: Skipping,
    #[command(flatten)]
    resuming: Resuming,
}

impl TrainBow {
    pub fn run(self, runtime: &Runtime) -> Outcome {
        let request = ImageRequest::bow(
            &self.settings.and(&self.scaling, runtime.seed),
            self.resuming.job().as_ref(),
        )?;
        let (set, read) = timed(|| open(&self.images))?;
        let truth = truth_of(&self.images, None, &set)?;
        prepare(&self.model, &self.resuming, inputs(&self.images, &set), runtime)?;
        let files = self.skipping.files(&set, request.intake.clone(), runtime)?;
        let fitted = timed(|| {
            let identify = || request.identify(&[&set], &runtime.context);
            self.resuming.run(runtime, identify, |context| {
                request.fit(&files, &truth, context).about(&self.images)
            })
        });
        // Skipped files may be why training failed.
        let skipped = name_skipped(&files);
        let (model, fit) = fitted?;
        warn_of(model.warnings());
        let classes = model.label_names().len();
        if !runtime.is_first() {
            return Ok(());
        }
        let model = save(model, &self.model, &[(&self.images, &set)], runtime)?;
        let seconds = json!({ "read": read, "fit": fit });
        summary(&model).with(runtime.traffic()).with(json!({ "rows": set.paths.len(), "skipped": skipped, "classes": classes, "seconds": seconds })).print(runtime)
    }
}

/// A pixelwise object detector, from images with and without the object; no masks are needed
#[derive(Args)]
#[command(after_help = "\
Examples:
  ksub train pixels --positive horses --negative fields --model horses.h5
  ksub predict horses.h5 new -o maps
  ksub eval horses.h5 new --labels masks")]
pub struct TrainPixels {
    /// Images that show the object
    #[arg(long, value_name = "IMAGES", value_parser = source())]
    positive: Source,
    /// Images that do not
    #[arg(long, value_name = "IMAGES", value_parser = source())]
    negative: Source,
    /// Store the model here
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    #[command(flatten)]
    settings: Given<PixelSettings>,
    #[command(flatten)]
    scaling: Given<Scaling>,
    #[command(flatten)]
    skipping: Skipping,
    #[command(flatten)]
    resuming: Resuming,
}

impl TrainPixels {
    pub fn run(self, runtime: &Runtime) -> Outcome {
        let request = ImageRequest::pixels(
            &self.settings.and(&self.scaling, runtime.seed),
            self.resuming.job().as_ref(),
        )?;
        let ((with, without), read) = timed(|| Ok((open(&self.positive)?, open(&self.negative)?)))?;
        prepare(
            &self.model,
            &self.resuming,
            inputs(&self.positive, &with).chain(inputs(&self.negative, &without)),
            runtime,
        )?;
        let positive = self.skipping.files(&with, request.intake.clone(), runtime)?;
        let negative = self.skipping.files(&without, request.intake.clone(), runtime)?;
        let fitted = timed(|| {
            let identify = || request.identify(&[&with, &without], &runtime.context);
            self.resuming
                .run(runtime, identify, |context| Ok(request.fit(&positive, &negative, context)?))
        });
        let skipped = name_skipped(&positive) + name_skipped(&negative);
        let (model, fit) = fitted?;
        if !runtime.is_first() {
            return Ok(());
        }
        warn_of(model.warnings());
        let model = save(
            model,
            &self.model,
            &[(&self.positive, &with), (&self.negative, &without)],
            runtime,
        )?;
        let (rows, seconds) =
            (with.paths.len() + without.paths.len(), json!({ "read": read, "fit": fit }));
        summary(&model)
            .with(runtime.traffic())
            .with(json!({ "rows": rows, "skipped": skipped, "seconds": seconds }))
            .print(runtime)
    }
}

/// Checks, before any work, that the outputs can be written and that all ranks see the images.
fn prepare<'a>(
    model: &Path,
    resuming: &Resuming,
    inputs: impl Iterator<Item = &'a Path> + Clone,
    runtime: &Runtime,
) -> Outcome {
    runtime.agree_on(format!("{} files", inputs.clone().count()))?;
    if runtime.is_first() {
        check_outputs(&[], &[Some(model), resuming.path()], inputs)
    } else {
        Ok(())
    }
}

/// Stores the model with the record of what made it.
pub fn save(
    model: Pipeline,
    path: &Path,
    sets: &[(&Source, &ImageSet)],
    runtime: &Runtime,
) -> Outcome<Pipeline> {
    let mut provenance = crate::provenance::of_this_command([].into_iter());
    for (source, set) in sets {
        provenance = provenance.and_images(source.to_string(), set, &runtime.context)?;
    }
    let model = model.with_provenance(provenance);
    model.save(path)?;
    Ok(model)
}

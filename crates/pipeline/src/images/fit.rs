//! From image files to a pipeline.

use std::sync::Arc;

use bow::{BowSettings, Subset};
use dataio::Labels;
use imageio::{ImageSet, Truth};
use ndarray::Axis;
use pixels::PixelSettings;
use preprocess::Transform;
use training::{Context, Settings};

use super::score::no_classes;
use super::{FrontEnd, ImageFiles, Intake, Scaling, scratch};
use crate::applying::pipeline::ImageInput;
use crate::methods::method::StoredModel;
use crate::storing::fingerprint;
use crate::{Error, Fields, METHODS, Method, Pipeline, Result};

/// The settings of a model of images, and how it will take them.
#[derive(Clone, Debug)]
pub struct ImageRequest<S> {
    method: Method,
    settings: S,
    /// What a checkpoint must match of them.
    identity: Fields,
    given: Fields,
    /// How the images are read.
    pub intake: Intake,
}

/// What a checkpoint must match to serve a `method` with these `settings` on these `sets`.
pub(super) fn identify_images(
    method: Method,
    settings: Fields,
    intake: &Intake,
    sets: &[&ImageSet],
    context: &Context,
) -> Result<Fields> {
    let data: Vec<String> =
        sets.iter().map(|set| fingerprint::of_images(set, context)).collect::<Result<_>>()?;
    let mut job = Fields::from_iter([("method".into(), method.name.into())]);
    job.extend(settings);
    job.extend([("longest_side".into(), intake.longest.into()), ("data".into(), data.into())]);
    Ok(job)
}

impl<S> ImageRequest<S> {
    /// What a [`Checkpoint`](crate::Checkpoint) must match to serve these settings on these `sets`.
    pub fn identify(&self, sets: &[&ImageSet], context: &Context) -> Result<Fields> {
        identify_images(self.method, self.identity.clone(), &self.intake, sets, context)
    }

    fn pipeline(
        &self,
        model: Arc<dyn StoredModel>,
        names: Vec<String>,
        mut settings: Fields,
    ) -> Result<Pipeline> {
        let (columns, longest_side) = (model.columns(), self.intake.longest);
        settings.insert("longest_side".into(), longest_side.into());
        let declared = (self.method.declarations)().into_iter().map(|(setting, _)| setting);
        // A preset is spelt out in the other settings, and `--pca 0` leaves none.
        let is_unused = |name: &str| {
            // Python gives every parameter, with null or false for one that is left alone.
            self.given.get(name).is_some_and(|value| !value.is_null() && *value != false)
                && !settings.contains_key(name)
                && !["preset", "pca"].contains(&name)
        };
        let unused = declared.filter(|setting| is_unused(setting.name));
        let warnings = unused
            .map(|setting| format!("{} has no effect with the other settings", setting.flag()))
            .collect();
        let images = Some(ImageInput { longest_side, multi_label: false });
        Ok(Pipeline {
            images,
            warnings,
            ..Pipeline::new(
                self.method,
                Transform::from_stages(columns, Vec::new())?,
                model,
                names,
                settings,
            )
        })
    }
}

impl ImageRequest<BowSettings> {
    /// A classifier of whole images, which may go on with the `job` of a checkpoint. Fails on a setting
    /// out of range.
    pub fn bow(given: &Fields, job: Option<&Fields>) -> Result<Self> {
        let settings =
            job.into_iter().fold(BowSettings::from_fields(given)?, BowSettings::resuming);
        let intake = Intake::of_recipe(settings.recipe(), Scaling::from_fields(given)?.checked()?)?;
        Ok(Self {
            method: Method::named(METHODS, "bow")?,
            identity: settings.identify(),
            given: given.clone(),
            settings,
            intake,
        })
    }

    /// Trains on the files that can be used and have a class.
    pub fn fit(&self, files: &ImageFiles, truth: &Truth, context: &Context) -> Result<Pipeline> {
        let (settings, mut warnings) =
            (self.settings.clone().colour(files.has_colour()), Vec::new());
        let bow = settings.estimator().scratch(scratch::open);
        let (model, names) = match truth {
            Truth::Classes { names, ids } => {
                let usable = files.screen(context)?;
                let (chosen, texts): (Vec<usize>, Vec<&String>) =
                    usable.iter().filter_map(|&image| Some((image, &names[ids[image]?]))).unzip();
                if chosen.is_empty() {
                    return Err(Error::Unsupported("no image with a class can be used".into()));
                }
                if chosen.len() < usable.len() {
                    warnings.push(format!(
                        "{} images have no class, and are left out",
                        usable.len() - chosen.len()
                    ));
                }
                let labels = Labels::from_texts(texts)?;
                let lost = names.iter().filter(|name| !labels.names().contains(name));
                warnings.extend(
                    lost.map(|name| format!("class `{name}` has no usable image, and is left out")),
                );
                (
                    bow.fit_with(&Subset::new(files, &chosen)?, labels.ids(), context)?,
                    labels.names().to_vec(),
                )
            }
            Truth::Flags { names, flags } => {
                let chosen = files.screen(context)?;
                let flags = flags.select(Axis(0), &chosen);
                let absent = names
                    .iter()
                    .zip(flags.columns())
                    .filter(|(_, flags)| flags.iter().all(|&flag| flag != 1));
                warnings.extend(
                    absent.map(|(name, _)| format!("no usable image shows class `{name}`")),
                );
                (
                    bow.fit_flags_with(&Subset::new(files, &chosen)?, flags.view(), context)?,
                    names.clone(),
                )
            }
            _ => return Err(no_classes()),
        };
        let (asked, used) = (settings.recipe(), model.encoder().recipe());
        if asked.words >= used.words + used.machines.unwrap_or(1) {
            warnings.push(format!(
                "the sample of descriptors is too small for {} words; using {}",
                asked.words, used.words
            ));
        }
        if !model.svm().converged() {
            warnings.push("the SVM reached its cap on epochs; a lower -c converges sooner".into());
        }
        let used = settings.used(&model);
        let multi_label = matches!(truth, Truth::Flags { .. });
        let images = Some(ImageInput { longest_side: self.intake.longest, multi_label });
        let mut pipeline = Pipeline { images, ..self.pipeline(Arc::new(model), names, used)? };
        pipeline.warnings.extend(warnings);
        let Some(FrontEnd::Bow(classifier)) = pipeline.front_end() else { return Ok(pipeline) };
        let novelty = classifier.learn_novelty(files, context)?;
        Ok(Pipeline { novelty, ..pipeline })
    }
}

impl ImageRequest<PixelSettings> {
    /// A pixel model, which may go on with the `job` of a checkpoint.
    pub fn pixels(given: &Fields, job: Option<&Fields>) -> Result<Self> {
        let mut settings = PixelSettings::from_fields(given)?;
        let mut identity = settings.used(&settings.recipe());
        if job.is_some_and(|job| !job.contains_key("colour")) && !given.contains_key("colour") {
            // Release 0.1 saw all images in grey.
            settings = settings.colour(false);
        } else {
            identity.entry("colour").or_insert("auto".into());
        }
        let intake =
            Intake::of_pixels(settings.recipe().colour, Scaling::from_fields(given)?.checked()?);
        Ok(Self {
            method: Method::named(METHODS, "pixels")?,
            identity,
            given: given.clone(),
            settings,
            intake,
        })
    }

    /// Trains on the files that can be used.
    pub fn fit(
        &self,
        positive: &ImageFiles,
        negative: &ImageFiles,
        context: &Context,
    ) -> Result<Pipeline> {
        let (with, without) = (positive.screen(context)?, negative.screen(context)?);
        let (with, without) = (Subset::new(positive, &with)?, Subset::new(negative, &without)?);
        let settings = self.settings.clone().colour(positive.has_colour() && negative.has_colour());
        let model = settings.estimator().fit_with(&with, &without, context)?;
        let used = settings.used(model.recipe());
        let mut pipeline =
            self.pipeline(Arc::new(model), vec!["background".into(), "object".into()], used)?;
        if positive.has_colour() != negative.has_colour() {
            let warning = "only one of the two sets is in colour, so colour is not used; it would be taken for the object";
            pipeline.warnings.push(warning.into());
        }
        Ok(pipeline)
    }
}

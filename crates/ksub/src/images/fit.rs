//! A fit on images: the featurizer, and then the model.

use std::sync::Arc;

use bow::{Bow, Embedding, Recipe, Subset};
use imageio::Truth;
use ndarray::{Array2, Axis};
use pixels::Pixels;
use preprocess::Transform;
use serde_json::json;
use training::{Context, Fields, Role, Settings, Warning, WarningKind, fields};

use super::decoder::Decoder;
use super::featurizer::{Encoding, ImageFeaturizer, ImageInput, vectors};
use super::intake::Intake;
use super::scores::NO_CLASSES;
use super::scratch;
use crate::data::labels::{is_labelled, select_and_renumber};
use crate::data::samples::Data;
use crate::error::{Error, Result, refuse};
use crate::features::Features;
use crate::featurizer::Featurizer;
use crate::fit::rows::{Trained, TrainingSet, fit_rows};
use crate::fit::trainer::Trainer;
use crate::methods::method::{Samples, StoredModel};
use crate::methods::preprocessing::{ImageClustering, Scaling};
use crate::pipeline::Pipeline;
use crate::store::checkpoint::Checkpoint;

/// One fit, whatever its method.
struct Job<'a, 'b> {
    trainer: &'b Trainer,
    data: &'a Data<'a>,
    checkpoint: Option<Checkpoint>,
    context: &'b Context,
}

/// The pipeline, and the rows that its featurizer makes of the training images.
pub fn fit<'a>(
    trainer: &Trainer,
    data: &'a Data,
    context: &Context,
) -> Result<(Trained, Features<'a>)> {
    if trainer.init.is_some() || trainer.folds.is_some() || trainer.tunes {
        refuse!(
            "--init, --cv and --tune are for rows; `ksub transform` turns images into rows that they can take"
        );
    }
    let checkpoint = trainer.open_checkpoint()?;
    let mut given = checkpoint.as_ref().map(Checkpoint::defaults).unwrap_or_default();
    given.extend(trainer.given.clone());
    let job = Job { trainer, data, checkpoint, context };
    let longest_side = Scaling::from_fields(&given)?.longest_side;
    match (trainer.method.samples, trainer.method.role) {
        (Samples::Images, _) => job.classify(Bow::from_fields(&given)?, longest_side),
        (Samples::Pixels, _) => job.score_pixels(Pixels::from_fields(&given)?, longest_side),
        (Samples::Rows, Role::Clusterer) => job.cluster(),
        (Samples::Rows, _) => refuse!("{} takes rows, not images", trainer.method.name),
    }
}

impl<'a> Job<'a, '_> {
    fn classify(self, bow: Bow, longest_side: usize) -> Result<(Trained, Features<'a>)> {
        let Self { trainer, data, context, .. } = self;
        data.check_image_classes()?;
        let intake = Intake::of_recipe(bow.recipe().clone(), longest_side)?;
        let images = Decoder::new(data.images()?, intake, context)?;
        let multi_label = data.labels.is_none() && matches!(images.set.truth, Truth::Flags { .. });
        let identity = bow.identify();
        let bow = bow.colour(images.has_colour()).scratch(scratch::open);
        let mut model = None;
        let trained = self.resumed(identity, longest_side, &[&images], |context| {
            let (fitted, names, mut warnings) = fit_classes(&bow, data, &images, context)?;
            let (asked, used) = (bow.recipe(), fitted.encoder().recipe());
            if asked.words >= used.words + used.machines.0.unwrap_or(1) {
                let (asked, used) = (asked.words, used.words);
                let message = format!(
                    "the sample of descriptors is too small for {asked} words; using {used}"
                );
                warnings.push(Warning::setting("words", message));
            }
            if !fitted.svm().converged() {
                let message = "the SVM reached its cap on epochs; a lower -c converges sooner";
                warnings.push(Warning::setting("cost", message));
            }
            let (settings, fitted) = (bow.used(&fitted), model.insert(Arc::new(fitted)));
            let input = ImageInput { longest_side, multi_label };
            let featurizer = ImageFeaturizer { encoding: Encoding::Vectors(fitted.clone()), input };
            Ok(assemble(trainer, featurizer, fitted.clone(), (names, settings), warnings))
        })?;
        let model = model.expect("the fit succeeded");
        Ok((trained, vectors(model, images, context.silent())?))
    }

    fn score_pixels(self, pixels: Pixels, longest_side: usize) -> Result<(Trained, Features<'a>)> {
        let Self { trainer, data, context, .. } = self;
        let Some(others) = &data.extra else {
            refuse!("a pixel model needs images without the object too; give --negative");
        };
        let intake = Intake::of_pixels(pixels.recipe().colour, longest_side)?;
        let positive = Decoder::new(data.images()?, intake.clone(), context)?;
        let negative = Decoder::new(others.images()?, intake, context)?;
        let identity = pixels.identify();
        let pixels = pixels.colour(positive.has_colour() && negative.has_colour());
        let trained = self.resumed(identity, longest_side, &[&positive, &negative], |context| {
            let (with, without) = (positive.screen(context)?, negative.screen(context)?);
            let (with, without) = (Subset::new(&positive, &with)?, Subset::new(&negative, &without)?);
            let model = Arc::new(pixels.fit_with(&with, &without, context)?);
            let message = "only one of the two sets is in colour, so colour is not used; it would be taken for the object";
            let is_mixed = positive.has_colour() != negative.has_colour();
            let warnings = Vec::from_iter(is_mixed.then(|| Warning::setting("colour", message)));
            let input = ImageInput { longest_side, multi_label: false };
            let featurizer = ImageFeaturizer { encoding: Encoding::Points(model.clone()), input };
            let (names, settings) = (vec!["background".into(), "object".into()], pixels.used(&model));
            Ok(assemble(trainer, featurizer, model, (names, settings), warnings))
        })?;
        // Its rows are points, of which nothing more is asked.
        Ok((trained, Features::of_rows(Box::new(Array2::<f32>::zeros((0, 0))))))
    }

    fn cluster(self) -> Result<(Trained, Features<'a>)> {
        let Self { trainer, data, context, .. } = self;
        let ImageClustering { colour, scaling } = ImageClustering::from_fields(&trainer.of_images)?;
        let (longest_side, mut recipe) = (scaling.longest_side, Recipe::unlabelled());
        recipe.colour = colour;
        let images = Decoder::new(
            data.images()?,
            Intake::of_recipe(recipe.clone(), longest_side)?,
            context,
        )?;
        recipe.colour = Some(images.has_colour());
        let (mut identity, mut all_rows) = (trainer.complete()?, Array2::default((0, 0)));
        let k = identity["k"].as_u64().unwrap_or(1);
        identity.extend(fields(json!({ "colour": colour })));
        let trained = self.resumed(identity, longest_side, &[&images], |context| {
            // Encoding takes long, so a count that must fail is refused first.
            let usable = images.screen(context)?;
            if k.max(1) > usable.len() as u64 {
                refuse!("k is {k}, but only {} images can be used", usable.len());
            }
            let (embedding, rows) =
                Embedding::fit(&recipe, &Subset::new(&images, &usable)?, trainer.seed()?, context)?;
            let mut trained = fit_rows(trainer, TrainingSet::of(&rows), context)?;
            let (pipeline, colour) = (&mut trained.pipeline, embedding.encoder().recipe().colour);
            pipeline
                .settings
                .extend(fields(json!({ "colour": colour, "longest_side": longest_side })));
            pipeline.featurizer = Featurizer::Images(ImageFeaturizer {
                encoding: Encoding::Embedding(embedding.into()),
                input: ImageInput { longest_side, multi_label: false },
            });
            all_rows = Array2::zeros((data.count(), rows.ncols()));
            usable
                .iter()
                .zip(rows.rows())
                .for_each(|(&image, row)| all_rows.row_mut(image).assign(&row));
            Ok(trained)
        })?;
        Ok((trained, Features { skipped: images.skipped, ..Features::of_rows(Box::new(all_rows)) }))
    }

    /// Runs `fit` from any checkpoint of these `settings` and `sets`, and tells of the images that it skipped.
    fn resumed(
        self,
        settings: Fields,
        longest_side: usize,
        sets: &[&Decoder],
        fit: impl FnOnce(&Context) -> Result<Trained>,
    ) -> Result<Trained> {
        let outcome = match self.checkpoint {
            Some(checkpoint) => {
                let marks = sets.iter().map(|images| images.set.fingerprint(self.context));
                let marks = marks.collect::<Result<Vec<_>>>()?;
                let mut job = fields(json!({ "method": self.trainer.method.name }));
                job.extend(settings);
                job.extend(fields(json!({ "longest_side": longest_side, "data": marks })));
                checkpoint.run(job, self.context, fit)
            }
            None => fit(self.context),
        };
        let skipped = Vec::from_iter(sets.iter().flat_map(|images| images.skipped.warnings()));
        match (outcome, &skipped[..]) {
            // They may be why it failed.
            (Err(error), [first, more @ ..]) if error.is_bad_input() => {
                Err(Error::Invalid(format!("{error}; {first}, and {} more", more.len())))
            }
            (outcome, _) => {
                outcome.map(|own| Trained { warnings: [skipped, own.warnings].concat(), ..own })
            }
        }
    }
}

/// Trains on the images that can be used and have a class. Returns the classes' names too.
fn fit_classes(
    bow: &Bow,
    data: &Data,
    images: &Decoder,
    context: &Context,
) -> Result<(bow::BowModel, Vec<String>, Vec<Warning>)> {
    let warning = |message| Warning::new(WarningKind::Input, message);
    match (&data.labels, &images.set.truth) {
        (Some(all), _) => {
            let mut chosen = images.screen(context)?;
            let usable = chosen.len();
            chosen.retain(|&image| is_labelled(all, image));
            if chosen.is_empty() {
                refuse!("no image with a class can be used");
            }
            let (labels, classless) = (select_and_renumber(all, &chosen)?.0, usable - chosen.len());
            let lost = all
                .names()
                .iter()
                .filter(|name| !name.is_empty() && !labels.names().contains(name));
            let warnings = (classless > 0)
                .then(|| format!("{classless} images have no class, and are left out"))
                .into_iter()
                .chain(
                    lost.map(|name| format!("class `{name}` has no usable image, and is left out")),
                );
            let model = bow.fit_with(&Subset::new(images, &chosen)?, labels.ids(), context)?;
            Ok((model, labels.names().to_vec(), warnings.map(warning).collect()))
        }
        (None, Truth::Flags { names, flags }) => {
            let chosen = images.screen(context)?;
            let flags = flags.select(Axis(0), &chosen);
            let classes = names.iter().zip(flags.columns());
            let absent = classes.filter(|(_, flags)| flags.iter().all(|&flag| flag != 1));
            let warnings = absent.map(|(name, _)| format!("no usable image shows class `{name}`"));
            let truth = bow::Truth::Flags(flags.view());
            let model = bow.fit_truth(&Subset::new(images, &chosen)?, truth, context)?;
            Ok((model, names.clone(), warnings.map(warning).collect()))
        }
        _ => refuse!("{NO_CLASSES}"),
    }
}

/// The pipeline of a model that takes its featurizer's rows as they are.
fn assemble(
    trainer: &Trainer,
    featurizer: ImageFeaturizer,
    model: Arc<dyn StoredModel>,
    (names, mut settings): (Vec<String>, Fields),
    mut warnings: Vec<Warning>,
) -> Trained {
    settings.insert("longest_side".into(), featurizer.input.longest_side.into());
    for (setting, _) in trainer.method.settings() {
        // A preset is spelt out in the other settings, and `--pca 0` leaves none.
        let is_used =
            settings.contains_key(setting.name) || ["preset", "pca"].contains(&setting.name);
        if !is_used && trainer.given.get(setting.name).is_some_and(|value| *value != false) {
            let message = format!("{} has no effect with the other settings", setting.flag());
            warnings.push(Warning::setting(setting.name, message));
        }
    }
    let transform = Transform::identity(model.columns());
    let pipeline = Pipeline::new(trainer.method, transform, model, names, settings);
    Trained {
        pipeline: Pipeline { featurizer: Featurizer::Images(featurizer), ..pipeline },
        warnings,
        graph: None,
    }
}

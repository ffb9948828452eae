//! Clusters of images: an embedding, before any method that clusters rows.

use std::sync::Arc;

use bow::{Embedding, Recipe, Subset};
use dataio::Labels;
use imageio::{ImageSet, Truth};
use ndarray::{Array2, Axis};
use serde_json::json;
use training::{Context, Output, Pass, Settings};

use super::fit::identify_images;
use super::{ImageFiles, Intake, Scaling};
use crate::applying::pipeline::ImageInput;
use crate::{
    Asked, Error, Evaluation, Fields, FitRequest, Pipeline, Prediction, Result, TrainingSet,
    Verdict, fields, score_clusters,
};

training::settings! {
    /// How images are seen when they are clustered.
    pub struct ClusterImages: "Reading images" {
        /// Whether colour is used (default: if a quarter of the images have it).
        colour: bool => value("yes|no"),
    }
    including { scaling: Scaling, }
}

/// A request to cluster rows, made of images.
#[derive(Clone, Debug)]
pub struct ClusterRequest {
    rows: FitRequest,
    /// How the images are read.
    pub intake: Intake,
}

impl ClusterRequest {
    /// The `method` of rows. What is `given` has its settings, and those of [`ClusterImages`].
    pub fn new(method: &str, mut given: Fields) -> Result<Self> {
        let ClusterImages { colour, scaling } = ClusterImages::from_fields(&given)?;
        let own = ClusterImages::declarations();
        given.retain(|key, _| own.iter().all(|(setting, _)| setting.name != key));
        let mut recipe = Recipe::unlabelled();
        recipe.colour = colour;
        Ok(Self {
            rows: FitRequest::new(method, given)?,
            intake: Intake::of_recipe(recipe, scaling.checked()?)?,
        })
    }

    /// What a [`Checkpoint`](crate::Checkpoint) must match to serve this request on `set`.
    pub fn identify(&self, set: &ImageSet, context: &Context) -> Result<Fields> {
        let mut settings = self.rows.complete()?;
        settings.extend(fields(json!({ "colour": self.intake.colour })));
        identify_images(self.rows.method, settings, &self.intake, &[set], context)
    }

    /// The pipeline, and the rows that it was fitted on.
    pub fn fit(&self, files: &ImageFiles, context: &Context) -> Result<(Pipeline, Embedded)> {
        let (usable, mut recipe) = (files.screen(context)?, Recipe::unlabelled());
        if usable.is_empty() {
            return Err(Error::Unsupported("no image can be used".into()));
        }
        let asked = self.rows.complete()?;
        // Encoding takes long, so a count that must fail is refused first.
        if let Some(k) = asked["k"].as_u64().filter(|&k| k > usable.len() as u64) {
            let problem = format!("is {k}, but only {} images can be used", usable.len());
            return Err(training::Error::setting("k", problem).into());
        }
        recipe.colour = Some(files.has_colour());
        let seed = asked["seed"].as_u64().unwrap_or(0);
        let (embedding, rows) =
            Embedding::fit(&recipe, &Subset::new(files, &usable)?, seed, context)?;
        let mut pipeline = Pipeline::fit(&self.rows, TrainingSet::of(&rows), context)?;
        let (colour, longest_side) = (embedding.encoder().recipe().colour, self.intake.longest);
        pipeline.settings.extend(fields(json!({ "colour": colour, "longest_side": longest_side })));
        pipeline.images = Some(ImageInput { longest_side, multi_label: false });
        pipeline.embedding = Some(Arc::new(embedding));
        let pipeline = pipeline.with_novelty(&rows, None, context)?;
        Ok((pipeline, Embedded { rows, usable, images: files.paths().len() }))
    }
}

/// The rows of the images that can be used.
#[derive(Clone, Debug)]
pub struct Embedded {
    /// One for each of them.
    pub rows: Array2<f32>,
    /// Their numbers among all images.
    pub usable: Vec<usize>,
    images: usize,
}

impl Embedded {
    /// A value for each image, from one for each row.
    fn spread<T: Clone>(&self, values: &[T], blank: T) -> Vec<T> {
        let mut all = vec![blank; self.images];
        self.usable.iter().zip(values).for_each(|(&image, value)| all[image] = value.clone());
        all
    }

    /// A row for each image, from one for each that can be used; NaN for the others.
    pub fn spread_rows(&self, rows: &Array2<f32>) -> Array2<f32> {
        let mut all = Array2::from_elem((self.images, rows.ncols()), f32::NAN);
        self.usable
            .iter()
            .zip(rows.rows())
            .for_each(|(&image, row)| all.row_mut(image).assign(&row));
        all
    }

    /// Likewise, with an empty label for the others.
    pub fn spread_labels(&self, labels: &Labels) -> Result<Labels> {
        if self.usable.len() == self.images {
            return Ok(labels.clone());
        }
        let mut names = labels.names().to_vec();
        if names.last().is_none_or(|name| !name.is_empty()) {
            names.push(String::new());
        }
        let ids = self.spread(labels.ids(), names.len() - 1);
        Ok(Labels::new(names, ids)?)
    }

    /// The rows whose images have a class, and those classes; `None` without any.
    pub fn classes(&self, truth: &Truth) -> Result<Option<(Vec<usize>, Labels)>> {
        let Truth::Classes { names, ids } = truth else { return Ok(None) };
        let known =
            self.usable.iter().enumerate().filter_map(|(row, &image)| Some((row, ids[image]?)));
        let (rows, ids): (Vec<usize>, Vec<usize>) = known.unzip();
        Ok(Some((rows, Labels::new(names.clone(), ids)?)).filter(|(rows, _)| !rows.is_empty()))
    }
}

/// A pipeline that `ksub cluster METHOD IMAGES` made.
#[derive(Clone, Copy, Debug)]
pub struct ImageClusterer<'m> {
    /// The pipeline, whose rows are the embedding's.
    pub pipeline: &'m Pipeline,
    pub(super) embedding: &'m Embedding,
}

impl ImageClusterer<'_> {
    /// Fails if no image can be used.
    pub fn embed(&self, files: &ImageFiles, context: &Context) -> Result<Embedded> {
        let (all, images) = (self.embedding.embed(files, context)?, files.paths().len());
        let usable = files.usable(context)?;
        if usable.is_empty() {
            return Err(Error::Unsupported("no image can be used".into()));
        }
        Ok(Embedded { rows: all.select(Axis(0), &usable), usable, images })
    }

    /// One of the pipeline's matrices, with a row for each image.
    pub fn output(
        &self,
        output: Output,
        embedded: &Embedded,
        context: &Context,
    ) -> Result<Array2<f32>> {
        let rows = self.pipeline.output(output, &embedded.rows, context)?;
        Ok(embedded.spread_rows(&context.install(|| Pass::over(&rows).collect())?))
    }

    /// What it makes of each image. One that is skipped has NaN for every measure.
    pub fn verdicts(
        &self,
        embedded: &Embedded,
        asked: Asked,
        context: &Context,
    ) -> Result<Vec<Verdict>> {
        Ok(embedded
            .spread(&self.pipeline.verdicts(&embedded.rows, asked, context)?, Verdict::UNKNOWN))
    }

    /// The figures of the rows' `prediction`, with its agreement with the classes that `truth` has.
    pub fn evaluate(
        &self,
        embedded: &Embedded,
        prediction: &Prediction,
        truth: &Truth,
    ) -> Result<Evaluation> {
        let mut evaluation = self.pipeline.evaluate(prediction, None)?;
        if let Some((rows, classes)) = embedded.classes(truth)? {
            let (names, ids) = (prediction.labels.names(), prediction.labels.ids());
            let clusters = Labels::new(names.to_vec(), rows.iter().map(|&row| ids[row]).collect())?;
            // The sizes stay those of all images.
            let agreement = score_clusters(&clusters, Some(&classes))?;
            evaluation.figures = agreement.into_iter().chain(evaluation.figures).collect();
        }
        Ok(evaluation)
    }
}

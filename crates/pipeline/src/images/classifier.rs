//! A classifier of whole images, with its class names.

use std::sync::Arc;

use bow::BowModel;
use dataio::Labels;
use ndarray::Array2;
use serde_json::json;
use training::{Context, Output, Rows};

use super::ImageFiles;
use super::rows::{DescriptorRows, FeatureRows, blank_skipped};
use crate::applying::pipeline::ImageInput;
use crate::novelty::Novelty;
use crate::{Asked, Fields, Pipeline, Result, Verdict, fields};

/// A pipeline that `ksub train bow` made.
#[derive(Clone, Copy, Debug)]
pub struct ImageClassifier<'m> {
    /// The pipeline, whose rows are the images' vectors.
    pub pipeline: &'m Pipeline,
    /// Its model.
    pub model: &'m BowModel,
    pub(super) input: ImageInput,
}

impl ImageClassifier<'_> {
    /// One of the pipeline's matrices, with a row for each image; NaN for one that is skipped.
    pub fn output(
        &self,
        output: Output,
        files: &ImageFiles,
        context: &Context,
    ) -> Result<Array2<f32>> {
        let mut matrix = self.pipeline.model().output(
            output,
            &self.model.encoder().view(files, context)?,
            context,
        )?;
        blank_skipped(matrix.view_mut(), 0, files);
        Ok(matrix)
    }

    /// Each image's best class, or an empty label if it was skipped. A multi-label model adds, after
    /// spaces, every other class with a positive score.
    pub fn labels(&self, scores: &Array2<f32>) -> Result<Labels> {
        let best = training::best_classes(scores.view());
        let text = |(scores, best): (ndarray::ArrayView1<f32>, usize)| {
            let others = (0..scores.len())
                .filter(|&class| self.input.multi_label && class != best && scores[class] > 0.0);
            let classes = (!scores[best].is_nan()).then_some(best).into_iter().chain(others);
            classes.map(|class| self.pipeline.names[class].as_str()).collect::<Vec<_>>().join(" ")
        };
        let texts: Vec<String> = scores.outer_iter().zip(best).map(text).collect();
        Ok(Labels::new(texts, (0..scores.nrows()).collect())?)
    }

    /// What it makes of each image. One that is skipped has NaN for every measure.
    pub fn verdicts(
        &self,
        files: &ImageFiles,
        asked: Asked,
        context: &Context,
    ) -> Result<Vec<Verdict>> {
        let mut verdicts =
            self.pipeline.verdicts(&self.model.encoder().view(files, context)?, asked, context)?;
        let skipped = verdicts.iter_mut().enumerate().filter(|(image, _)| files.is_skipped(*image));
        skipped.for_each(|(_, verdict)| *verdict = Verdict::UNKNOWN);
        Ok(verdicts)
    }

    /// Its sample must be encoded again, so it is an eighth of the images, or 64.
    pub(super) fn learn_novelty(
        &self,
        files: &ImageFiles,
        context: &Context,
    ) -> Result<Option<Arc<Novelty>>> {
        let usable: Vec<usize> =
            (0..files.paths().len()).filter(|&image| !files.is_skipped(image)).collect();
        let (images, context) = (bow::Subset::new(files, &usable)?, &context.silent());
        let rows = self.model.encoder().view(&images, context)?;
        Ok(Some(
            Novelty::fit(self.pipeline, &rows, (usable.len() / 8).max(64), None, context)?.into(),
        ))
    }

    /// Each image's vector, computed as it is read; NaN for an image that is skipped.
    pub fn features<'a>(
        &'a self,
        files: &'a ImageFiles,
        context: &'a Context,
    ) -> Result<impl Rows + 'a> {
        Ok(FeatureRows { encoded: self.model.encoder().view(files, context)?, files })
    }

    /// All images' raw descriptors, computed as they are read, and the number of each one's image.
    pub fn descriptors<'a>(
        &'a self,
        files: &'a ImageFiles,
        context: &Context,
    ) -> Result<(impl Rows + 'a, Labels)> {
        let rows = DescriptorRows::new(self.model.encoder(), files, context)?;
        let images = Labels::numbered(files.paths().len(), rows.image_of_each())?;
        Ok((rows, images))
    }

    /// The words' mean quantisation errors on the files not skipped so far, where there are words.
    pub fn quantisation(&self, files: &ImageFiles, context: &Context) -> Result<Fields> {
        let errors = match self.model.encoder().quantisation_error(files, context) {
            // Flat images have no descriptors to measure.
            Err(training::Error::Setting { .. }) => None,
            other => other?,
        };
        Ok(fields(json!({
            "quantisation_error": errors.map(|errors| errors.own_space),
            "descriptor_quantisation_error": errors.map(|errors| errors.descriptor_space),
        })))
    }
}

//! A pipeline, seen as what it does with images.

use std::any::Any;

use super::{ImageClassifier, ImageClusterer, Intake, ObjectFinder};
use crate::{Pipeline, Result};

/// What turns images into a pipeline's rows.
#[derive(Clone, Copy, Debug)]
pub enum FrontEnd<'a> {
    /// A row for each image.
    Bow(ImageClassifier<'a>),
    /// A row for each point of an image.
    Pixels(ObjectFinder<'a>),
    /// A short row for each image.
    Clusters(ImageClusterer<'a>),
}

impl Pipeline {
    /// `None` for a model that takes rows as they are.
    pub fn front_end(&self) -> Option<FrontEnd<'_>> {
        let (input, model) = (self.images?, self.model() as &dyn Any);
        if let Some(embedding) = &self.embedding {
            return Some(FrontEnd::Clusters(ImageClusterer { pipeline: self, embedding }));
        }
        let finder =
            |model| FrontEnd::Pixels(ObjectFinder { model, longest_side: input.longest_side });
        let classifier = |model| FrontEnd::Bow(ImageClassifier { pipeline: self, model, input });
        model.downcast_ref().map(classifier).or(model.downcast_ref().map(finder))
    }
}

impl FrontEnd<'_> {
    /// How it takes images.
    pub fn intake(&self) -> Result<Intake> {
        let (encoder, input) = match self {
            Self::Bow(classifier) => (classifier.model.encoder(), Some(classifier.input)),
            Self::Clusters(clusterer) => (clusterer.embedding.encoder(), clusterer.pipeline.images),
            Self::Pixels(finder) => {
                return Ok(Intake::of_pixels(finder.model.recipe().colour, finder.longest_side));
            }
        };
        Intake::of_recipe(encoder.recipe().clone(), input.map_or(0, |input| input.longest_side))
    }
}

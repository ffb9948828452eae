//! A pipeline, seen as what it does with images.

use std::any::Any;

use super::{ImageClassifier, ObjectFinder, Sides};
use crate::{Pipeline, Result};

/// What turns images into a pipeline's rows.
#[derive(Clone, Copy, Debug)]
pub enum FrontEnd<'a> {
    /// A row for each image.
    Bow(ImageClassifier<'a>),
    /// A row for each point of an image.
    Pixels(ObjectFinder<'a>),
}

impl Pipeline {
    /// `None` for a model that takes rows as they are.
    pub fn front_end(&self) -> Option<FrontEnd<'_>> {
        let (input, model) = (self.images?, self.model() as &dyn Any);
        let finder =
            |model| FrontEnd::Pixels(ObjectFinder { model, longest_side: input.longest_side });
        let classifier = |model| FrontEnd::Bow(ImageClassifier { pipeline: self, model, input });
        model.downcast_ref().map(classifier).or(model.downcast_ref().map(finder))
    }
}

impl FrontEnd<'_> {
    /// The sizes at which it sees images.
    pub fn sides(&self) -> Result<Sides> {
        Ok(match self {
            Self::Bow(classifier) => Sides {
                least: classifier.model.encoder().recipe().least_side()?,
                longest: classifier.input.longest_side,
            },
            Self::Pixels(finder) => {
                Sides { least: pixels::Recipe::LEAST_SIDE, longest: finder.longest_side }
            }
        })
    }
}

//! Models of images: their settings, and their use on sets of image files.

mod bow_options;
mod classifier;
mod files;
mod finder;
mod pixel_options;
mod rows;
mod score;

pub use bow_options::{BowOptions, CountOrAuto};
pub use classifier::ImageClassifier;
pub use files::{ImageFiles, Sides};
pub use finder::ObjectFinder;
pub use pixel_options::PixelOptions;

use imageio::ImageSet;
use serde_json::json;
use training::Context;

use crate::{Error, Fields, Pipeline, Result, fields, fingerprint};

/// Images are scaled down until no side is longer than this, unless it is set.
const LONGEST_SIDE: usize = 500;

/// Replaces each named field of a recipe for which the options have a value.
macro_rules! overlay {
    ($options:ident => $recipe:ident: $($field:ident),*) => {
        $($recipe.$field = $options.$field.clone().unwrap_or($recipe.$field);)*
    };
}
use overlay;

/// What a model file may hold.
#[derive(Clone, Debug)]
pub enum AnyModel {
    /// A model of rows.
    Rows(Box<Pipeline>),
    /// A model of images.
    Images(ImageModel),
}

/// A model that takes image files.
#[derive(Clone, Debug)]
pub enum ImageModel {
    /// It labels whole images.
    Bow(Box<ImageClassifier>),
    /// It scores each pixel.
    Pixels(Box<ObjectFinder>),
}

impl ImageModel {
    /// The method's name.
    pub fn method(&self) -> &'static str {
        match self {
            Self::Bow(_) => "bow",
            Self::Pixels(_) => "pixels",
        }
    }

    /// Every setting, with the value that was used.
    pub fn settings(&self) -> &Fields {
        match self {
            Self::Bow(classifier) => &classifier.settings,
            Self::Pixels(finder) => &finder.settings,
        }
    }

    /// The sizes at which it sees images.
    pub fn sides(&self) -> Result<Sides> {
        match self {
            Self::Bow(classifier) => classifier.sides(),
            Self::Pixels(finder) => Ok(finder.sides()),
        }
    }
}

fn no_classes() -> Error {
    let cure = "give a folder with a subfolder for each class, or a `path,label` list";
    Error::Unsupported(format!("the images have no classes; {cure}"))
}

/// What a [`Checkpoint`](crate::Checkpoint) must match to serve these `settings` on these `sets` of images.
fn identify(
    method: &str,
    settings: Fields,
    sets: &[&ImageSet],
    seed: u64,
    context: &Context,
) -> Result<Fields> {
    let data: Vec<String> =
        sets.iter().map(|set| fingerprint::of_images(set, context)).collect::<Result<_>>()?;
    let (first, last) = (json!({ "method": method }), json!({ "seed": seed, "data": data }));
    Ok(fields(first).into_iter().chain(settings).chain(fields(last)).collect())
}

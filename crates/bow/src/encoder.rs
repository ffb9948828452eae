//! A fitted recipe.

use training::{Context, Error, History, Result, check, substream};
use vision_features::{DenseSift, Descriptors, Image, Images, have_colour};

use crate::channel::{Channel, Kind};
use crate::extractor::Extractor;
use crate::{Codebook, Features, QuantisationError, Recipe};

/// The most values in an image's vector.
const MOST_COLUMNS: usize = 1 << 22;
const QUANTISATION_SAMPLE: usize = 20_000;

/// Turns each image into one vector. It is fitted without labels.
#[derive(Clone, Debug, PartialEq)]
pub struct Encoder {
    pub(crate) recipe: Recipe,
    /// The main one is first.
    pub(crate) channels: Vec<Channel>,
    columns: usize,
}

impl Encoder {
    /// Fits the vocabularies on a sample of the images' descriptors. Fails on a setting out of range,
    /// or if no image has a descriptor.
    pub fn fit(recipe: &Recipe, images: &dyn Images, seed: u64, context: &Context) -> Result<Self> {
        training::stage!("vocabulary");
        recipe.check()?;
        if recipe.vocabulary == crate::Vocabulary::KRbm && recipe.machines.0.is_none() {
            return Err(Error::setting("machines", "must be given when there are no labels"));
        }
        let colour = recipe.colour.map_or_else(|| context.install(|| have_colour(images)), Ok)?;
        let mut recipe = Recipe { colour: Some(colour), ..recipe.clone() };
        context.install(|| {
            let mut channels = Vec::new();
            for kind in Kind::all_of(&recipe) {
                let [sample_seed, seed] =
                    [0, 1].map(|step| substream(seed, 2 * kind as u64 + step));
                match (sample_for(kind, &recipe, images, sample_seed, context)?, kind) {
                    (Some(sample), _) => {
                        channels.push(Channel::fit(kind, &mut recipe, sample, seed, context)?);
                    }
                    (None, Kind::Texture) => recipe.texture = false,
                    (None, Kind::Colour) if recipe.features == Features::Sift => {
                        recipe.colour = Some(false)
                    }
                    (None, _) => return Err(no_descriptors()),
                }
            }
            Self::from_parts(recipe, channels)
        })
    }

    /// The recipe, with the sizes that were used: few descriptors get a smaller vocabulary.
    pub fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    /// The values in an image's vector.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The epochs in which the vocabulary was fitted.
    pub fn history(&self) -> &History {
        match &self.channels[0].codebook {
            Codebook::Centres(model) => model.history(),
            Codebook::TwoLevel(model) => model.first_level().history(),
            Codebook::Mixture(model) => model.history(),
            Codebook::Machines(model, _) => model.history(),
        }
    }

    /// The values in a descriptor.
    pub fn descriptor_columns(&self) -> usize {
        self.channels[0].map.extractor.columns()
    }

    /// An image's descriptors, before any whitening or PCA.
    pub fn descriptors(&self, image: impl Image) -> Descriptors {
        self.channels[0].map.extractor.describe(image.channels())
    }

    /// The error of k-means or two-level words on a fixed sample of the images' descriptors;
    /// `None` for other vocabularies.
    pub fn quantisation_error(
        &self,
        images: &dyn Images,
        context: &Context,
    ) -> Result<Option<QuantisationError>> {
        let Channel { map, codebook, .. } = &self.channels[0];
        if matches!(codebook, Codebook::Mixture(_) | Codebook::Machines(..)) {
            return Ok(None);
        }
        context.install(|| {
            let sample =
                map.extractor.sample((images, &self.recipe), QUANTISATION_SAMPLE, 0, context)?;
            codebook.quantisation_error(
                &map.prepare(sample.ok_or_else(no_descriptors)?, context),
                context,
            )
        })
    }

    pub(crate) fn from_parts(recipe: Recipe, channels: Vec<Channel>) -> Result<Self> {
        let columns =
            channels.iter().fold(0, |sum: usize, channel| sum.saturating_add(channel.columns));
        let wording = "at most 4194304; use fewer levels, words or hidden units";
        check::within("the length of an image's vector", columns, 1..=MOST_COLUMNS, wording)?;
        Ok(Self {
            recipe: Recipe { colour: Some(recipe.has_colour()), preset: None, ..recipe },
            channels,
            columns,
        })
    }
}

/// The descriptors that a channel's vocabulary is fitted on; `None` if the images have none.
fn sample_for(
    kind: Kind,
    recipe: &Recipe,
    images: &dyn Images,
    seed: u64,
    context: &Context,
) -> Result<Option<Descriptors>> {
    let draw =
        |extractor: Extractor| extractor.sample((images, recipe), recipe.sample, seed, context);
    let sample = draw(kind.extractor(recipe)?)?;
    if sample.is_none() && kind == Kind::Main && recipe.features == Features::Sift {
        // Images too small or too flat for SIFT may still differ in the other channels.
        for other in Kind::all_of(recipe).skip(1) {
            if draw(other.extractor(recipe)?)?.is_some() {
                return draw(Extractor::Sift(DenseSift::new(&[1], recipe.step)?));
            }
        }
    }
    Ok(sample)
}

fn no_descriptors() -> Error {
    Error::setting("the images", "have no descriptors: they are too small, or too flat")
}

//! A fitted recipe.

use ndarray::ArrayView2;
use preprocess::Transform;
use training::{Context, Error, History, Result, check, substream};
use vision_features::{Descriptors, Images};

use crate::front::{Extractor, Front};
use crate::pooling::Pooling;
use crate::{Codebook, Encoding, QuantisationError, Recipe};

/// The most values in an image's vector.
const MOST_COLUMNS: usize = 1 << 22;
/// The χ² map's order: three values for each bin.
pub(crate) const CHI_SQUARED_ORDER: usize = 1;
const QUANTISATION_SAMPLE: usize = 20_000;

/// Turns each image into one vector. It is fitted without labels.
#[derive(Clone, Debug, PartialEq)]
pub struct Encoder {
    pub(crate) recipe: Recipe,
    pub(crate) front: Front,
    pub(crate) codebook: Codebook,
    pub(crate) code_length: usize,
    columns: usize,
}

impl Encoder {
    /// Fits the vocabulary on a sample of the images' descriptors. Fails on a setting out of range,
    /// or if no image has a descriptor.
    pub fn fit(recipe: &Recipe, images: &dyn Images, seed: u64, context: &Context) -> Result<Self> {
        training::stage!("vocabulary");
        recipe.check()?;
        if recipe.vocabulary == crate::Vocabulary::KRbm && recipe.machines.is_none() {
            return Err(Error::setting("machines", "must be given when there are no labels"));
        }
        let (mut recipe, extractor) = (recipe.clone(), Extractor::new(recipe)?);
        context.install(|| {
            let sample = extractor.sample(images, recipe.sample, substream(seed, 0), context)?;
            let front = Front::fit(&recipe, extractor, &sample, context)?;
            let sample = front.prepare(sample, context)?.values;
            let codebook = Codebook::fit(&mut recipe, &sample, substream(seed, 1), context)?;
            Self::from_parts(recipe, front.transform, front.position_scale, codebook)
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
        match &self.codebook {
            Codebook::Centres(model) => model.history(),
            Codebook::TwoLevel(model) => model.first_level().history(),
            Codebook::Mixture(model) => model.history(),
            Codebook::Machines(model, _) => model.history(),
        }
    }

    /// The values in a descriptor.
    pub fn descriptor_columns(&self) -> usize {
        self.front.extractor.columns()
    }

    /// An image's descriptors, before any whitening or PCA.
    pub fn descriptors(&self, image: ArrayView2<u8>) -> Descriptors {
        self.front.extractor.describe(image)
    }

    /// The error of k-means or two-level words on a fixed sample of the images' descriptors;
    /// `None` for other vocabularies.
    pub fn quantisation_error(
        &self,
        images: &dyn Images,
        context: &Context,
    ) -> Result<Option<QuantisationError>> {
        if matches!(self.codebook, Codebook::Mixture(_) | Codebook::Machines(..)) {
            return Ok(None);
        }
        context.install(|| {
            let sample = self.front.extractor.sample(images, QUANTISATION_SAMPLE, 0, context)?;
            self.codebook.quantisation_error(&self.front.prepare(sample, context)?.values, context)
        })
    }
}

impl Encoder {
    pub(crate) fn from_parts(
        recipe: Recipe,
        transform: Transform,
        position_scale: f32,
        codebook: Codebook,
    ) -> Result<Self> {
        recipe.check()?;
        let front = Front::from_parts(Extractor::new(&recipe)?, transform, position_scale)?;
        let code_length = codebook.length(recipe.encoding, front.columns()).unwrap_or(0);
        check::parts(code_length > 0, "vocabulary")?;
        let terms = if recipe.encoding == Encoding::Words { 2 * CHI_SQUARED_ORDER + 1 } else { 1 };
        let regions = Pooling::new(recipe.levels, recipe.bands).regions();
        let columns = code_length.saturating_mul(regions * terms);
        let wording = "at most 4194304; use fewer levels, words or hidden units";
        check::within("the length of an image's vector", columns, 1..=MOST_COLUMNS, wording)?;
        Ok(Self { recipe, front, codebook, code_length, columns })
    }
}

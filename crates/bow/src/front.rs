//! From an image to the rows that a vocabulary sees.

use ndarray::{Array2, ArrayView2, Axis};
use preprocess::{Step, Transform};
use rayon::prelude::*;
use tensor::Contiguous;
use training::{Context, Error, Random, Recipients, Result, Rows, check, substream};
use vision_features::{DensePatches, DenseSift, Descriptors, Images};

use crate::{Features, Recipe};

/// A sample draws on at most this many images, unless it needs more to be filled.
const SAMPLE_IMAGES: usize = 300;
const DESCRIPTORS_PER_IMAGE: usize = 500;
const ZCA_EPSILON: f32 = 0.1;

#[derive(Clone, Debug, PartialEq)]
pub enum Extractor {
    Sift(DenseSift),
    Patches(DensePatches),
}

impl Extractor {
    pub fn new(recipe: &Recipe) -> Result<Self> {
        Ok(match recipe.features {
            Features::Sift => {
                let sift = DenseSift::new(&recipe.bin_sizes, recipe.step)?;
                Self::Sift(sift.root(recipe.root).least_contrast(recipe.least_contrast))
            }
            Features::Patches => Self::Patches(DensePatches::new(recipe.patch_size, recipe.step)?),
        })
    }

    pub fn describe(&self, image: ArrayView2<u8>) -> Descriptors {
        match self {
            Self::Sift(sift) => sift.describe(image),
            Self::Patches(patches) => patches.describe(image),
        }
    }

    pub fn columns(&self) -> usize {
        match self {
            Self::Sift(sift) => sift.columns(),
            Self::Patches(patches) => patches.columns(),
        }
    }

    pub fn least_side(&self) -> usize {
        match self {
            Self::Sift(sift) => sift.least_side(),
            Self::Patches(patches) => patches.least_side(),
        }
    }

    /// About `count` descriptors, equally many from each of some random images. Fails without any.
    pub fn sample(
        &self,
        images: &dyn Images,
        count: usize,
        seed: u64,
        context: &Context,
    ) -> Result<Descriptors> {
        let wanted = SAMPLE_IMAGES.max(count / DESCRIPTORS_PER_IMAGE);
        let chosen = Random::new(seed).subset(images.count(), wanted);
        let share = count.div_ceil(chosen.len().max(1));
        let draw = |index: usize| {
            context.check_cancelled()?;
            let found = self.describe(images.image(index)?.view());
            let mut random = Random::new(substream(seed, index as u64));
            Ok(found.select(&random.subset(found.centres.len(), share)))
        };
        let own = chosen[context.share(chosen.len())]
            .par_iter()
            .copied()
            .map(draw)
            .collect::<Result<_>>()?;
        let parts: Vec<Descriptors> = context.gather_lists(own, Recipients::All)?;
        Descriptors::join(parts).filter(|sample| !sample.centres.is_empty()).ok_or_else(|| {
            Error::setting("the images", "have no descriptors: they are too small, or too flat")
        })
    }
}

/// Descriptors, whitened or reduced, with their places appended.
#[derive(Clone, Debug, PartialEq)]
pub struct Front {
    pub extractor: Extractor,
    pub transform: Transform,
    /// The factor on a descriptor's offset from the image's centre; 0 appends nothing.
    pub position_scale: f32,
}

impl Front {
    pub fn fit(
        recipe: &Recipe,
        extractor: Extractor,
        sample: &Descriptors,
        context: &Context,
    ) -> Result<Self> {
        let whiten = (recipe.features == Features::Patches).then_some(Step::Zca(ZCA_EPSILON));
        let steps: Vec<Step> = whiten.into_iter().chain(recipe.pca.map(Step::Pca)).collect();
        let transform = Transform::fit_with(&steps, &sample.values, context)?;
        let mut position_scale = 0.0;
        if recipe.positions {
            // A uniform place has deviation 1/√12; this gives it that of the widest column.
            let deviations = transform.apply_with(&sample.values, context)?.std_axis(Axis(0), 0.0);
            position_scale = 12_f32.sqrt() * deviations.fold(1e-6, |most, &v| v.max(most));
        }
        Self::from_parts(extractor, transform, position_scale)
    }

    pub fn from_parts(
        extractor: Extractor,
        transform: Transform,
        position_scale: f32,
    ) -> Result<Self> {
        let is_scale = position_scale >= 0.0 && position_scale.is_finite();
        check::parts(transform.columns() == extractor.columns() && is_scale, "descriptor")?;
        Ok(Self { extractor, transform, position_scale })
    }

    pub fn columns(&self) -> usize {
        self.transform.output_columns() + if self.position_scale > 0.0 { 2 } else { 0 }
    }

    /// The vocabulary's rows, contiguous, in place of the raw descriptors.
    pub fn prepare(&self, mut found: Descriptors, context: &Context) -> Result<Descriptors> {
        let count = found.centres.len();
        if !self.transform.stages().is_empty() {
            let view = self.transform.view(&found.values, context)?;
            found.values = view.block(0..count)?.into_dense().into_owned();
        }
        if self.position_scale > 0.0 {
            let mut values = Vec::with_capacity(count * self.columns());
            for (row, centre) in found.values.outer_iter().zip(&found.centres) {
                values.extend_from_slice(row.contiguous());
                values.extend(centre.map(|at| (at - 0.5) * self.position_scale));
            }
            found.values = Array2::from_shape_vec((count, self.columns()), values)
                .expect("rows are contiguous");
        }
        Ok(found)
    }
}

impl Recipe {
    /// The shortest side of an image that has a descriptor. Fails on a setting out of range.
    pub fn least_side(&self) -> Result<usize> {
        self.check()?;
        Ok(Extractor::new(self)?.least_side())
    }
}

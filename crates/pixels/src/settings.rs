//! Overrides of the default recipe: the settings as the command and Python give them.

use training::{Fields, fields, overlay};

use crate::{Classifier, Pixels, Recipe};

training::settings! {
    /// A pixelwise object detector, from images with and without the object; no masks are needed.
    pub struct PixelSettings: "Recipe (the defaults are printed)" {
        /// What scores a point; svm is a linear baseline (default kmetrics).
        classifier: Classifier,
        /// Whether colour is used (default: if a quarter of the images in each set have it).
        pub colour: bool => value("yes|no"),
        /// Side of the patch around each point; 0 for none.
        patch_size: usize => value("PIXELS"),
        /// Bin size of each SIFT descriptor around each point, such as 4,8; 0 for none.
        bin_sizes: Vec<usize> => value("SIZES"),
        /// Distance between points.
        step: usize => value("PIXELS"),
        /// Principal components that a point's description is reduced to.
        pca: usize => value("N"),
        /// Metrics of the object, and of the background.
        k: usize => short('k'),
        /// Rows of each metric.
        dim: usize => value("Q"),
        /// Passes of k-metrics in each round.
        epochs: usize => value("N"),
        /// Points drawn from each set of images.
        sample: usize => value("N"),
        /// Further rounds, in which only the best points of positive images are the object.
        relabel: usize => value("ROUNDS"),
        /// Share of each positive image that those rounds keep.
        object_share: f32 => value("SHARE"),
        /// Share of the background that is drawn from the margins of positive images (default 0.7 in colour, else 0).
        margin_share: f32 => value("SHARE"),
        /// Deviation of the Gaussian that smooths the scores.
        smoothing: f32 => value("PIXELS"),
        /// Seeds the random choices.
        seed: u64 = 0,
    }
}

impl PixelSettings {
    /// What fits the model.
    pub fn estimator(&self) -> Pixels {
        Pixels::new(self.recipe()).seed(self.seed)
    }

    /// Every setting of `recipe`, and the seed.
    pub fn used(&self, recipe: &Recipe) -> Fields {
        fields(recipe).into_iter().chain([("seed".into(), self.seed.into())]).collect()
    }

    /// The default recipe, with the overrides.
    pub fn recipe(&self) -> Recipe {
        let mut recipe =
            Recipe { colour: self.colour, margin_share: self.margin_share, ..Recipe::default() };
        overlay!(self => recipe: classifier, patch_size, bin_sizes, step, pca, k, dim, epochs);
        overlay!(self => recipe: sample, relabel, object_share, smoothing);
        recipe.bin_sizes.retain(|&size| size > 0);
        recipe
    }
}

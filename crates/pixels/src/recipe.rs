//! Every setting of a pixel model.

use serde::{Deserialize, Serialize};
use training::{Result, check};

training::choices! {
    /// What scores a point.
    #[derive(Serialize, Deserialize)]
    #[serde(rename_all = "lowercase")]
    pub enum Classifier {
        /// Discriminative k-metrics.
        KMetrics = "kmetrics",
        /// A linear SVM, as a baseline.
        Svm = "svm",
    }
}

/// How a pixel model is made. Start from the default, then change any field.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Recipe {
    /// What scores a point.
    pub classifier: Classifier,
    /// Whether points are described in colour, and scores follow an image's colours. With `None`, they
    /// are if a quarter of the images in each of the two sets have colour.
    #[serde(default)]
    pub colour: Option<bool>,
    /// The side of the patch of pixels around each point; 0 for none.
    pub patch_size: usize,
    /// The bin size of each RootSIFT descriptor around each point.
    pub bin_sizes: Vec<usize>,
    /// The pixels between points.
    pub step: usize,
    /// The most principal components that a point's description is reduced to.
    pub pca: usize,
    /// The metrics of the object, and of the background.
    pub k: usize,
    /// The rows of each metric.
    pub dim: usize,
    /// The passes of k-metrics in each round.
    pub epochs: usize,
    /// The points drawn from each of the two sets of images, in each round.
    pub sample: usize,
    /// The rounds of training that follow the first.
    pub relabel: usize,
    /// In those, the share of each positive image that is taken to be the object.
    pub object_share: f32,
    /// The share of the background's points that come from the margins of the positive images, so that
    /// what usually surrounds the object is not taken for it. `None` is 0.7 in colour, and 0 in grey.
    #[serde(default)]
    pub margin_share: Option<f32>,
    /// The deviation, in pixels, of the Gaussian that smooths the scores.
    pub smoothing: f32,
}

impl Default for Recipe {
    fn default() -> Self {
        Self {
            classifier: Classifier::KMetrics,
            colour: None,
            patch_size: 9,
            bin_sizes: vec![4, 8],
            step: 4,
            pca: 96,
            k: 8,
            dim: 32,
            epochs: 6,
            sample: 30_000,
            relabel: 1,
            object_share: 0.25,
            margin_share: None,
            smoothing: 8.0,
        }
    }
}

impl Recipe {
    /// The shortest side of an image worth scoring.
    pub const LEAST_SIDE: usize = 8;

    pub(crate) fn has_colour(&self) -> bool {
        self.colour == Some(true)
    }

    /// With a value for all that was left open; colour that is still open is not used.
    pub(crate) fn settled(self) -> Self {
        let margin_share = self.margin_share.or(Some(if self.has_colour() { 0.7 } else { 0.0 }));
        Self { colour: Some(self.has_colour()), margin_share, ..self }
    }

    /// The descriptors and the classifiers check their own settings.
    pub(crate) fn check(&self) -> Result<()> {
        check::at_least("pca", self.pca, 1)?;
        check::at_least("sample", self.sample, 1)?;
        check::within("relabel", self.relabel, 0..=100, "from 0 to 100")?;
        check::within("object share", self.object_share, 0.001..=1.0, "from 0.001 to 1")?;
        check::within(
            "margin share",
            self.margin_share.unwrap_or(0.0),
            0.0..=0.9,
            "from 0 to 0.9",
        )?;
        check::within("smoothing", self.smoothing, 0.0..=1000.0, "from 0 to 1000 pixels")
    }
}

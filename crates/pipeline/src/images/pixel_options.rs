//! The settings of a pixel model.

use clap::Args;
use pixels::{Classifier, Recipe};

use imageio::ImageSet;
use training::Context;

use super::Sides;
use super::bow_options::one_of;
use crate::{Fields, fields};

/// The parts of the default recipe that are overridden.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Recipe (the defaults are printed)", about = None, long_about = None)]
pub struct PixelOptions {
    /// What scores a point; svm is a linear baseline (default kmetrics)
    #[arg(long, value_parser = one_of(&[("kmetrics", Classifier::KMetrics), ("svm", Classifier::Svm)]))]
    pub classifier: Option<Classifier>,
    /// Scale images down until no side is longer
    #[arg(long, value_name = "PIXELS", value_parser = clap::value_parser!(u16).range(16..=4096))]
    pub longest_side: Option<u16>,
    /// Side of the patch around each point; 0 for none
    #[arg(long, value_name = "PIXELS")]
    pub patch_size: Option<usize>,
    /// Bin size of each SIFT descriptor around each point, such as 4,8; 0 for none
    #[arg(long, value_name = "SIZES", value_delimiter = ',')]
    pub bin_sizes: Option<Vec<usize>>,
    /// Distance between points
    #[arg(long, value_name = "PIXELS")]
    pub step: Option<usize>,
    /// Principal components that a point's description is reduced to
    #[arg(long, value_name = "N")]
    pub pca: Option<usize>,
    /// Metrics of the object, and of the background
    #[arg(short, long)]
    pub k: Option<usize>,
    /// Rows of each metric
    #[arg(long, value_name = "Q")]
    pub dim: Option<usize>,
    /// Passes of k-metrics in each round
    #[arg(long, value_name = "N")]
    pub epochs: Option<usize>,
    /// Points drawn from each set of images
    #[arg(long, value_name = "N")]
    pub sample: Option<usize>,
    /// Further rounds, in which only the best points of positive images are the object
    #[arg(long, value_name = "ROUNDS")]
    pub relabel: Option<usize>,
    /// Share of each positive image that those rounds keep
    #[arg(long, value_name = "SHARE")]
    pub object_share: Option<f32>,
    /// Deviation of the Gaussian that smooths the scores
    #[arg(long, value_name = "PIXELS")]
    pub smoothing: Option<f32>,
}

impl PixelOptions {
    /// What a checkpoint must match to serve these settings on the positive and the negative images.
    pub fn identify(
        &self,
        sets: [&ImageSet; 2],
        seed: u64,
        context: &Context,
    ) -> crate::Result<Fields> {
        let mut settings = fields(self.recipe());
        settings.insert("longest_side".into(), self.sides().longest.into());
        super::identify("pixels", settings, &sets, seed, context)
    }

    /// The sizes at which the model sees images.
    pub fn sides(&self) -> Sides {
        Sides {
            least: Recipe::LEAST_SIDE,
            longest: self.longest_side.map_or(super::LONGEST_SIDE, usize::from),
        }
    }

    pub(super) fn recipe(&self) -> Recipe {
        let mut recipe = Recipe::default();
        super::overlay!(self => recipe: classifier, patch_size, bin_sizes, step, pca, k, dim, epochs);
        super::overlay!(self => recipe: sample, relabel, object_share, smoothing);
        recipe.bin_sizes.retain(|&size| size > 0);
        recipe
    }
}

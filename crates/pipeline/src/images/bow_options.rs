//! The settings of an image classifier.

use bow::{Bow, Encoding, Features, Preset, Recipe, Solver, Vocabulary};
use clap::Args;
use clap::builder::{BoolishValueParser, PossibleValuesParser, TypedValueParser};

use imageio::ImageSet;
use serde_json::json;
use training::Context;

use super::Sides;
use crate::options::SetSome;
use crate::{Fields, fields};

/// Reads one of the named values.
pub(super) fn one_of<T: Clone + Send + Sync + 'static>(
    choices: &'static [(&'static str, T)],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().map(|choice| choice.0)).try_map(|name| {
        choices
            .iter()
            .find(|choice| choice.0 == name)
            .map(|choice| choice.1.clone())
            .ok_or("unknown")
    })
}

/// A count, or `auto`.
#[derive(Clone, Copy, Debug)]
pub struct CountOrAuto(Option<usize>);

impl std::str::FromStr for CountOrAuto {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let count = (text != "auto").then(|| text.parse()).transpose();
        count.map(Self).map_err(|_| "expected a whole number, or auto")
    }
}

/// A preset, and the parts of it that are overridden.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Recipe (defaults come from the preset, and are printed)", about = None, long_about = None)]
pub struct BowOptions {
    /// best: RootSIFT Fisher vectors over Gaussians; paper: K-RBM words on SIFT (default best)
    #[arg(long, value_parser = one_of(&[("best", Preset::Best), ("paper", Preset::Paper)]))]
    pub preset: Option<Preset>,
    /// The local descriptor (default sift)
    #[arg(long, value_parser = one_of(&[("sift", Features::Sift), ("patches", Features::Patches)]))]
    pub features: Option<Features>,
    /// The model of the descriptors
    #[arg(long, value_parser = one_of(&[("krbm", Vocabulary::KRbm), ("kmeans", Vocabulary::KMeans), ("gmm", Vocabulary::Gmm)]))]
    pub vocabulary: Option<Vocabulary>,
    /// What is pooled over each region
    #[arg(long, value_parser = one_of(&[("words", Encoding::Words), ("fisher", Encoding::Fisher)]))]
    pub encoding: Option<Encoding>,
    /// Scale images down until no side is longer
    #[arg(long, value_name = "PIXELS", value_parser = clap::value_parser!(u16).range(16..=4096))]
    pub longest_side: Option<u16>,
    /// Pixels in a SIFT bin, for each scale, such as 4,8
    #[arg(long, value_name = "SIZES", value_delimiter = ',')]
    pub bin_sizes: Option<Vec<usize>>,
    /// Whether SIFT is RootSIFT
    #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub root: Option<bool>,
    /// Leave out SIFT descriptors with a lower mean gradient, for grey levels from 0 to 1
    #[arg(long, value_name = "GRADIENT")]
    pub least_contrast: Option<f32>,
    /// Side of a patch
    #[arg(long, value_name = "PIXELS")]
    pub patch_size: Option<usize>,
    /// Distance between descriptors
    #[arg(long, value_name = "PIXELS")]
    pub step: Option<usize>,
    /// Reduce descriptors to this many principal components; 0 keeps them whole
    #[arg(long, value_name = "N")]
    pub pca: Option<usize>,
    /// Whether each descriptor's place is appended to it
    #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub positions: Option<bool>,
    /// Words in all (K1 × K2), or the Gaussians of a Fisher vector
    #[arg(long, value_name = "N")]
    pub words: Option<usize>,
    /// RBMs (K1); auto chooses by cross-validation
    #[arg(short = 'k', long, value_name = "K1|auto")]
    pub machines: Option<CountOrAuto>,
    /// Hidden units of each RBM
    #[arg(long, value_name = "J")]
    pub dim: Option<usize>,
    /// Train the RBMs with annealed soft assignment
    #[arg(long)]
    pub soft: bool,
    /// Nearest words that share a descriptor's vote
    #[arg(long, value_name = "N")]
    pub neighbours: Option<usize>,
    /// Last level of the spatial pyramid; 0 is the whole image alone
    #[arg(long, value_name = "L")]
    pub levels: Option<usize>,
    /// Whether three horizontal bands are pooled too
    #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub bands: Option<bool>,
    /// Divide each component of a Fisher vector by its length to this power, from 0 to 1
    #[arg(long, value_name = "POWER")]
    pub balance: Option<f32>,
    /// Descriptors that the vocabulary is fitted on
    #[arg(long, value_name = "N")]
    pub sample: Option<usize>,
    /// Cap on the vocabulary's passes over them
    #[arg(long, value_name = "N")]
    pub epochs: Option<usize>,
    /// The SVM's cost of a margin violation (default: by cross-validation)
    #[arg(short, long, value_name = "C", alias = "c")]
    pub cost: Option<f32>,
    /// The SVM's solver (default dual)
    #[arg(long, value_parser = one_of(&[("dual", Solver::Dual), ("pegasos", Solver::Pegasos)]))]
    pub solver: Option<Solver>,
}

impl BowOptions {
    /// The side that larger images are scaled down to.
    pub fn working_side(&self) -> usize {
        self.longest_side.map_or(super::LONGEST_SIDE, usize::from)
    }

    /// The sizes at which the model sees images. Fails on a setting out of range.
    pub fn sides(&self) -> crate::Result<Sides> {
        Ok(Sides { least: self.recipe().least_side()?, longest: self.working_side() })
    }

    /// The preset's recipe, with the overrides.
    pub fn recipe(&self) -> Recipe {
        let features = self.features.unwrap_or(Features::Sift);
        let preset = self.preset.unwrap_or_default();
        let mut recipe = Recipe::new(preset, features, self.vocabulary, self.encoding);
        super::overlay!(self => recipe: bin_sizes, root, least_contrast, patch_size, step, positions);
        super::overlay!(self => recipe: words, dim, neighbours, levels, bands, balance, sample, epochs);
        recipe.pca = self.pca.or(recipe.pca).filter(|&count| count > 0);
        recipe.machines = self.machines.map_or(recipe.machines, |given| given.0);
        recipe.soft |= self.soft;
        recipe
    }

    /// What a checkpoint must match to serve these settings on `set`.
    pub fn identify(&self, set: &ImageSet, seed: u64, context: &Context) -> crate::Result<Fields> {
        let mut settings = fields(self.recipe());
        settings.extend(fields(json!({ "longest_side": self.working_side(), "cost": self.cost, "pegasos": self.solver == Some(Solver::Pegasos) })));
        super::identify("bow", settings, &[set], seed, context)
    }

    /// The classifier's settings.
    pub fn settings(&self, seed: u64) -> Bow {
        Bow::new(self.recipe())
            .seed(seed)
            .set_some(self.cost, Bow::cost)
            .set_some(self.solver, Bow::solver)
    }
}

//! A preset and its overrides: the settings as the command and Python give them.

use training::serde_json::{Value, json};
use training::{Fields, Setting, Settings, fields, overlay};

use crate::{Bow, BowModel, Encoding, Features, Preset, Recipe, Solver, Vocabulary};

/// A count, or `auto`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CountOrAuto(Option<usize>);

impl Setting for CountOrAuto {
    fn parse(text: &str) -> Result<Self, String> {
        let count = (text != "auto").then(|| text.parse()).transpose();
        count.map(Self).map_err(|_| "a whole number, or auto".into())
    }

    fn to_json(&self) -> Value {
        self.0.map_or("auto".into(), Value::from)
    }
}

training::settings! {
    /// A classifier of images, by visual words or Fisher vectors.
    pub struct BowSettings: "Recipe (defaults come from the preset, and are printed)" {
        /// best: Fisher vectors of RootSIFT and texture; paper: K-RBM words on SIFT (default best).
        preset: Preset,
        /// The local descriptor (default sift).
        features: Features,
        /// The model of the descriptors.
        vocabulary: Vocabulary,
        /// What is pooled over each region.
        encoding: Encoding,
        /// Whether small patches at three scales are coded too.
        texture: bool => value("yes|no"),
        /// Whether colour is used (default: if a quarter of the images have it).
        pub colour: bool => value("yes|no"),
        /// Pixels in a SIFT bin, for each scale, such as 4,8.
        bin_sizes: Vec<usize> => value("SIZES"),
        /// Whether SIFT is RootSIFT.
        root: bool => value("yes|no"),
        /// Leave out SIFT descriptors with a lower mean gradient, for grey levels from 0 to 1.
        least_contrast: f32 => value("GRADIENT"),
        /// Side of a patch.
        patch_size: usize => value("PIXELS"),
        /// Distance between descriptors.
        step: usize => value("PIXELS"),
        /// Reduce descriptors to this many principal components; 0 keeps them whole.
        pca: usize => value("N"),
        /// Whether each descriptor's place is appended to it.
        positions: bool => value("yes|no"),
        /// How far a place varies, beside the descriptors' widest column.
        position_weight: f32 => value("FACTOR"),
        /// Words in all (K1 × K2), or the Gaussians of a Fisher vector.
        words: usize => value("N"),
        /// RBMs (K1); auto chooses by cross-validation.
        machines: CountOrAuto => short('k').value("K1|auto"),
        /// Hidden units of each RBM.
        dim: usize => value("J"),
        /// Train the RBMs with annealed soft assignment.
        soft: bool = false,
        /// Most RBMs that share a descriptor in a Fisher vector.
        votes: usize => value("N"),
        /// Whether an RBM's Fisher code has the gradients by its weights too.
        products: bool => value("yes|no"),
        /// Nearest words that share a descriptor's vote.
        neighbours: usize => value("N"),
        /// Last level of the spatial pyramid; 0 is the whole image alone.
        levels: usize => value("L"),
        /// Whether three horizontal bands are pooled too.
        bands: bool => value("yes|no"),
        /// Divide each component of a Fisher vector by its length to this power, from 0 to 1.
        balance: f32 => value("POWER"),
        /// Share of a Fisher vector that goes to how often each component is used, from 0 to 1.
        counts: f32 => value("SHARE"),
        /// Descriptors that the vocabulary is fitted on.
        sample: usize => value("N"),
        /// Cap on the vocabulary's passes over them.
        epochs: usize => value("N"),
        /// The SVM's cost of a margin violation (default: by cross-validation).
        cost: f32 => short('c').value("C"),
        /// The SVM's solver (default dual).
        solver: Solver,
        /// Seeds the random choices.
        seed: u64 = 0,
    }
    state { has_former_defaults: bool, }
}

/// The settings that release 0.1 did not have.
const ADDED: [&str; 6] = ["counts", "texture", "colour", "position_weight", "votes", "products"];

impl BowSettings {
    /// These settings, for a checkpoint of this `job`. One from release 0.1 goes on with its defaults.
    pub fn resuming(self, job: &Fields) -> Self {
        let given = self.to_fields();
        let is_former = ADDED.iter().all(|&key| !job.contains_key(key) && !given.contains_key(key));
        Self { has_former_defaults: is_former, ..self }
    }

    /// The preset's recipe, with the overrides.
    pub fn recipe(&self) -> Recipe {
        let (preset, features) =
            (self.preset.unwrap_or_default(), self.features.unwrap_or(Features::Sift));
        let mut recipe = Recipe::new(preset, features, self.vocabulary, self.encoding);
        if self.has_former_defaults {
            recipe = recipe.with_former_defaults(preset);
        }
        recipe.colour = self.colour.or(recipe.colour);
        overlay!(self => recipe: texture, position_weight, votes, products, counts);
        overlay!(self => recipe: bin_sizes, root, least_contrast, patch_size, step, positions);
        overlay!(self => recipe: words, dim, neighbours, levels, bands, balance, sample, epochs);
        recipe.pca = self.pca.or(recipe.pca).filter(|&count| count > 0);
        recipe.machines = self.machines.map_or(recipe.machines, |given| given.0);
        recipe.soft |= self.soft;
        recipe
    }

    /// What fits the classifier.
    pub fn estimator(&self) -> Bow {
        let bow = Bow::new(self.recipe()).seed(self.seed).solver(self.solver.unwrap_or_default());
        self.cost.into_iter().fold(bow, Bow::cost)
    }

    /// What a checkpoint must match.
    pub fn identify(&self) -> Fields {
        let svm = json!({ "cost": self.cost, "pegasos": self.solver == Some(Solver::Pegasos), "seed": self.seed });
        let is_known = |key: &str| !(self.has_former_defaults && ADDED.contains(&key));
        fields(self.recipe())
            .into_iter()
            .filter(|(key, _)| is_known(key))
            .chain(fields(svm))
            .collect()
    }

    /// The values that `model` was fitted with, without those that its parts do not read.
    pub fn used(&self, model: &BowModel) -> Fields {
        let recipe = model.encoder().recipe();
        let is_used = |key: &str| match key {
            "bin_sizes" | "root" | "least_contrast" => recipe.features == Features::Sift,
            "balance" | "counts" => recipe.encoding == Encoding::Fisher,
            "position_weight" => recipe.positions,
            "votes" | "products" => {
                (recipe.vocabulary, recipe.encoding) == (Vocabulary::KRbm, Encoding::Fisher)
            }
            "patch_size" => recipe.features == Features::Patches,
            "machines" | "dim" | "soft" => recipe.vocabulary == Vocabulary::KRbm,
            "words" => recipe.encoding == Encoding::Words || recipe.vocabulary == Vocabulary::Gmm,
            "neighbours" => {
                recipe.encoding == Encoding::Words && recipe.vocabulary != Vocabulary::Gmm
            }
            _ => true,
        };
        let (cost, solver) = (model.svm().cost(), self.solver.unwrap_or_default().to_json());
        let svm = fields(json!({ "cost": cost, "solver": solver, "seed": self.seed }));
        fields(recipe).into_iter().filter(|(key, _)| is_used(key)).chain(svm).collect()
    }
}

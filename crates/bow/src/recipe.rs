//! Every setting between pixels and an image's vector.

use serde::{Deserialize, Serialize};
use training::{Error, Result, check};

training::choices! {
    /// A starting point for a [`Recipe`].
    #[derive(Default)]
    pub enum Preset {
        /// RootSIFT at several scales and fine texture, as Fisher vectors over Gaussian mixtures.
        #[default]
        Best = "best",
        /// The K-RBM paper's pipeline: SIFT at one scale, 1000 two-level words, a level-2 pyramid and
        /// the χ² map.
        Paper = "paper",
    }
}

training::choices! {
    /// The local descriptor.
    #[derive(Serialize, Deserialize)]
    #[serde(rename_all = "lowercase")]
    pub enum Features {
        /// Dense SIFT.
        Sift = "sift",
        /// Contrast-normalised, whitened patches of pixels.
        Patches = "patches",
    }
}

training::choices! {
    /// The model of the descriptors.
    #[derive(Serialize, Deserialize)]
    #[serde(rename_all = "lowercase")]
    pub enum Vocabulary {
        /// K-RBMs; for words, with k-means in each machine's hidden space.
        KRbm = "krbm",
        /// k-means, which gives only words.
        KMeans = "kmeans",
        /// A diagonal Gaussian mixture.
        Gmm = "gmm",
    }
}

training::choices! {
    /// What is summed over a region's descriptors.
    #[derive(Serialize, Deserialize)]
    #[serde(rename_all = "lowercase")]
    pub enum Encoding {
        /// Counts of words, passed through the χ² map.
        Words = "words",
        /// How the descriptors' first and second moments depart from each component's.
        Fisher = "fisher",
    }
}

/// How images become vectors. Start from a constructor, then change any field.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Recipe {
    /// The local descriptor.
    pub features: Features,
    /// The model of the descriptors.
    pub vocabulary: Vocabulary,
    /// What is pooled.
    pub encoding: Encoding,
    /// Whether small patches at three scales are coded too, by a vocabulary of their own.
    #[serde(default)]
    pub texture: bool,
    /// Whether colour is used: as local statistics beside the descriptors, and in patches too. With `None`, it is
    /// if a quarter of the training images have it.
    #[serde(default)]
    pub colour: Option<bool>,
    /// For SIFT: the pixels in a spatial bin, at each scale.
    pub bin_sizes: Vec<usize>,
    /// For SIFT: whether it is RootSIFT.
    pub root: bool,
    /// For SIFT: descriptors with a lower mean gradient, for grey levels in `0..=1`, are left out.
    pub least_contrast: f32,
    /// For patches: the pixels on a side.
    pub patch_size: usize,
    /// The pixels between descriptors.
    pub step: usize,
    /// The principal components that descriptors are reduced to.
    pub pca: Option<usize>,
    /// Whether each descriptor's place in the image is appended to it.
    pub positions: bool,
    /// How far a place varies, beside the descriptors' widest column.
    #[serde(default = "one")]
    pub position_weight: f32,
    /// The words in all, or the Gaussians of a Fisher vector.
    pub words: usize,
    /// The RBMs, K₁; each gets K₂ = `words` / K₁ words. With `None`, [`Bow`](crate::Bow) chooses
    /// by cross-validation.
    pub machines: Option<usize>,
    /// The hidden units of each RBM.
    pub dim: usize,
    /// Whether the RBMs are trained with annealed soft assignment.
    pub soft: bool,
    /// For Fisher vectors: the most RBMs that share a descriptor.
    #[serde(default = "one")]
    pub votes: usize,
    /// For Fisher vectors: whether an RBM's code has the gradients by its weights too.
    #[serde(default = "yes")]
    pub products: bool,
    /// The nearest k-means or two-level words that share a descriptor's vote.
    pub neighbours: usize,
    /// The pyramid's last level: level `l` has 2ˡ × 2ˡ regions.
    pub levels: usize,
    /// Whether three horizontal bands are regions too.
    pub bands: bool,
    /// For Fisher vectors: each component's part is divided by its length to this power, from 0 to 1,
    /// so that a texture that fills the image does not drown the rest.
    #[serde(default)]
    pub balance: f32,
    /// For Fisher vectors: the share of their squared length that goes to the roots of the components'
    /// counts. The gradients alone hardly tell which components an image uses.
    #[serde(default)]
    pub counts: f32,
    /// The descriptors that the vocabulary is fitted on.
    pub sample: usize,
    /// The cap on the vocabulary's epochs.
    pub epochs: usize,
}

// What recipes that were stored without these settings meant.
fn one<T: From<u8>>() -> T {
    1.into()
}

fn yes() -> bool {
    true
}

impl Recipe {
    /// [`Preset::Best`] as it stands.
    pub fn best() -> Self {
        Self::new(Preset::Best, Features::Sift, None, None)
    }

    /// [`Preset::Paper`] as it stands.
    pub fn paper() -> Self {
        Self::new(Preset::Paper, Features::Sift, None, None)
    }

    /// The recipe for an [`Embedding`](crate::Embedding): the best one, pooled over the whole image,
    /// with counts.
    pub fn unlabelled() -> Self {
        Self { levels: 0, bands: false, counts: 0.3, ..Self::best() }
    }

    /// A preset with some of its parts replaced. The scales, the sizes and the pooling are those
    /// that suit the preset, the vocabulary and the encoding.
    pub fn new(
        preset: Preset,
        features: Features,
        vocabulary: Option<Vocabulary>,
        encoding: Option<Encoding>,
    ) -> Self {
        let is_paper = preset == Preset::Paper;
        let has_words = is_paper || vocabulary == Some(Vocabulary::KMeans);
        let encoding =
            encoding.unwrap_or(if has_words { Encoding::Words } else { Encoding::Fisher });
        let vocabulary = vocabulary.unwrap_or(match (preset, encoding) {
            (Preset::Paper, _) => Vocabulary::KRbm,
            (Preset::Best, Encoding::Words) => Vocabulary::KMeans,
            (Preset::Best, Encoding::Fisher) => Vocabulary::Gmm,
        });
        // Chosen by cross-validation, for each vocabulary on its own.
        let (bin_sizes, least_contrast) = match (preset, vocabulary) {
            (Preset::Paper, _) => (vec![6], 0.0),
            (Preset::Best, Vocabulary::Gmm) => (vec![4, 7, 10, 14], 0.01),
            (Preset::Best, _) => (vec![3, 5, 8, 12], 0.007),
        };
        let words = Self {
            features,
            vocabulary,
            encoding,
            texture: false,
            colour: None,
            bin_sizes,
            root: !is_paper,
            least_contrast,
            patch_size: 12,
            step: if is_paper { 6 } else { 5 },
            pca: None,
            positions: false,
            position_weight: 1.0,
            words: 1000,
            machines: Some(20),
            dim: if features == Features::Sift { 20 } else { 36 },
            soft: false,
            votes: 8,
            products: false,
            neighbours: 3,
            levels: 2,
            bands: false,
            balance: 0.5,
            counts: 0.0,
            sample: 100_000,
            epochs: 10,
        };
        match encoding {
            Encoding::Words => words,
            Encoding::Fisher => Self {
                texture: !is_paper && features == Features::Sift,
                pca: Some(62),
                positions: true,
                position_weight: if vocabulary == Vocabulary::Gmm { 3.0 } else { 1.5 },
                words: 128,
                machines: Some(128),
                dim: 2,
                levels: 1,
                bands: true,
                ..words
            },
        }
    }

    /// The same with the defaults of release 0.1, for the checkpoints that it wrote.
    pub(crate) fn with_former_defaults(self, preset: Preset) -> Self {
        let mut former = Self {
            texture: false,
            colour: Some(false),
            position_weight: 1.0,
            votes: 1,
            products: true,
            ..self
        };
        if preset == Preset::Best {
            (former.bin_sizes, former.least_contrast) = (vec![2, 4, 6, 9], 0.005);
        }
        if former.encoding == Encoding::Fisher {
            (former.pca, former.machines, former.dim) = (Some(64), Some(32), 8);
            former.levels = usize::from(former.vocabulary == Vocabulary::Gmm);
        }
        former
    }

    pub(crate) fn has_colour(&self) -> bool {
        self.colour == Some(true)
    }

    pub(crate) fn has_counts(&self) -> bool {
        self.encoding == Encoding::Fisher && self.counts > 0.0
    }

    pub(crate) fn check(&self) -> Result<()> {
        if (self.vocabulary, self.encoding) == (Vocabulary::KMeans, Encoding::Fisher) {
            let problem = "is kmeans, which has no Fisher encoding; choose gmm or krbm, or words";
            return Err(Error::setting("vocabulary", problem));
        }
        check::within("least contrast", self.least_contrast, 0.0..1.0, "from 0 to below 1")?;
        check::within("words", self.words, 1..=1 << 16, "from 1 to 65536")?;
        check::within("machines", self.machines.unwrap_or(1), 1..=4096, "from 1 to 4096")?;
        check::within("dim", self.dim, 1..=1024, "from 1 to 1024 hidden units")?;
        check::within("neighbours", self.neighbours, 1..=32, "from 1 to 32")?;
        check::within("votes", self.votes, 1..=32, "from 1 to 32")?;
        check::within("position weight", self.position_weight, 0.0..=100.0, "from 0 to 100")?;
        check::within("balance", self.balance, 0.0..=1.0, "from 0 to 1")?;
        check::within("counts", self.counts, 0.0..=1.0, "from 0 to 1")?;
        check::within("levels", self.levels, 0..=3, "from 0 to 3")?;
        check::at_least("sample", self.sample, 1)?;
        check::at_least("epochs", self.epochs, 1)
    }
}

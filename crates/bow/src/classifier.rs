//! An encoder followed by a linear SVM.

use classify::{LinearSvm, LinearSvmModel, Solver, Truth};
use ndarray::{Array2, ArrayView2};
use training::{Context, History, Model, Output, Result, Rows, check};
use vision_features::Images;

use crate::vectors::{OpenScratch, with_vectors};
use crate::{Encoder, Encoding, Recipe, Vocabulary};

/// The settings of an image classifier.
#[derive(Clone, Debug)]
pub struct Bow {
    recipe: Recipe,
    svm: LinearSvm,
    seed: u64,
    scratch: Option<OpenScratch>,
}

impl Bow {
    /// A classifier on this recipe's vectors.
    pub fn new(recipe: Recipe) -> Self {
        Self { recipe, svm: LinearSvm::new(), seed: 0, scratch: None }
    }

    /// Where vectors go that the budget cannot hold.
    #[doc(hidden)]
    pub fn scratch(self, open: OpenScratch) -> Self {
        Self { scratch: Some(open), ..self }
    }

    /// The SVM's `C`; unless set, it is chosen by cross-validation.
    pub fn cost(self, c: f32) -> Self {
        Self { svm: self.svm.cost(c), ..self }
    }

    /// The SVM's solver.
    pub fn solver(self, solver: Solver) -> Self {
        Self { svm: self.svm.solver(solver), ..self }
    }

    /// Seeds the random choices (default 0).
    pub fn seed(self, seed: u64) -> Self {
        Self { svm: self.svm.seed(seed), seed, ..self }
    }

    /// Classes are numbered from 0. Fails on a setting out of range, on a single class, or unless
    /// each image has a label.
    pub fn fit(&self, images: &dyn Images, labels: &[usize]) -> Result<BowModel> {
        self.fit_with(images, labels, &Context::new())
    }

    /// [`fit`](Self::fit), run as `context` says.
    pub fn fit_with(
        &self,
        images: &dyn Images,
        labels: &[usize],
        context: &Context,
    ) -> Result<BowModel> {
        self.fit_truth(images, Truth::Labels(labels), context)
    }

    /// For images that show any number of classes. `flags` is images × classes: 1 for present, −1
    /// for absent, 0 for an image that the class ignores.
    pub fn fit_flags_with(
        &self,
        images: &dyn Images,
        flags: ArrayView2<i8>,
        context: &Context,
    ) -> Result<BowModel> {
        self.fit_truth(images, Truth::Flags(flags), context)
    }

    /// The mean class accuracy that cross-validation on these images gives, for comparing recipes.
    pub fn validate_with(
        &self,
        images: &dyn Images,
        labels: &[usize],
        context: &Context,
    ) -> Result<f64> {
        let encoder = Encoder::fit(&self.recipe, images, self.seed, context)?;
        self.merit(&encoder, images, Truth::Labels(labels), context)
    }

    fn fit_truth(&self, images: &dyn Images, truth: Truth, context: &Context) -> Result<BowModel> {
        self.svm.check(images.count(), truth)?;
        context.install(|| {
            let is_open =
                self.recipe.vocabulary == Vocabulary::KRbm && self.recipe.machines.is_none();
            let encoder = context.once(|context| match is_open {
                true => self.choose_machines(images, truth, context),
                false => Encoder::fit(&self.recipe, images, self.seed, context),
            })?;
            let svm = context.once(|context| {
                with_vectors(encoder.view(images, context)?, self.scratch, context, |x| {
                    self.svm.fit_truth(x, truth, context)
                })
            })?;
            Ok(BowModel { encoder, svm })
        })
    }

    fn merit(
        &self,
        encoder: &Encoder,
        images: &dyn Images,
        truth: Truth,
        context: &Context,
    ) -> Result<f64> {
        with_vectors(encoder.view(images, context)?, self.scratch, context, |x| {
            self.svm.cross_validate(x, truth, context)
        })
    }

    fn choose_machines(
        &self,
        images: &dyn Images,
        truth: Truth,
        context: &Context,
    ) -> Result<Encoder> {
        let candidates: &[usize] = match self.recipe.encoding {
            Encoding::Words => &[5, 8, 10, 20, 40],
            // With products, a code is five times as long.
            Encoding::Fisher if self.recipe.products => &[8, 16, 24, 32],
            Encoding::Fisher => &[32, 64, 128, 192],
        };
        let fit = |machines: usize| {
            let recipe = Recipe { machines: Some(machines), ..self.recipe.clone() };
            context.once(|context| {
                let encoder = Encoder::fit(&recipe, images, self.seed, context)?;
                Ok((self.merit(&encoder, images, truth, context)?, encoder))
            })
        };
        let keep_better = |best: (f64, Encoder), &machines: &usize| {
            fit(machines).map(|next| if next.0 > best.0 { next } else { best })
        };
        Ok(candidates[1..].iter().try_fold(fit(candidates[0])?, keep_better)?.1)
    }
}

/// The classifier that [`Bow`] trained.
#[derive(Clone, Debug, PartialEq)]
pub struct BowModel {
    encoder: Encoder,
    svm: LinearSvmModel,
}

impl BowModel {
    /// What turns images into vectors.
    pub fn encoder(&self) -> &Encoder {
        &self.encoder
    }

    /// What labels the vectors.
    pub fn svm(&self) -> &LinearSvmModel {
        &self.svm
    }

    /// The class of each image.
    pub fn predict(&self, images: &dyn Images) -> Result<Vec<usize>> {
        self.predict_with(images, &Context::new())
    }

    /// [`predict`](Self::predict), run as `context` says.
    pub fn predict_with(&self, images: &dyn Images, context: &Context) -> Result<Vec<usize>> {
        self.svm.predict_with(&self.encoder.view(images, context)?, context)
    }

    /// Images × classes; higher is better.
    pub fn scores(&self, images: &dyn Images) -> Result<Array2<f32>> {
        self.scores_with(images, &Context::new())
    }

    /// [`scores`](Self::scores), run as `context` says.
    pub fn scores_with(&self, images: &dyn Images, context: &Context) -> Result<Array2<f32>> {
        self.svm.scores_with(&self.encoder.view(images, context)?, context)
    }

    #[doc(hidden)]
    pub(crate) fn from_parts(encoder: Encoder, svm: LinearSvmModel) -> Result<Self> {
        check::parts(encoder.columns() == svm.columns(), "image")?;
        Ok(Self { encoder, svm })
    }
}

/// As a model of rows, it takes the encoder's vectors.
impl Model for BowModel {
    fn columns(&self) -> usize {
        self.encoder.columns()
    }

    fn label_count(&self) -> usize {
        self.svm.classes()
    }

    fn output(&self, output: Output, x: &dyn Rows, context: &Context) -> Result<Array2<f32>> {
        self.svm.output(output, x, context)
    }

    fn histories(&self) -> Vec<&History> {
        vec![self.encoder.history()]
    }

    fn objective(&self) -> &'static str {
        "objective of the vocabulary"
    }
}

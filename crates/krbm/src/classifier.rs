//! Supervised K-RBMs: one K-RBM for each class, and a row goes to the class that reconstructs it best.

use classify::ByClass;
use classify::by_class::{
    Reconstructs, fit_each_class, rows_by_class, same_classes, subspace_shape, subspace_variants,
};
use training::{Assigner, Context, Estimator, Examples, Result, Role, Rows, substream};

use crate::settings::Hidden;
use crate::{KRbm, KRbmModel};

training::settings! {
    /// Supervised K-RBMs: a row goes to the class that reconstructs it best.
    pub struct KRbmClassifier: "Subspaces" {
        /// Subspaces for each class, at most one for each of its rows (default: from the data's shape).
        pub k: usize => short('k').fixed(),
        /// Hidden units of each (default: from the data's shape).
        pub dim: usize => value("Q").fixed(),
    }
    including {
        each: KRbm = [
            "restarts", "visible", "start", "epochs", "tolerance", "seed",
            "batch", "rate", "momentum", "weight_decay", "sample_hidden",
        ],
    }
    state { earlier: Option<KRbmClassifierModel>, }
}

impl KRbmClassifier {
    /// All defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Trains each class as `settings` would, but for their `k` and hidden size.
    pub fn like(settings: KRbm) -> Self {
        Self { k: None, dim: None, each: settings, earlier: None }
    }

    /// Seeds the random choices (default 0).
    pub fn seed(self, seed: u64) -> Self {
        Self { each: self.each.seed(seed), ..self }
    }

    /// Starts each class from its machines in `model`, whose number and size then hold.
    pub fn start_from(self, model: KRbmClassifierModel) -> Self {
        Self { earlier: Some(model), ..self }
    }

    /// `labels` gives each row's class, numbered from 0 without a gap. Fails as [`KRbm::fit`] does,
    /// or on fewer than two classes.
    pub fn fit(&self, x: &impl Rows, labels: &[usize]) -> Result<KRbmClassifierModel> {
        self.fit_with(x, labels, &Context::new())
    }

    /// [`fit`](Self::fit), run as `context` says.
    pub fn fit_with(
        &self,
        x: &impl Rows,
        labels: &[usize],
        context: &Context,
    ) -> Result<KRbmClassifierModel> {
        self.fit_examples(Examples::labelled(x, labels), context)
    }
}

impl Estimator for KRbmClassifier {
    type Model = KRbmClassifierModel;
    const ROLE: Role = Role::Classifier;

    fn fit_examples(&self, examples: Examples, context: &Context) -> Result<Self::Model> {
        let (x, labels) = (examples.rows, examples.classes()?);
        training::stage!("krbm classifier");
        let classes = rows_by_class(x, labels)?;
        self.earlier.iter().try_for_each(|model| same_classes(model.classes().len(), &classes))?;
        let (k, dim) = subspace_shape(self.k, self.dim, &classes, x.column_count());
        fit_each_class(x, &classes, context, |class, rows, context| {
            let mut settings =
                self.each.for_weights().seed(substream(self.each.seed, class as u64));
            settings.k = k.min(rows.row_count()).into();
            settings.hidden =
                if dim == 0 && self.dim.is_none() { Hidden::Idle } else { Hidden::Same(dim) };
            settings.partition = kflats::Start::KMeans;
            let settings = self.earlier.iter().fold(settings, |settings, model| {
                settings.start_from(model.classes()[class].clone())
            });
            settings.fit_with(&rows, context)
        })
    }

    fn settle(&mut self, model: &Self::Model) -> Vec<String> {
        self.k = model.classes().iter().map(KRbmModel::k).max();
        self.dim = Some(model.classes()[0].dims()[0]);
        Vec::new()
    }

    fn warm_start(self, model: Self::Model) -> Result<Self> {
        Ok(self.start_from(model))
    }

    fn variants(&self, examples: Examples, _: &Context) -> Result<Vec<Self>> {
        let shapes = subspace_variants(self.k, self.dim, 1, examples)?;
        Ok(shapes.into_iter().map(|(k, dim)| Self { k, dim, ..self.clone() }).collect())
    }
}

/// The machines that [`KRbmClassifier`] trained.
pub type KRbmClassifierModel = ByClass<KRbmModel>;

impl Reconstructs for KRbmModel {
    fn assigner(&self, context: &Context) -> Assigner<'_> {
        self.assigner(context)
    }
}

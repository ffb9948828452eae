//! Supervised K-RBMs: one K-RBM for each class, and a row goes to the class that reconstructs it best.

use classify::by_class::{Plan, Reconstructs};
use classify::{ByClass, ClassWeight};
use training::{Assigner, Context, Estimator, Examples, Result, Role, Rows, View};

use crate::settings::Hidden;
use crate::{KRbm, KRbmModel, Visible};

training::settings! {
    /// Supervised K-RBMs: a row goes to the class that reconstructs it best.
    pub struct KRbmClassifier: "Subspaces" {
        /// Subspaces for each class, at most one for each of its rows (default: from the data's shape).
        pub k: usize => short('k').fixed(),
        /// Hidden units of each (default: from the data's shape).
        pub dim: usize => value("Q").fixed(),
        /// Whether the rows are first prepared as suits them (default: auto; raw with -k or --dim).
        pub view: View => fixed(),
        /// Calibrate the probabilities as if all classes were equally common; the labels already treat them so.
        pub class_weight: ClassWeight => value("balanced"),
    }
    including {
        each: KRbm = [
            "restarts", "visible", "start", "epochs", "tolerance", "seed",
            "batch", "rate", "momentum", "weight_decay", "sample_hidden",
        ],
    }
    state { earlier: Option<KRbmClassifierModel>, is_trial: bool, }
}

impl KRbmClassifier {
    /// All defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Trains each class as `settings` would, but for their `k` and hidden size.
    pub fn like(settings: KRbm) -> Self {
        Self { each: settings, ..Self::default() }
    }

    /// Seeds the random choices (default 0).
    pub fn seed(self, seed: u64) -> Self {
        Self { each: self.each.seed(seed), ..self }
    }

    /// Starts each class from its machines in `model`, whose number and size then hold. A
    /// class without rows stays as it is, and new classes may follow those of `model`.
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

    fn plan(&self) -> Plan<'_, KRbmModel> {
        let Self { k, dim, class_weight, is_trial, .. } = *self;
        Plan {
            k,
            dim,
            view: self.view.or((self.each.visible == Visible::Binary).then_some(View::Raw)),
            class_weight,
            earlier: self.earlier.as_ref(),
            is_trial,
            seed: self.each.seed,
        }
    }
}

impl Estimator for KRbmClassifier {
    type Model = KRbmClassifierModel;
    const ROLE: Role = Role::Classifier;

    fn fit_examples(&self, examples: Examples, context: &Context) -> Result<Self::Model> {
        training::stage!("krbm classifier");
        self.plan().fit(examples, context, |class, context| {
            let mut settings = self.each.for_weights().seed(class.seed);
            settings.k = class.k.into();
            settings.hidden = if class.dim == 0 && self.dim.is_none() {
                Hidden::Idle
            } else {
                Hidden::Same(class.dim)
            };
            settings.partition = kflats::Start::KMeans;
            class
                .earlier
                .cloned()
                .into_iter()
                .fold(settings, KRbm::start_from)
                .fit_with(&class.rows, context)
        })
    }

    fn settle(&mut self, model: &Self::Model) -> Vec<String> {
        self.view = Some(model.view());
        self.k = model.parts().1.iter().map(KRbmModel::k).max();
        self.dim = Some(model.parts().1[0].dims()[0]);
        self.plan().warnings()
    }

    fn warm_start(self, model: Self::Model) -> Result<Self> {
        Ok(self.start_from(model))
    }

    fn for_trial(self) -> Self {
        Self { is_trial: true, ..self }
    }

    fn variants(&self, examples: Examples, context: &Context) -> Result<Vec<Self>> {
        let shapes = self.plan().variants(1, examples, context)?;
        Ok(shapes
            .into_iter()
            .map(|(k, dim)| Self { k, dim, view: Some(self.plan().view()), ..self.clone() })
            .collect())
    }
}

/// The machines that [`KRbmClassifier`] trained.
pub type KRbmClassifierModel = ByClass<KRbmModel>;

impl Reconstructs for KRbmModel {
    fn assigner(&self, context: &Context) -> Assigner<'_> {
        self.assigner(context)
    }
}

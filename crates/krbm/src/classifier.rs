//! Supervised K-RBMs: one K-RBM for each class, and a row goes to the class that reconstructs it best.

use classify::ByClass;
use classify::by_class::{
    Reconstructs, fit_each_class, rows_by_class, same_classes, subspace_shape,
};
use training::{Assigner, Context, Result, Rows, substream};

use crate::settings::Hidden;
use crate::{KRbm, KRbmModel};

/// The settings of supervised K-RBMs. Those left unset are worked out from the data.
#[derive(Clone, Debug)]
pub struct KRbmClassifier {
    k: Option<usize>,
    dim: Option<usize>,
    each: KRbm,
    earlier: Option<KRbmClassifierModel>,
}

impl Default for KRbmClassifier {
    fn default() -> Self {
        Self::like(KRbm::new(1))
    }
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

    /// The machines of each class; a class with fewer rows gets one for each row.
    pub fn k(self, k: usize) -> Self {
        Self { k: Some(k), ..self }
    }

    /// The hidden units of each machine.
    pub fn dim(self, dim: usize) -> Self {
        Self { dim: Some(dim), ..self }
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
        self.fit_rows(x, labels, context)
    }

    fn fit_rows(
        &self,
        x: &dyn Rows,
        labels: &[usize],
        context: &Context,
    ) -> Result<KRbmClassifierModel> {
        let classes = rows_by_class(x, labels)?;
        self.earlier.iter().try_for_each(|model| same_classes(model.classes().len(), &classes))?;
        let (k, dim) = subspace_shape(self.k, self.dim, &classes, x.column_count());
        fit_each_class(x, &classes, context, |class, rows, context| {
            let mut settings = self.each.clone().seed(substream(self.each.seed, class as u64));
            settings.k = k.min(rows.row_count());
            settings.hidden =
                if dim == 0 && self.dim.is_none() { Hidden::Idle } else { Hidden::Same(dim) };
            settings.partition = kflats::Start::KMeans;
            let settings = self.earlier.iter().fold(settings, |settings, model| {
                settings.start_from(model.classes()[class].clone())
            });
            settings.fit_rows(rows, context)
        })
    }
}

/// The machines that [`KRbmClassifier`] trained.
pub type KRbmClassifierModel = ByClass<KRbmModel>;

impl Reconstructs for KRbmModel {
    fn assigner(&self, context: &Context) -> Assigner<'_> {
        self.assigner(context)
    }
}

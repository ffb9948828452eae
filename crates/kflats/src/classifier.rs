//! Supervised k q-flats: flats for each class, and a row goes to the class of the nearest.

use classify::ByClass;
use classify::by_class::{
    Reconstructs, fit_each_class, rows_by_class, same_classes, subspace_shape,
};
use training::{Assigner, Context, Result, Rows, substream};

use crate::{KFlats, KFlatsModel, Start};

/// The settings of supervised k q-flats. Those left unset are worked out from the data.
#[derive(Clone, Debug, Default)]
pub struct KFlatsClassifier {
    k: Option<usize>,
    dim: Option<usize>,
    through_origin: bool,
    restarts: Option<usize>,
    seed: u64,
    earlier: Option<KFlatsClassifierModel>,
}

impl KFlatsClassifier {
    /// All defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The flats of each class; a class with fewer rows gets one for each row.
    pub fn k(self, k: usize) -> Self {
        Self { k: Some(k), ..self }
    }

    /// The dimension of each flat.
    pub fn dim(self, dim: usize) -> Self {
        Self { dim: Some(dim), ..self }
    }

    /// Makes the flats linear subspaces.
    pub fn through_origin(self, through_origin: bool) -> Self {
        Self { through_origin, ..self }
    }

    /// Fits each class this many times (default 1), and keeps the fit with the least error.
    pub fn restarts(self, restarts: usize) -> Self {
        Self { restarts: Some(restarts), ..self }
    }

    /// Seeds the random choices (default 0).
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Starts each class from its flats in `model`, whose number and dimension then hold.
    pub fn start_from(self, model: KFlatsClassifierModel) -> Self {
        Self { earlier: Some(model), ..self }
    }

    /// `labels` gives each row's class, numbered from 0 without a gap. Fails as [`KFlats::fit`] does,
    /// or on fewer than two classes.
    pub fn fit(&self, x: &impl Rows, labels: &[usize]) -> Result<KFlatsClassifierModel> {
        self.fit_with(x, labels, &Context::new())
    }

    /// [`fit`](Self::fit), run as `context` says.
    pub fn fit_with(
        &self,
        x: &impl Rows,
        labels: &[usize],
        context: &Context,
    ) -> Result<KFlatsClassifierModel> {
        self.fit_rows(x, labels, context)
    }

    fn fit_rows(
        &self,
        x: &dyn Rows,
        labels: &[usize],
        context: &Context,
    ) -> Result<KFlatsClassifierModel> {
        let classes = rows_by_class(x, labels)?;
        self.earlier.iter().try_for_each(|model| same_classes(model.classes().len(), &classes))?;
        let (k, dim) = subspace_shape(self.k, self.dim, &classes, x.column_count());
        let dim = self.dim.unwrap_or(dim.max(usize::from(self.through_origin)));
        fit_each_class(x, &classes, context, |class, rows, context| {
            let flats = KFlats::new(k.min(rows.row_count()))
                .dim(dim)
                .through_origin(self.through_origin)
                .start(Start::KMeans);
            let flats = self
                .earlier
                .iter()
                .fold(flats, |flats, model| flats.start_from(model.classes()[class].clone()));
            flats
                .restarts(self.restarts.unwrap_or(1))
                .seed(substream(self.seed, class as u64))
                .fit_with(&rows, context)
        })
    }
}

/// The flats that [`KFlatsClassifier`] found.
pub type KFlatsClassifierModel = ByClass<KFlatsModel>;

impl Reconstructs for KFlatsModel {
    fn assigner(&self, context: &Context) -> Assigner<'_> {
        self.assigner(context)
    }
}

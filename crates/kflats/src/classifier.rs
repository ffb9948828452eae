//! Supervised k q-flats: flats for each class, and a row goes to the class of the nearest.

use classify::ByClass;
use classify::by_class::{
    Reconstructs, fit_each_class, rows_by_class, same_classes, subspace_shape, subspace_variants,
};
use training::{Assigner, Context, Estimator, Examples, Result, Role, Rows, substream};

use crate::{KFlats, KFlatsModel, Start};

training::settings! {
    /// Supervised k q-flats: a row goes to the class of the nearest flat.
    pub struct KFlatsClassifier: "Subspaces" {
        /// Subspaces for each class, at most one for each of its rows (default: from the data's shape).
        pub k: usize => short('k').fixed(),
        /// Dimension of each (default: from the data's shape).
        pub dim: usize => value("Q").fixed(),
        /// Fits of each class; the one with the least error is kept.
        pub restarts: usize = 1 => value("R"),
        /// Fit linear subspaces rather than affine flats.
        pub through_origin: bool = false => fixed(),
        /// Seeds the random choices.
        pub seed: u64 = 0,
    }
    state { earlier: Option<KFlatsClassifierModel>, }
}

impl KFlatsClassifier {
    /// All defaults.
    pub fn new() -> Self {
        Self::default()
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
        self.fit_examples(Examples::labelled(x, labels), context)
    }
}

impl Estimator for KFlatsClassifier {
    type Model = KFlatsClassifierModel;
    const ROLE: Role = Role::Classifier;

    fn fit_examples(&self, examples: Examples, context: &Context) -> Result<Self::Model> {
        let (x, labels) = (examples.rows, examples.classes()?);
        training::stage!("kflats classifier");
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
                .restarts(self.restarts)
                .seed(substream(self.seed, class as u64))
                .fit_with(&rows, context)
        })
    }

    fn settle(&mut self, model: &Self::Model) -> Vec<String> {
        self.k = model.classes().iter().map(KFlatsModel::k).max();
        self.dim = Some(model.classes()[0].dim());
        Vec::new()
    }

    fn warm_start(self, model: Self::Model) -> Result<Self> {
        Ok(self.start_from(model))
    }

    fn variants(&self, examples: Examples, _: &Context) -> Result<Vec<Self>> {
        let shapes =
            subspace_variants(self.k, self.dim, usize::from(self.through_origin), examples)?;
        Ok(shapes.into_iter().map(|(k, dim)| Self { k, dim, ..self.clone() }).collect())
    }
}

/// The flats that [`KFlatsClassifier`] found.
pub type KFlatsClassifierModel = ByClass<KFlatsModel>;

impl Reconstructs for KFlatsModel {
    fn assigner(&self, context: &Context) -> Assigner<'_> {
        self.assigner(context)
    }
}

//! The settings that all methods of rows share, and those that all methods of images do.

use preprocess::{Stage, Step, Transform};
use training::{Context, Result, Rows};

training::settings! {
    /// What is done to rows before the method sees them.
    pub struct Preprocessing: "Preprocessing (stored in the model, applied in this order)" {
        /// Missing values take their column's training median.
        pub impute: bool = false => fixed(),
        /// Weigh columns by inverse document frequency.
        idf: bool = false => fixed(),
        /// Give each column variance 1 and, unless the rows are sparse, mean 0.
        pub standardize: bool = false => fixed(),
        /// Keep this many principal components.
        pub pca: usize => value("N").fixed(),
        /// Scale each row to unit length.
        normalize: bool = false => fixed(),
    }
}

impl Preprocessing {
    /// Fits it on `x`. The `first` stages, such as a bound on outliers or a table's expansion, come
    /// before all that measures the rows.
    pub(crate) fn fit(
        &self,
        x: &dyn Rows,
        first: &[Stage],
        context: &Context,
    ) -> Result<Transform> {
        let filling =
            Transform::fit_with(self.impute.then_some(Step::Impute).as_slice(), &x, context)?;
        with_first(&filling, first)?.followed_by(&self.steps(), x, context)
    }

    pub(crate) fn steps(&self) -> Vec<Step> {
        let steps = [
            self.idf.then_some(Step::Idf),
            self.standardize.then_some(Step::Standardize),
            self.pca.map(Step::Pca),
            self.normalize.then_some(Step::Normalize),
        ];
        steps.into_iter().flatten().collect()
    }
}

/// `transform` with the stages `first` before all but its filling of missing values.
pub(crate) fn with_first(transform: &Transform, first: &[Stage]) -> Result<Transform> {
    let (filling, rest) = transform.stages().split_at(transform.imputes().into());
    Transform::from_stages(transform.columns(), [filling, first, rest].concat())
}

training::settings! {
    /// The size at which images are seen.
    pub struct Scaling: "Reading images" {
        /// Scale images down until no side is longer.
        pub longest_side: usize = 500 => value("PIXELS"),
    }
}

training::settings! {
    /// How images are seen when a method of rows clusters them.
    pub struct ImageClustering: "Reading images" {
        /// Whether colour is used (default: if a quarter of the images have it).
        pub colour: bool => value("yes|no"),
    }
    including { scaling: Scaling, }
}

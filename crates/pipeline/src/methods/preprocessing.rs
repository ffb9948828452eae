//! The settings that every method of rows has.

use preprocess::Step;

training::settings! {
    /// What is done to rows before the method sees them.
    pub struct Preprocessing: "Preprocessing (stored in the model, applied in this order)" {
        /// Weigh columns by inverse document frequency.
        idf: bool = false => fixed(),
        /// Give each column variance 1 and, unless the rows are sparse, mean 0.
        standardize: bool = false => fixed(),
        /// Keep this many principal components.
        pca: usize => value("N").fixed(),
        /// Scale each row to unit length.
        normalize: bool = false => fixed(),
    }
}

impl Preprocessing {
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

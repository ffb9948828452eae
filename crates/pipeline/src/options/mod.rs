//! Every setting of every method. A setting left as `None` is worked out from the data, and filled
//! in by fitting.

mod centres;
mod classifiers;
mod machines;
mod ssc;

use clap::Args;
use preprocess::Step;
use serde::Serialize;

pub use self::centres::{FlatStart, KFlatsOptions, KMeansOptions};
pub use self::classifiers::{
    JoinRule, KFlatsClassifierOptions, KMetricsOptions, KRbmClassifierOptions, Subspaces,
    SvmOptions, SvmSolver,
};
pub use self::machines::{
    BatchSize, CdOptions, KRbmOptions, RbmOptions, StopRule, VisibleUnits, WeightStart,
};

pub use self::ssc::SscOptions;

/// A method with its settings.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Method {
    /// k-means.
    KMeans(KMeansOptions),
    /// k q-flats.
    KFlats(KFlatsOptions),
    /// A K-RBM, or two-level clustering.
    KRbm(KRbmOptions),
    /// One RBM.
    Rbm(RbmOptions),
    /// Discriminative k-metrics.
    KMetrics(KMetricsOptions),
    /// Supervised k q-flats.
    KFlatsClassifier(KFlatsClassifierOptions),
    /// Supervised K-RBMs.
    KRbmClassifier(KRbmClassifierOptions),
    /// A linear SVM.
    Svm(SvmOptions),
}

impl Method {
    /// Its name in model files and reports.
    pub fn name(&self) -> &'static str {
        match self {
            Self::KMeans(_) => "kmeans",
            Self::KFlats(_) => "kflats",
            Self::KRbm(options) if options.words.is_some() => "krbm-words",
            Self::KRbm(_) => "krbm",
            Self::Rbm(_) => "rbm",
            Self::KMetrics(_) => "kmetrics",
            Self::KFlatsClassifier(_) => "kflats-classifier",
            Self::KRbmClassifier(_) => "krbm-classifier",
            Self::Svm(_) => "svm",
        }
    }

    /// Whether it learns from labels.
    pub fn is_classifier(&self) -> bool {
        matches!(
            self,
            Self::KMetrics(_) | Self::KFlatsClassifier(_) | Self::KRbmClassifier(_) | Self::Svm(_)
        )
    }
}

/// What is done to rows before the method sees them.
#[derive(Args, Clone, Debug, Default, Serialize)]
#[command(next_help_heading = "Preprocessing (stored in the model, applied in this order)", about = None, long_about = None)]
pub struct Preprocessing {
    /// Weigh columns by inverse document frequency
    #[arg(long)]
    pub idf: bool,
    /// Give each column variance 1 and, unless the rows are sparse, mean 0
    #[arg(long)]
    pub standardize: bool,
    /// Keep this many principal components
    #[arg(long, value_name = "N")]
    pub pca: Option<usize>,
    /// Scale each row to unit length
    #[arg(long)]
    pub normalize: bool,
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

/// Applies a setter only where there is a value for it.
pub(crate) trait SetSome: Sized {
    fn set_some<T>(self, value: Option<T>, setter: impl FnOnce(Self, T) -> Self) -> Self {
        match value {
            Some(value) => setter(self, value),
            None => self,
        }
    }
}

impl<T> SetSome for T {}

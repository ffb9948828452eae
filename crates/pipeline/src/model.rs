//! Any fitted model, behind one set of questions.

use classify::LinearSvmModel;
use kflats::{KFlatsClassifierModel, KFlatsModel};
use kmeans::KMeansModel;
use kmetrics::KMetricsModel;
use krbm::{KRbmClassifierModel, KRbmModel, TwoLevelModel};
use ndarray::{Array2, Axis};
use rbm_core::RbmModel;
use training::{Context, History, Rows};

use crate::{Error, Result};

#[derive(Clone, Debug, PartialEq)]
pub enum Model {
    KMeans(KMeansModel),
    KFlats(KFlatsModel),
    KRbm(KRbmModel),
    TwoLevel(TwoLevelModel),
    Rbm(RbmModel),
    KMetrics(KMetricsModel),
    KFlatsClassifier(KFlatsClassifierModel),
    KRbmClassifier(KRbmClassifierModel),
    Svm(LinearSvmModel),
}

impl Model {
    /// The method's name in model files and reports.
    pub fn method(&self) -> &'static str {
        match self {
            Self::KMeans(_) => "kmeans",
            Self::KFlats(_) => "kflats",
            Self::KRbm(_) => "krbm",
            Self::TwoLevel(_) => "krbm-words",
            Self::Rbm(_) => "rbm",
            Self::KMetrics(_) => "kmetrics",
            Self::KFlatsClassifier(_) => "kflats-classifier",
            Self::KRbmClassifier(_) => "krbm-classifier",
            Self::Svm(_) => "svm",
        }
    }

    /// The width of the rows that it takes.
    pub fn columns(&self) -> usize {
        match self {
            Self::KMeans(model) => model.parts().0.columns(),
            Self::KFlats(model) => model.parts().0.columns(),
            Self::KRbm(model) => model.parts().0.columns(),
            Self::TwoLevel(model) => model.first_level().parts().0.columns(),
            Self::Rbm(model) => model.parts().0.columns(),
            Self::KMetrics(model) => model.columns(),
            Self::KFlatsClassifier(model) => model.classes()[0].parts().0.columns(),
            Self::KRbmClassifier(model) => model.classes()[0].parts().0.columns(),
            Self::Svm(model) => model.parts().0.columns(),
        }
    }

    /// The number of labels that it can give.
    pub fn label_count(&self) -> usize {
        match self {
            Self::KMeans(model) => model.k(),
            Self::KFlats(model) => model.k(),
            Self::KRbm(model) => model.k(),
            Self::TwoLevel(model) => model.first_level().k() * model.words(),
            Self::Rbm(_) => 1,
            Self::KMetrics(model) => model.classes(),
            Self::KFlatsClassifier(model) => model.classes().len(),
            Self::KRbmClassifier(model) => model.classes().len(),
            Self::Svm(model) => model.classes(),
        }
    }

    pub fn is_classifier(&self) -> bool {
        matches!(
            self,
            Self::KMetrics(_) | Self::KFlatsClassifier(_) | Self::KRbmClassifier(_) | Self::Svm(_)
        )
    }

    /// Whether the cap on epochs, rather than a stopping rule, ended training.
    pub fn reached_its_cap(&self) -> bool {
        let is_cut_short = |history: &History| !history.converged && !history.epochs.is_empty();
        match self {
            Self::KFlatsClassifier(model) => {
                model.classes().iter().any(|class| is_cut_short(class.history()))
            }
            Self::KRbmClassifier(model) => {
                model.classes().iter().any(|class| is_cut_short(class.history()))
            }
            Self::Svm(model) => !model.converged(),
            _ => self.history().is_some_and(is_cut_short),
        }
    }

    /// What the method does to rows by itself.
    pub fn own_preprocessing(&self) -> Option<&'static str> {
        match self {
            Self::KMetrics(model) if model.standardizes() => Some(
                "columns standardized, as their spreads differ widely; a constant appended; unit rows",
            ),
            Self::KMetrics(_) => Some("centred unless sparse; a constant appended; unit rows"),
            Self::Svm(_) => Some("centred unless sparse; scaled by one factor"),
            Self::KRbm(_) | Self::TwoLevel(_) | Self::Rbm(_) | Self::KRbmClassifier(_) => {
                Some("centred and scaled by one factor, unless the visible units are binary")
            }
            _ => None,
        }
    }

    pub fn machines(&self) -> Option<&KRbmModel> {
        match self {
            Self::KRbm(model) => Some(model),
            Self::TwoLevel(model) => Some(model.first_level()),
            _ => None,
        }
    }

    pub fn history(&self) -> Option<&History> {
        match self {
            Self::KMeans(model) => Some(model.history()),
            Self::KFlats(model) => Some(model.history()),
            Self::Rbm(model) => Some(model.history()),
            Self::KMetrics(model) => Some(model.history()),
            _ => self.machines().map(KRbmModel::history),
        }
    }

    pub fn seeding(&self) -> Option<&str> {
        match self {
            Self::KFlats(model) => Some(model.seeding()),
            _ => self.machines().map(KRbmModel::seeding),
        }
    }

    /// Each row's label, and the mean reconstruction error where the model has one.
    pub fn predict(&self, x: &dyn Rows, context: &Context) -> Result<(Vec<usize>, Option<f64>)> {
        let (labels, error) = match self {
            Self::KMeans(model) => model.assigner(context).labels_and_error(x, context),
            Self::KFlats(model) => model.assigner(context).labels_and_error(x, context),
            Self::KRbm(model) => model.assigner(context).labels_and_error(x, context),
            Self::TwoLevel(model) => model.quantise(x, context),
            Self::Rbm(model) => model.assigner(context).labels_and_error(x, context),
            Self::KMetrics(model) => return Ok((model.predict_with(&x, context)?, None)),
            _ => return Ok((classify::best_classes(self.scores(x, context)?.view()), None)),
        }?;
        Ok((labels, Some(error)))
    }

    pub fn errors(&self, x: &dyn Rows, context: &Context) -> Result<Array2<f32>> {
        Ok(match self {
            Self::KMeans(model) => model.errors_with(&x, context)?,
            Self::KFlats(model) => model.errors_with(&x, context)?,
            Self::KRbm(model) => model.errors_with(&x, context)?,
            Self::TwoLevel(model) => model.first_level().errors_with(&x, context)?,
            Self::Rbm(model) => model.errors_with(&x, context)?.insert_axis(Axis(1)),
            Self::KFlatsClassifier(_) | Self::KRbmClassifier(_) => -self.scores(x, context)?,
            Self::KMetrics(_) | Self::Svm(_) => {
                return Err(self.lacks("reconstruction errors", "--scores gives its class scores"));
            }
        })
    }

    pub fn scores(&self, x: &dyn Rows, context: &Context) -> Result<Array2<f32>> {
        Ok(match self {
            Self::KMetrics(model) => model.scores_with(&x, context)?,
            Self::KFlatsClassifier(model) => model.scores_with(&x, context)?,
            Self::KRbmClassifier(model) => model.scores_with(&x, context)?,
            Self::Svm(model) => model.scores_with(&x, context)?,
            _ => return Err(self.lacks("class scores", "--errors gives its reconstruction errors")),
        })
    }

    pub fn features(&self, x: &dyn Rows, context: &Context) -> Result<Array2<f32>> {
        Ok(match self {
            // A centre has no coordinates of its own; the distances to all centres stand in.
            Self::KMeans(model) => model.errors_with(&x, context)?.mapv_into(f32::sqrt),
            Self::KFlats(model) if model.dim() == 0 => {
                return Err(self
                    .lacks("coordinates, since its flats are points", "fit it again with --dim"));
            }
            Self::KFlats(model) => model.transform_with(&x, context)?,
            Self::KRbm(model) => model.transform_with(&x, context)?,
            Self::TwoLevel(model) => model.first_level().transform_with(&x, context)?,
            Self::Rbm(model) => model.transform_with(&x, context)?,
            _ => self.scores(x, context)?,
        })
    }

    fn lacks(&self, what: &str, cure: &str) -> Error {
        Error::Unsupported(format!("this {} model has no {what}; {cure}", self.method()))
    }
}

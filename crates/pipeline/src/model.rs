//! Any fitted model, behind one set of questions.

use kflats::KFlatsModel;
use kmeans::KMeansModel;
use krbm::{KRbmModel, TwoLevelModel};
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
        }
    }

    pub fn numbered_names(&self) -> Vec<String> {
        (0..self.label_count()).map(|label| label.to_string()).collect()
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
        })
    }

    pub fn scores(&self, _: &dyn Rows, _: &Context) -> Result<Array2<f32>> {
        Err(self.lacks("class scores", "--errors gives its reconstruction errors"))
    }

    pub fn features(&self, x: &dyn Rows, context: &Context) -> Result<Array2<f32>> {
        Ok(match self {
            // A centre has no coordinates of its own; the distances to all centres stand in.
            Self::KMeans(model) => model.errors_with(&x, context)?.mapv_into(f32::sqrt),
            Self::KFlats(model) if model.dim() == 0 => {
                return Err(self.lacks("coordinates, since its flats are points", "fit it again with --dim"));
            }
            Self::KFlats(model) => model.transform_with(&x, context)?,
            Self::KRbm(model) => model.transform_with(&x, context)?,
            Self::TwoLevel(model) => model.first_level().transform_with(&x, context)?,
            Self::Rbm(model) => model.transform_with(&x, context)?,
        })
    }

    fn lacks(&self, what: &str, cure: &str) -> Error {
        Error::Unsupported(format!("this {} model has no {what}; {cure}", self.method()))
    }
}

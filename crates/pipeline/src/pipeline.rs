//! A fitted pipeline, applied to rows.

use dataio::{Labels, Schema};
use preprocess::Transform;
use serde_json::json;
use training::{Context, History, Recipients, Rows, Slice};

use crate::model::Model;
use crate::outputs::Outputs;
use crate::{Fields, Result, fields};

/// Preprocessing and a model, with the names of its labels and the settings that made it.
#[derive(Clone, Debug)]
pub struct Pipeline {
    pub(crate) transform: Transform,
    pub(crate) model: Model,
    pub(crate) names: Vec<String>,
    pub(crate) schema: Schema,
    pub(crate) settings: Fields,
    pub(crate) tuning: Fields,
    pub(crate) warnings: Vec<String>,
}

/// A pipeline's verdict on some rows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Prediction {
    /// Each row's cluster or class.
    pub labels: Labels,
    /// The rows' mean squared error under their own clusters, after preprocessing.
    pub reconstruction_error: Option<f64>,
}

impl Pipeline {
    /// The method's name.
    pub fn method(&self) -> &'static str {
        self.model.method()
    }

    /// Every setting, with the value that was used.
    pub fn settings(&self) -> &Fields {
        &self.settings
    }

    /// What went less than well in fitting. A loaded pipeline has none.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The epochs of training, where the method has them.
    pub fn history(&self) -> Option<&History> {
        self.model.history()
    }

    /// The columns of the training file.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// Remembers the columns of the training file, so that later files can be matched to them.
    pub fn with_schema(self, schema: Schema) -> Self {
        Self { schema, ..self }
    }

    /// The name of each cluster or class.
    pub fn label_names(&self) -> &[String] {
        &self.names
    }

    /// Whether it sorts rows into clusters or classes; one RBM does not.
    pub fn gives_labels(&self) -> bool {
        !matches!(self.model, Model::Rbm(_))
    }

    /// Whether its labels are classes that it was taught, rather than clusters.
    pub fn is_classifier(&self) -> bool {
        self.model.is_classifier()
    }

    /// How training went.
    pub fn training_summary(&self) -> Fields {
        let history = self.history();
        let mut summary = fields(json!({
            "own_preprocessing": self.model.own_preprocessing(),
            "seeding": self.model.seeding(),
            "epochs": history.map(|history| history.epochs.len()),
            "converged": history.map(|history| history.converged),
            "validation_error": history.and_then(|history| history.epochs.last()?.validation_error),
        }));
        summary.extend(self.tuning.clone());
        summary
    }

    /// Each row's cluster or class. Ranks share the rows, and only rank 0 gets the labels.
    pub fn predict(&self, x: &dyn Rows, context: &Context) -> Result<Prediction> {
        let (x, own) = (self.transform.view(x, context)?, context.share(x.row_count()));
        let (ids, error) = self.model.predict(&Slice::new(&x, own), &context.alone())?;
        let mut part = [error.unwrap_or(0.0) * (ids.len() as f64 / x.row_count().max(1) as f64)];
        context.sum_across(&mut part)?;
        let (ids, reconstruction_error) =
            (context.gather_numbers(ids, Recipients::First)?, error.map(|_| part[0]));
        Ok(Prediction { labels: Labels::new(self.names.clone(), ids)?, reconstruction_error })
    }

    /// Rows × clusters of reconstruction errors, computed as they are read.
    pub fn errors<'a>(&'a self, x: &'a dyn Rows, context: &'a Context) -> Result<impl Rows + 'a> {
        Outputs::new(self, Model::errors, x, context)
    }

    /// Rows × classes of scores, higher being better, computed as they are read.
    pub fn scores<'a>(&'a self, x: &'a dyn Rows, context: &'a Context) -> Result<impl Rows + 'a> {
        Outputs::new(self, Model::scores, x, context)
    }

    /// Each row's coordinates in its own subspace, computed as they are read.
    pub fn features<'a>(&'a self, x: &'a dyn Rows, context: &'a Context) -> Result<impl Rows + 'a> {
        Outputs::new(self, Model::features, x, context)
    }
}

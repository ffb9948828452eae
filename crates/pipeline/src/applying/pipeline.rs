//! A fitted pipeline, applied to rows.

use std::sync::{Arc, OnceLock};

use dataio::{Labels, Schema};
use preprocess::Transform;
use serde_json::json;
use training::formula::{Answers, Formula};
use training::{Context, History, Model, Output, Recipients, Role, Rows, Slice};

use super::outputs::Outputs;
use crate::methods::method::StoredModel;
use crate::novelty::Novelty;
use crate::{Fields, Method, Provenance, Result, fields};

/// Preprocessing and a model, with the names of its labels and the settings that made it.
#[derive(Clone, Debug)]
pub struct Pipeline {
    pub(crate) method: Method,
    /// For a model whose front end turns images into its rows.
    pub(crate) images: Option<ImageInput>,
    /// That front end, where the model is one of rows.
    pub(crate) embedding: Option<Arc<bow::Embedding>>,
    pub(crate) transform: Transform,
    pub(crate) model: Arc<dyn StoredModel>,
    pub(crate) names: Vec<String>,
    pub(crate) schema: Schema,
    pub(crate) settings: Fields,
    pub(crate) tuning: Fields,
    pub(crate) warnings: Vec<String>,
    pub(crate) findings: Vec<String>,
    pub(crate) novelty: Option<Arc<Novelty>>,
    pub(crate) provenance: Option<Provenance>,
    pub(crate) formula: OnceLock<Option<(Formula, Answers)>>,
}

/// How a model of images takes them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ImageInput {
    pub longest_side: usize,
    /// Whether an image may show any number of the classes.
    pub multi_label: bool,
}

training::stored_by_field!(ImageInput { longest_side, multi_label });

/// A pipeline's labels for some rows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Prediction {
    /// Each row's cluster or class.
    pub labels: Labels,
    /// The rows' mean squared error under their own clusters, after preprocessing.
    pub reconstruction_error: Option<f64>,
}

impl Pipeline {
    /// A pipeline of rows with unnamed columns, of which nothing else is known yet.
    pub(crate) fn new(
        method: Method,
        transform: Transform,
        model: Arc<dyn StoredModel>,
        names: Vec<String>,
        settings: Fields,
    ) -> Self {
        Self {
            schema: Schema::new(transform.columns()),
            method,
            images: None,
            embedding: None,
            transform,
            model,
            names,
            settings,
            tuning: Fields::new(),
            warnings: Vec::new(),
            findings: Vec::new(),
            novelty: None,
            provenance: None,
            formula: OnceLock::new(),
        }
    }

    /// Its line of the registry.
    pub fn method(&self) -> &Method {
        &self.method
    }

    /// What is done to rows before the model sees them.
    pub fn transform(&self) -> &Transform {
        &self.transform
    }

    /// The model.
    pub fn model(&self) -> &dyn Model {
        &*self.model
    }

    /// Every setting, with the value that was used.
    pub fn settings(&self) -> &Fields {
        &self.settings
    }

    /// What went less than well in fitting. A loaded pipeline has none.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// What the check of the training data found. A loaded pipeline has nothing.
    pub fn findings(&self) -> &[String] {
        &self.findings
    }

    /// The epochs of training, where the method has one run of them.
    pub fn history(&self) -> Option<&History> {
        if let [history] = self.model.histories()[..] { Some(history) } else { None }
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
        self.method.role != Role::Encoder
    }

    /// Whether its labels are classes that it was taught, rather than clusters.
    pub fn is_classifier(&self) -> bool {
        self.method.role == Role::Classifier
    }

    /// How training went.
    pub fn training_summary(&self) -> Fields {
        let history = self.history();
        let mut summary = self.model.summary();
        summary.extend(fields(json!({
            "epochs": history.map(|history| history.epochs.len()),
            "converged": history.map(|history| history.converged),
            "validation_error": history.and_then(|history| history.epochs.last()?.validation_error),
        })));
        summary.extend(self.tuning.clone());
        summary
    }

    /// Each row's cluster or class. Ranks share the rows, and only rank 0 gets the labels.
    pub fn predict(&self, x: &dyn Rows, context: &Context) -> Result<Prediction> {
        let (x, own) = (self.transform.view(x, context)?, context.share(x.row_count()));
        let (ids, error) = self.model.labels(&Slice::new(&x, own), &context.alone())?;
        let mut part = [error.unwrap_or(0.0) * (ids.len() as f64 / x.row_count().max(1) as f64)];
        context.sum_across(&mut part)?;
        let (ids, reconstruction_error) =
            (context.gather_numbers(ids, Recipients::First)?, error.map(|_| part[0]));
        Ok(Prediction { labels: Labels::new(self.names.clone(), ids)?, reconstruction_error })
    }

    /// One of the model's matrices, computed as it is read.
    pub fn output<'a>(
        &'a self,
        output: Output,
        x: &'a dyn Rows,
        context: &'a Context,
    ) -> Result<impl Rows + 'a> {
        Ok(Outputs::new(self.model(), output, self.transform.view(x, context)?, context)?)
    }
}

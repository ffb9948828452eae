//! A fitted pipeline, and what can be asked of it without data.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use atlas::Atlas;
use dataio::Schema;
use naming::Group;
use ndarray::Array2;
use preprocess::Transform;
use serde::Serialize;
use tables::Kind;
use training::formula::{Answers, Formula};
use training::{Context, Field, Fields, History, Model, Output, Role};

use crate::column_summary::ColumnSummary;
use crate::data::offsets::offsets;
use crate::error::{About, Result};
use crate::featurizer::Featurizer;
use crate::methods::method::{Method, Samples, StoredModel};
use crate::names::{Level, Names};
use crate::novelty::{Novelty, Scorer};
use crate::store::provenance::Provenance;

/// A featurizer, a transform and a model, with the names of its labels and the settings that made it.
#[derive(Clone, Debug)]
pub struct Pipeline {
    pub(crate) method: Method,
    pub(crate) schema: Schema,
    pub(crate) featurizer: Featurizer,
    pub(crate) transform: Transform,
    pub(crate) model: Arc<dyn StoredModel>,
    pub(crate) names: Vec<String>,
    pub(crate) settings: Fields,
    pub(crate) tuning: Fields,
    pub(crate) novelty: Option<Arc<Novelty>>,
    pub(crate) column_summary: Option<ColumnSummary>,
    /// One figure for each of the schema's columns.
    pub(crate) importance: Option<Vec<f64>>,
    pub(crate) atlas: Option<Arc<Atlas>>,
    pub(crate) cluster_names: Option<Arc<Names>>,
    pub(crate) provenance: Option<Provenance>,
    /// The file that it was loaded from.
    pub(crate) file: Option<PathBuf>,
    pub(crate) formula: OnceLock<Option<(Formula, Answers)>>,
}

/// How training went.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct TrainingSummary {
    /// What is particular to the method, such as the `view` and `stability` of its seeding.
    #[serde(flatten)]
    pub details: Fields,
    /// The passes over the rows, where the method has one run of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub epochs: Option<usize>,
    /// Whether a stopping rule ended that run, rather than the cap on epochs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub converged: Option<bool>,
    /// The error on rows that were held out, by the search of `--tune` or else in training.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub validation_error: Option<f64>,
    /// What else that search found.
    #[serde(flatten)]
    pub tuning: Fields,
    /// For each column of a classifier's table, the rise in held-out log-loss when it is shuffled.
    /// The largest comes first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub importance: Option<Fields>,
}

/// What `ksub inspect` says of a model.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ModelReport<'a> {
    /// The method's name.
    pub method: &'static str,
    /// Every setting, with the value that was used.
    pub settings: &'a Fields,
    /// See [`Pipeline::columns`].
    pub columns: Option<usize>,
    /// Their names.
    pub column_names: Option<&'a [String]>,
    /// What each is, if the model was trained on a table.
    pub kinds: Option<Fields>,
    /// The name of each cluster or class.
    pub labels: Option<&'a [String]>,
    /// See [`Pipeline::has_map`].
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_map: bool,
    /// See [`Pipeline::groups`].
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub groups: &'a [Group],
    /// See [`Pipeline::levels`].
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub levels: &'a [Level],
    /// How training went.
    #[serde(flatten)]
    pub training: TrainingSummary,
    /// The value that was minimised, after each epoch.
    pub objective_by_epoch: Option<Vec<f64>>,
    /// The error on the held-out rows, likewise.
    pub validation_by_epoch: Option<Vec<f64>>,
    /// What made it.
    #[serde(flatten)]
    pub provenance: Option<&'a Provenance>,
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
            featurizer: Featurizer::Identity,
            transform,
            model,
            names,
            settings,
            tuning: Fields::new(),
            novelty: None,
            column_summary: None,
            importance: None,
            atlas: None,
            cluster_names: None,
            provenance: None,
            file: None,
            formula: OnceLock::new(),
        }
    }

    /// Its line of the registry.
    pub fn method(&self) -> &Method {
        &self.method
    }

    /// Every setting, with the value that was used.
    pub fn settings(&self) -> &Fields {
        &self.settings
    }

    /// The columns of the training file, and where in it they came from.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The width of the rows that it takes, or that it makes of an image. A pixel model has none.
    pub fn columns(&self) -> Option<usize> {
        (!self.scores_pixels()).then_some(self.schema.width)
    }

    /// The name of each cluster or class.
    pub fn label_names(&self) -> &[String] {
        &self.names
    }

    /// Whether it takes images, rather than rows.
    pub fn takes_images(&self) -> bool {
        !matches!(self.featurizer, Featurizer::Identity | Featurizer::Table(_))
    }

    /// Whether it takes a table as it comes, with blanks and any text that it was trained on.
    pub fn takes_tables(&self) -> bool {
        self.featurizer.coder().is_some() || self.is_of_fields()
    }

    /// What each of its columns is, if it was trained on a table.
    pub fn kinds(&self) -> Option<Vec<Kind>> {
        Some(self.featurizer.coder()?.codings().iter().map(tables::Coding::kind).collect())
    }

    /// For each of its columns, the rise in held-out log-loss when that is shuffled. Classifiers
    /// of tables have it.
    pub fn importance(&self) -> Option<&[f64]> {
        self.importance.as_deref()
    }

    /// Whether it scores each pixel of an image, rather than labelling the whole.
    pub fn scores_pixels(&self) -> bool {
        self.method.samples == Samples::Pixels
    }

    /// Whether it sorts samples into clusters or classes; one RBM and a pixel model do not.
    pub fn gives_labels(&self) -> bool {
        self.method.role != Role::Encoder && !self.scores_pixels()
    }

    /// Whether its labels are classes that it was taught, rather than clusters.
    pub fn is_classifier(&self) -> bool {
        self.method.role == Role::Classifier
    }

    /// Whether it fills in missing values.
    pub fn imputes(&self) -> bool {
        self.transform.imputes()
    }

    /// Whether it has probabilities; one RBM, and a classifier of format version 1, have none.
    pub fn has_probabilities(&self) -> bool {
        self.check_gives(Output::Probabilities).is_ok()
    }

    /// Whether it can tell the rows that belong to no cluster.
    pub fn tells_strays(&self) -> bool {
        self.check_gives(Output::Strays).is_ok()
    }

    /// The number of clusters at each of its levels, the coarsest first. Most models have none.
    pub fn level_counts(&self) -> Vec<usize> {
        self.model.level_counts()
    }

    /// Fails, with the cure, unless its model has this `output`.
    pub(crate) fn check_gives(&self, output: Output) -> Result<()> {
        let no_rows = Array2::zeros((0, self.model.columns()));
        self.model.output(output, &no_rows, &Context::new().threads(1)).map(drop).about(self.name())
    }

    /// Whether it can tell a sample's novelty; a model of format version 1 cannot.
    pub fn has_novelty(&self) -> bool {
        self.novelty.is_some()
    }

    /// What made it, unless it is of format version 1.
    pub fn provenance(&self) -> Option<&Provenance> {
        self.provenance.as_ref()
    }

    /// Adds to its provenance the `words` of the command that made it. Of the `paths` among them,
    /// only the last parts are kept.
    pub fn record_command(&mut self, words: &[String], paths: &[&Path]) {
        self.provenance.iter_mut().for_each(|provenance| provenance.record_command(words, paths));
    }

    /// The clusters' centres, if the model has them among the data's own columns.
    pub fn centres(&self) -> Option<Array2<f64>> {
        let own = &self.transform.stages()[usize::from(self.imputes())..];
        let is_in_own_columns = matches!(own, [] | [preprocess::Stage::Select { .. }]);
        let centres = self.model.centres().filter(|_| is_in_own_columns)?;
        let centres = self.transform.directions_before(centres.to_owned()).ok()?;
        Some(centres.mapv(f64::from) + offsets(&self.schema))
    }

    /// For each cluster or class, at least its `count` leading directions among the data's own columns.
    pub fn directions(&self, count: usize) -> Result<Vec<Array2<f32>>> {
        let all = self.model.weights(count)?.into_iter();
        all.map(|weights| Ok(self.transform.directions_before(weights)?)).collect()
    }

    /// The epochs of training, where the method has one run of them.
    pub fn history(&self) -> Option<&History> {
        if let [history] = self.model.histories()[..] { Some(history) } else { None }
    }

    /// How training went. An image classifier has several runs, and reports none.
    pub fn training_summary(&self) -> TrainingSummary {
        let history = self.history().filter(|_| self.method.samples == Samples::Rows);
        let mut tuning = self.tuning.clone();
        let searched = tuning.shift_remove("validation_error").and_then(|error| error.as_f64());
        TrainingSummary {
            details: self.model.summary(),
            epochs: history.map(|history| history.epochs.len()),
            converged: history.map(|history| history.converged),
            validation_error: searched.or_else(|| history?.epochs.last()?.validation_error),
            tuning,
            importance: self.importance().map(|rises| {
                let mut order = Vec::from_iter(0..rises.len());
                order.sort_by(|&a, &b| rises[b].total_cmp(&rises[a]));
                order.into_iter().map(|at| (self.column_name(at), rises[at].into())).collect()
            }),
        }
    }

    /// All that it says of itself.
    pub fn describe(&self) -> ModelReport<'_> {
        let epochs = self.history().map(|history| history.epochs.iter());
        ModelReport {
            method: self.method.name,
            settings: &self.settings,
            columns: self.columns(),
            column_names: self.schema.names.as_deref(),
            kinds: self.kinds().map(|kinds| {
                let named = kinds.iter().enumerate();
                named.map(|(at, kind)| (self.column_name(at), serde_json::json!(kind))).collect()
            }),
            labels: self.gives_labels().then_some(&self.names),
            has_map: self.has_map(),
            groups: self.groups(),
            levels: self.levels(),
            training: self.training_summary(),
            objective_by_epoch: epochs.clone().map(|all| all.map(|epoch| epoch.error).collect()),
            validation_by_epoch: epochs
                .and_then(|all| all.map(|epoch| epoch.validation_error).collect()),
            provenance: self.provenance(),
        }
    }

    pub(crate) fn model(&self) -> &dyn Model {
        &*self.model
    }

    /// Whether its transform or its model treats each column as a quantity of its own.
    pub(crate) fn is_of_fields(&self) -> bool {
        self.model.fields().is_some() || self.transform.expands()
    }

    /// Whether it would take a NaN of a bare matrix for a blank, which nobody asked for.
    pub(crate) fn overlooks_blanks(&self) -> bool {
        self.takes_tables() && !self.imputes()
    }

    /// What each of its columns becomes in the featurizer's rows.
    pub(crate) fn fields(&self) -> Vec<Field> {
        let numbers = || vec![Field::Numbers(1); self.schema.width];
        self.featurizer.coder().map_or_else(numbers, tables::Coder::fields)
    }

    pub(crate) fn column_name(&self, column: usize) -> String {
        let name = self.schema.names.as_ref().map(|names| names[column].clone());
        name.unwrap_or_else(|| format!("column {}", column + 1))
    }

    /// What novelty needs to know of it.
    pub(crate) fn scorer(&self) -> Scorer<'_> {
        Scorer {
            classifier: self.is_classifier().then(|| (&self.transform, self.model())),
            is_standardized: self.is_of_fields()
                || self.settings.get("standardize").is_some_and(|is_on| is_on == true),
        }
    }

    /// The model, as messages name it.
    pub(crate) fn name(&self) -> String {
        self.file.iter().map(|file| file.display().to_string()).collect()
    }
}

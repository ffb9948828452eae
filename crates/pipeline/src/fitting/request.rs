//! What a fit is asked to do, and on what.

use std::ops::Range;
use std::path::Path;

use dataio::{Dataset, Labels};
use serde_json::{Value, json};
use training::{Context, Declaration, MOST_TILE_ROWS, Role, Rows, Settings, spelling};

use crate::storing::fingerprint;
use crate::{Error, Fields, METHODS, Method, Pipeline, Preprocessing, Result, fields};

/// All that decides what is learnt, but for the data.
#[derive(Clone, Debug)]
pub struct FitRequest {
    /// The method.
    pub method: Method,
    /// The settings that the user gave: the method's, its preprocessing's and the seed.
    pub given: Fields,
    /// Whether a classifier's open settings are searched by cross-validation.
    pub tune: bool,
    /// A model to start from, whose preprocessing and shape then hold.
    pub init: Option<Pipeline>,
}

impl FitRequest {
    /// The method of this name, or another of its command that knows all that is `given`.
    pub fn new(name: &str, given: impl serde::Serialize) -> Result<Self> {
        Self::among(METHODS, name, given)
    }

    /// As [`new`](Self::new), with another registry.
    pub fn among(methods: &[Method], name: &str, given: impl serde::Serialize) -> Result<Self> {
        let (named, given) = (Method::named(methods, name)?, fields(given));
        let unknown = |method: &Method| {
            let declared = [(method.declarations)(), Preprocessing::declarations()].concat();
            given.keys().find(|&key| declared.iter().all(|(known, _)| known.name != key)).cloned()
        };
        let others = methods.iter().filter(|method| method.command == named.command);
        let Some(&method) =
            [&named].into_iter().chain(others).find(|method| unknown(method).is_none())
        else {
            let key = unknown(&named).unwrap_or_default();
            return Err(Error::Unsupported(format!("{name} has no setting `{key}`")));
        };
        let request = Self { method, given, tune: false, init: None };
        request.complete().map(|_| request)
    }

    /// What is given, with the defaults of the rest.
    pub(crate) fn complete(&self) -> Result<Fields> {
        let preprocessing = Preprocessing::from_fields(&self.given)?.to_fields();
        Ok((self.method.complete)(&self.given)?.into_iter().chain(preprocessing).collect())
    }

    /// What a [`Checkpoint`](crate::Checkpoint) must match to serve this request on `set`.
    /// `init_file` is where the earlier model came from.
    pub fn identify(
        &self,
        set: TrainingSet,
        init_file: Option<&Path>,
        context: &Context,
    ) -> Result<Fields> {
        let mut job = fields(json!({ "method": self.method.name, "tune": self.tune }));
        job.extend(self.complete()?);
        job.extend(fields(json!({
            "data": fingerprint::of_rows(set.rows, context)?,
            "labels": self.classes(set).map(fingerprint::of_labels),
            "unlabelled": set.unlabelled.map(|rows| fingerprint::of_rows(rows, context)).transpose()?,
            "init": init_file.map(fingerprint::of_model_file).transpose()?,
        })));
        Ok(job)
    }

    /// A warning for each number that was given, but with which the model was not fitted.
    pub(crate) fn departures(&self, used: &Fields) -> Result<Vec<String>> {
        let (asked, declared) = (self.complete()?, (self.method.declarations)());
        let departure = |(setting, _): &(Declaration, Value)| {
            let (asked, used) = (
                self.given.get(setting.name).and(asked.get(setting.name))?,
                used.get(setting.name)?,
            );
            let all_used = used.as_array().map_or(std::slice::from_ref(used), Vec::as_slice);
            (asked.is_number() && all_used.iter().any(|used| used.as_f64() != asked.as_f64())).then(
                || {
                    format!(
                        "{} {asked} could not be kept to on this data; {} was used",
                        setting.flag(),
                        spelling(used)
                    )
                },
            )
        };
        Ok(declared.iter().filter_map(departure).collect())
    }

    /// The rows that this rank reads again and again, among so many.
    pub fn busy_rows(&self, rows: usize, context: &Context) -> Range<usize> {
        let own = if self.method.role == Role::Classifier { 0..rows } else { context.share(rows) };
        own.start..rows.min(own.end + MOST_TILE_ROWS)
    }

    /// The labels of `set`, if the method learns from them.
    pub(crate) fn classes<'a>(&self, set: TrainingSet<'a>) -> Option<&'a Labels> {
        set.labels.filter(|_| self.method.role == Role::Classifier)
    }
}

/// What a pipeline learns from.
#[derive(Clone, Copy)]
pub struct TrainingSet<'a> {
    /// The rows.
    pub rows: &'a dyn Rows,
    /// Their classes, which only classifiers look at.
    pub labels: Option<&'a Labels>,
    /// More rows, for a semi-supervised method.
    pub unlabelled: Option<&'a dyn Rows>,
    /// How many rows each row counts as.
    pub weights: Option<&'a [f32]>,
    /// The names of the columns, for warnings.
    pub names: Option<&'a [String]>,
    /// Their numbers in the file, likewise.
    pub numbers: Option<&'a [usize]>,
}

impl<'a> TrainingSet<'a> {
    /// Rows alone.
    pub fn of(rows: &'a dyn Rows) -> Self {
        Self { rows, labels: None, unlabelled: None, weights: None, names: None, numbers: None }
    }

    /// All that a file gave.
    pub fn of_dataset(dataset: &'a Dataset) -> Self {
        Self {
            labels: dataset.labels.as_ref(),
            names: dataset.schema.names.as_deref(),
            numbers: dataset.column_numbers.as_deref(),
            ..Self::of(&dataset.rows)
        }
    }

    /// Looks for what would make a model wrong without an error.
    pub fn check(&self, is_standardized: bool, context: &Context) -> Result<health::Report> {
        let labels = self.labels.map(|labels| (labels.ids(), labels.names()));
        let check = health::Check::new()
            .names(self.names)
            .numbers(self.numbers)
            .standardized(is_standardized);
        Ok(check
            .labels(labels.filter(|(ids, _)| ids.len() == self.rows.row_count()))
            .run(self.rows, context)?)
    }

    /// Rows with their classes.
    pub fn labelled(rows: &'a dyn Rows, labels: &'a Labels) -> Self {
        Self { labels: Some(labels), ..Self::of(rows) }
    }
}

//! What a fit is asked to do, and on what.

use std::ops::Range;
use std::path::Path;

use dataio::Labels;
use serde_json::json;
use training::{Context, MOST_TILE_ROWS, Role, Rows, Settings};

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
}

impl<'a> TrainingSet<'a> {
    /// Rows alone.
    pub fn of(rows: &'a dyn Rows) -> Self {
        Self { rows, labels: None, unlabelled: None }
    }

    /// Rows with their classes.
    pub fn labelled(rows: &'a dyn Rows, labels: &'a Labels) -> Self {
        Self { labels: Some(labels), ..Self::of(rows) }
    }
}

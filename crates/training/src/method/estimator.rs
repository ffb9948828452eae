//! Settings that fit rows into a model.

use crate::{Context, Error, Field, Model, Result, Rows, Settings, Stored, Tables, Warning};

/// What a method's labels are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Clusters that it finds.
    Clusterer,
    /// Classes that it is taught.
    Classifier,
    /// It gives none.
    Encoder,
}

/// What a method learns from.
#[derive(Clone, Copy)]
pub struct Examples<'a> {
    /// The rows.
    pub rows: &'a dyn Rows,
    /// Their classes, numbered from 0. Only classifiers look at them.
    pub labels: Option<&'a [usize]>,
    /// More rows, for a semi-supervised method.
    pub unlabelled: Option<&'a dyn Rows>,
    /// How many rows each row counts as, for a method that takes weights.
    pub weights: Option<&'a [f32]>,
    /// What the columns are, if the rows are a table and the method takes those [natively](Tables::Native).
    pub fields: Option<&'a [Field]>,
    /// Whether the model is to keep any graph of the rows for [`Model::take_graph`].
    pub keeps_graph: bool,
}

impl<'a> Examples<'a> {
    /// Rows alone.
    pub fn of(rows: &'a dyn Rows) -> Self {
        Self {
            rows,
            labels: None,
            unlabelled: None,
            weights: None,
            fields: None,
            keeps_graph: false,
        }
    }

    /// Rows with their classes.
    pub fn labelled(rows: &'a dyn Rows, labels: &'a [usize]) -> Self {
        Self { labels: Some(labels), ..Self::of(rows) }
    }

    /// The labels, for a method that cannot do without.
    pub fn classes(&self) -> Result<&'a [usize]> {
        let problem = "needs labels; give --labels or --label-column";
        self.labels.ok_or_else(|| Error::setting("a classifier", problem))
    }
}

/// A method of rows.
pub trait Estimator: Settings + Send + Sync + 'static {
    /// What it fits.
    type Model: Model + Stored + Clone;

    /// What its labels are.
    const ROLE: Role;

    /// Whether it learns from [`Examples::unlabelled`].
    const IS_SEMI_SUPERVISED: bool = false;

    /// Whether it heeds [`Examples::weights`].
    const TAKES_WEIGHTS: bool = false;

    /// Checks the settings, and fits a model.
    fn fit_examples(&self, examples: Examples, context: &Context) -> Result<Self::Model>;

    /// How it takes a table, with these settings.
    fn tables(&self) -> Tables {
        if Self::ROLE == Role::Classifier { Tables::Expanded } else { Tables::Never }
    }

    /// Fills in the values with which `model` was fitted, and returns any warnings.
    fn settle(&mut self, _model: &Self::Model) -> Vec<Warning> {
        Vec::new()
    }

    /// The same settings, starting from `model`.
    fn warm_start(self, _model: Self::Model) -> Result<Self> {
        Err(Error::setting(
            "--init",
            "is of no use to this method, which has no start; leave it out",
        ))
    }

    /// The candidates of `--tune`: these settings first, and others that keep what was set.
    fn variants(&self, _examples: Examples, _context: &Context) -> Result<Vec<Self>> {
        Ok(vec![self.clone()])
    }

    /// The same settings without what only slows a comparison with other variants.
    fn for_trial(self) -> Self {
        self
    }
}

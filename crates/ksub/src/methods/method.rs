//! A method with its types erased: settings go in and come out by name.

use std::any::Any;
use std::sync::Arc;

use serde_json::Value;
use training::{
    Context, Declaration, Estimator, Examples, Fields, Model, Record, Result, Role, RowGraph,
    Settings, Stored, Tables, Warning,
};

use super::preprocessing::{Preprocessing, Scaling};
use super::tune::tune;
use crate::error::refuse;

/// A model that can put itself into a record.
pub(crate) trait StoredModel: Model {
    fn store(&self, record: &mut Record, at: &str);
}

impl<M: Model + Stored> StoredModel for M {
    fn store(&self, record: &mut Record, at: &str) {
        self.put(record, at);
    }
}

/// One fit of a model, on rows that are preprocessed.
pub(crate) struct Job<'a> {
    pub settings: &'a Fields,
    pub examples: Examples<'a>,
    pub earlier: Option<&'a dyn Model>,
    pub tunes: bool,
    pub context: &'a Context,
}

/// What a [`Job`] gives.
pub(crate) struct Fitted {
    pub model: Arc<dyn StoredModel>,
    /// With the values that were used.
    pub settings: Fields,
    pub tuning: Fields,
    pub warnings: Vec<Warning>,
    pub graph: Option<RowGraph>,
}

/// What a method learns from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Samples {
    /// Rows. A method that clusters them also takes images, which an embedding turns into rows.
    Rows,
    /// Images, each with its classes.
    Images,
    /// Images with and without an object, whose pixels it learns to score.
    Pixels,
}

/// A line of the registry.
#[derive(Clone, Copy, Debug)]
pub struct Method {
    /// Its name in model files and reports.
    pub name: &'static str,
    /// The words after `ksub` that fit it.
    pub command: &'static str,
    /// What it does.
    pub about: &'static str,
    /// What its labels are.
    pub role: Role,
    /// What it learns from.
    pub samples: Samples,
    /// Whether it learns from unlabelled rows too.
    pub is_semi_supervised: bool,
    /// Whether it labels only the rows that it is fitted on, and so has no model to store.
    pub is_transductive: bool,
    /// Whether its models can tell the rows that belong to no cluster.
    pub tells_strays: bool,
    pub(crate) declarations: fn() -> Vec<(Declaration, Value)>,
    /// The given settings, checked for their types, with the defaults of the others.
    pub(crate) complete: fn(&Fields) -> Result<Fields>,
    pub(crate) tables: fn(&Fields) -> Result<Tables>,
    pub(crate) load: fn(&Record, &str) -> Result<Arc<dyn StoredModel>>,
    /// `None` for a method of images, which fits its featurizer and its model together.
    pub(crate) fit: Option<fn(Job) -> Result<Fitted>>,
}

impl Method {
    /// A method of rows.
    pub const fn of<E: Estimator>(name: &'static str, command: &'static str) -> Self {
        Self {
            role: E::ROLE,
            is_semi_supervised: E::IS_SEMI_SUPERVISED,
            tables: |given| Ok(E::from_fields(given)?.tables()),
            fit: Some(fit::<E>),
            ..Self::declared::<E, E::Model>(name, command, Samples::Rows)
        }
    }

    /// The same, for a method whose models give [strays](training::Output::Strays).
    pub const fn with_strays(self) -> Self {
        Self { tells_strays: true, ..self }
    }

    /// A classifier with the settings `S` and the model `M`.
    pub(crate) const fn declared<S: Settings, M: Model + Stored>(
        name: &'static str,
        command: &'static str,
        samples: Samples,
    ) -> Self {
        Self {
            name,
            command,
            about: S::ABOUT,
            role: Role::Classifier,
            samples,
            is_semi_supervised: false,
            is_transductive: false,
            tells_strays: false,
            declarations: S::declarations,
            complete: |given| Ok(S::from_fields(given)?.to_fields()),
            tables: |_| Ok(Tables::Never),
            load: |record, at| Ok(Arc::new(M::get(record, at)?)),
            fit: None,
        }
    }

    /// Its settings and those of its preprocessing or scaling, with their defaults.
    pub fn settings(&self) -> Vec<(Declaration, Value)> {
        let is_of_rows = self.samples == Samples::Rows;
        let shared = if is_of_rows { Preprocessing::declarations } else { Scaling::declarations };
        [(self.declarations)(), shared()].concat()
    }

    /// Fails if it [is transductive](Self::is_transductive).
    pub fn check_has_model(&self) -> crate::error::Result<()> {
        if self.is_transductive {
            refuse!(
                "{} cannot label new rows, so it has no model, table or checkpoint; leave those out, or use `cluster krbm` or `cluster kflats`",
                self.name.to_uppercase()
            );
        }
        Ok(())
    }

    pub(crate) fn has_setting(&self, name: &str) -> bool {
        self.settings().iter().any(|(setting, _)| setting.name == name)
    }

    /// The one of `methods` with this name.
    pub(crate) fn named(methods: &[Self], name: &str) -> Result<Self> {
        methods.iter().find(|method| method.name == name).copied().ok_or_else(|| {
            let known = Vec::from_iter(methods.iter().map(|method| method.name)).join(", ");
            let problem = format!("is `{name}`, but this build has only {known}");
            training::Error::setting("the method", problem)
        })
    }
}

fn fit<E: Estimator>(Job { settings, examples, earlier, tunes, context }: Job) -> Result<Fitted> {
    if examples.weights.is_some() && !E::TAKES_WEIGHTS {
        return Err(training::Error::setting("this method", "takes no weights for its rows"));
    }
    let (mut estimator, mut tuning) = (E::from_fields(settings)?, Fields::new());
    if let Some(model) = earlier.and_then(|model| (model as &dyn Any).downcast_ref::<E::Model>()) {
        estimator = estimator.warm_start(model.clone())?;
    }
    if tunes {
        (estimator, tuning) = tune(&estimator, examples, context)?;
    }
    let mut model = estimator.fit_examples(examples, context)?;
    let (warnings, graph) = (estimator.settle(&model), model.take_graph());
    Ok(Fitted { model: Arc::new(model), settings: estimator.to_fields(), tuning, warnings, graph })
}

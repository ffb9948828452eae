//! A method with its types erased: settings go in and come out by name.

use std::any::Any;
use std::sync::Arc;

use serde_json::Value;
use training::{
    Context, Declaration, Estimator, Examples, Fields, Model, Record, Result, Role, Settings,
    Stored,
};

use super::tune::tune;

/// A model that can put itself into a record.
pub(crate) trait StoredModel: Model {
    fn store(&self, record: &mut Record, at: &str);
}

impl<M: Model + Stored> StoredModel for M {
    fn store(&self, record: &mut Record, at: &str) {
        self.put(record, at);
    }
}

/// One fit, on rows that are preprocessed.
pub(crate) struct Fit<'a> {
    pub settings: &'a Fields,
    pub examples: Examples<'a>,
    pub earlier: Option<&'a dyn Model>,
    pub tunes: bool,
    pub context: &'a Context,
}

/// What a [`Fit`] gives.
pub(crate) struct Fitted {
    pub model: Arc<dyn StoredModel>,
    /// With the values that were used.
    pub settings: Fields,
    pub tuning: Fields,
    pub warnings: Vec<String>,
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
    /// Whether it learns from unlabelled rows too.
    pub is_semi_supervised: bool,
    /// Its settings, with their defaults.
    pub declarations: fn() -> Vec<(Declaration, Value)>,
    /// The given settings, checked for their types, with the defaults of the others.
    pub(crate) complete: fn(&Fields) -> Result<Fields>,
    pub(crate) load: fn(&Record, &str) -> Result<Arc<dyn StoredModel>>,
    /// `None` for a method of images, whose front end is fitted first.
    pub(crate) fit: Option<fn(Fit) -> Result<Fitted>>,
}

impl Method {
    /// A method of rows.
    pub const fn of<E: Estimator>(name: &'static str, command: &'static str) -> Self {
        Self {
            role: E::ROLE,
            is_semi_supervised: E::IS_SEMI_SUPERVISED,
            fit: Some(fit::<E>),
            ..Self::of_images::<E, E::Model>(name, command)
        }
    }

    /// A method whose model has a front end that turns images into rows.
    pub const fn of_images<S: Settings, M: Model + Stored>(
        name: &'static str,
        command: &'static str,
    ) -> Self {
        Self {
            name,
            command,
            about: S::ABOUT,
            role: Role::Classifier,
            is_semi_supervised: false,
            declarations: S::declarations,
            complete: |given| Ok(S::from_fields(given)?.to_fields()),
            load: |record, at| Ok(Arc::new(M::get(record, at)?)),
            fit: None,
        }
    }

    /// Whether it is fitted on rows, rather than on images.
    pub fn takes_rows(&self) -> bool {
        self.fit.is_some()
    }

    /// The one of `methods` with this name.
    pub fn named(methods: &[Self], name: &str) -> Result<Self> {
        let found = methods.iter().find(|method| method.name == name);
        found
            .copied()
            .ok_or_else(|| Record::invalid("method", format!("is `{name}`, which is unknown")))
    }
}

fn fit<E: Estimator>(Fit { settings, examples, earlier, tunes, context }: Fit) -> Result<Fitted> {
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
    let model = estimator.fit_examples(examples, context)?;
    let warnings = estimator.settle(&model);
    Ok(Fitted { model: Arc::new(model), settings: estimator.reported(), tuning, warnings })
}

//! From a recipe and rows to a fitted pipeline.

use std::ops::Range;

use dataio::{Labels, Schema};
use krbm::{KRbm, TwoLevel};
use preprocess::{Transform, Transformed};
use serde::Serialize;
use serde_json::json;
use training::{Context, Held, MOST_TILE_ROWS, Pass, Rows, Slice, Stack};

use crate::model::Model;
use crate::options::{Method, Preprocessing, SetSome};
use crate::{Error, Fields, Pipeline, Result, fields, fingerprint, tune};

/// All that decides what is learnt, but for the data.
#[derive(Clone, Debug, Serialize)]
pub struct Recipe {
    /// The method and its settings.
    #[serde(flatten)]
    pub method: Method,
    /// What is done to the rows first.
    #[serde(flatten)]
    pub preprocessing: Preprocessing,
    /// Whether a classifier's open settings are searched by cross-validation.
    #[serde(skip)]
    pub tune: bool,
    /// A model to start from, whose preprocessing and shape then hold.
    #[serde(skip)]
    pub init: Option<Pipeline>,
    /// Seeds every random choice.
    pub seed: u64,
}

impl Recipe {
    /// `method` on the rows as they are, with seed 0.
    pub fn new(method: Method) -> Self {
        Self { method, preprocessing: Preprocessing::default(), tune: false, init: None, seed: 0 }
    }

    /// What a [`Checkpoint`](crate::Checkpoint) must match to serve this recipe on `examples`.
    pub fn identify(&self, examples: Examples, context: &Context) -> Result<Fields> {
        let mut job = fields(json!({ "method": self.method.name(), "tune": self.tune }));
        job.extend(fields(self));
        job.extend(fields(json!({
    "data": fingerprint::of_rows(examples.rows, context)?,
    "labels": examples.labels.filter(|_| self.method.is_classifier()).map(fingerprint::of_labels),
    "unlabelled": examples.unlabelled.map(|rows| fingerprint::of_rows(rows, context)).transpose()?,
    "init": self.init.as_ref().map(|model| fingerprint::of_text(&serde_json::to_vec(&model.to_record()).unwrap_or_default())),
})));
        Ok(job)
    }

    /// The rows that this rank reads again and again, among so many.
    pub fn busy_rows(&self, rows: usize, context: &Context) -> Range<usize> {
        let own = if self.method.is_classifier() { 0..rows } else { context.share(rows) };
        own.start..rows.min(own.end + MOST_TILE_ROWS)
    }
}

/// What a pipeline learns from.
#[derive(Clone, Copy)]
pub struct Examples<'a> {
    /// The rows.
    pub rows: &'a dyn Rows,
    /// Their classes, which only classifiers look at.
    pub labels: Option<&'a Labels>,
    /// More rows, for semi-supervised k-metrics.
    pub unlabelled: Option<&'a dyn Rows>,
}

impl<'a> Examples<'a> {
    /// Rows alone.
    pub fn of(rows: &'a dyn Rows) -> Self {
        Self { rows, labels: None, unlabelled: None }
    }
}

/// [`Examples`] after preprocessing, and how to run.
pub(crate) struct Job<'a> {
    pub rows: &'a dyn Rows,
    pub labels: Option<&'a [usize]>,
    pub unlabelled: Option<&'a dyn Rows>,
    pub init: Option<&'a Model>,
    pub seed: u64,
    pub context: &'a Context,
}

impl Pipeline {
    /// Fits the preprocessing, on all rows, and then the method.
    pub fn fit(recipe: &Recipe, examples: Examples, context: &Context) -> Result<Self> {
        let (init, mut recipe) = (recipe.init.as_ref(), recipe.clone());
        init.iter().try_for_each(|earlier| earlier.adapt(&mut recipe))?;
        let labels = examples.labels.filter(|_| recipe.method.is_classifier());
        let renumbered =
            init.zip(labels).map(|(earlier, labels)| earlier.renumber(labels)).transpose()?;
        let labels = renumbered.as_ref().or(labels);
        if let Some(labels) = labels {
            classify::by_class::rows_by_class(examples.rows, labels.ids())?;
        }
        let all =
            Stack::new([Some(examples.rows), examples.unlabelled].into_iter().flatten().collect())?;
        let transform = match init {
            Some(earlier) => earlier.transform.clone(),
            None => context.once(|context| {
                Transform::fit_with(&recipe.preprocessing.steps(), &all, context)
            })?,
        };

        let prepare = |rows| prepared(transform.view(rows, context)?, &recipe, context);
        let (rows, unlabelled) =
            (prepare(examples.rows)?, examples.unlabelled.map(prepare).transpose()?);
        let job = Job {
            rows: &*rows,
            labels: labels.map(Labels::ids),
            unlabelled: unlabelled.as_deref(),
            init: init.map(|earlier| &earlier.model),
            seed: recipe.seed,
            context,
        };

        let tuning = match job.labels {
            Some(labels) if recipe.tune => tune::tune(&mut recipe.method, &job, labels)?,
            _ => Fields::new(),
        };
        let mut warnings = Vec::new();
        let model = fit_model(&mut recipe.method, &job, &mut warnings)?;
        if model.reached_its_cap() {
            warnings.push(
                "training reached its cap of epochs before it settled; --epochs raises the cap"
                    .into(),
            );
        }
        let numbers = || (0..model.label_count()).map(|label| label.to_string()).collect();
        let names = labels.map_or_else(numbers, |labels| labels.names().to_vec());
        let (schema, settings) = (Schema::new(transform.columns()), fields(&recipe));
        drop((rows, unlabelled));
        let mut pipeline = Self { transform, model, names, schema, settings, tuning, warnings };
        init.iter().for_each(|earlier| pipeline.inherit_settings(earlier));
        Ok(pipeline)
    }
}

/// Narrower rows are worth keeping; the other steps cost less to repeat than a copy does to hold.
fn prepared<'a>(
    view: Transformed<'a>,
    recipe: &Recipe,
    context: &Context,
) -> Result<Box<dyn Rows + 'a>> {
    let busy = recipe.busy_rows(view.row_count(), context);
    if recipe.preprocessing.pca.is_some()
        && context.can_hold(4 * busy.len() as u64 * view.column_count() as u64)
    {
        let copy = context
            .install(|| Pass::over(&Slice::new(&view, busy.clone())).within(context).collect())?;
        return Ok(Box::new(Held::new(view, busy.start, copy)));
    }
    Ok(Box::new(view))
}

/// Fits `method`, and fills in the settings that it left open.
pub(crate) fn fit_model(
    method: &mut Method,
    job: &Job,
    warnings: &mut Vec<String>,
) -> Result<Model> {
    let Job { rows: x, seed, context, .. } = *job;
    // Makes `settings` start from the job's earlier model, which `adapt` found to be of this kind.
    macro_rules! warm {
        ($settings:expr, $kind:ident) => {
            match job.init {
                Some(Model::$kind(model)) => $settings.start_from(model.clone()),
                _ => $settings,
            }
        };
    }
    let labels = || {
        job.labels.ok_or_else(|| {
            Error::Unsupported("a classifier needs labels; give --labels or --label-column".into())
        })
    };
    Ok(match method {
        Method::KMeans(options) => {
            Model::KMeans(warm!(options.settings(seed), KMeans).fit_with(&x, context)?)
        }
        Method::KFlats(options) => {
            let model = warm!(options.settings(seed), KFlats).fit_with(&x, context)?;
            options.dim = Some(model.dim());
            Model::KFlats(model)
        }
        Method::Rbm(options) => {
            let model =
                warm!(options.settings(x.column_count(), seed), Rbm).fit_with(&x, context)?;
            warnings.extend(options.cd.record(model.parts().2));
            Model::Rbm(model)
        }
        Method::KRbm(options) => {
            let settings = options
                .settings(seed)
                .set_some(job.init.and_then(Model::machines).cloned(), KRbm::start_from);
            let model = match options.words {
                Some(words) => {
                    Model::TwoLevel(TwoLevel::new(settings, words).fit_with(&x, context)?)
                }
                None => Model::KRbm(settings.fit_with(&x, context)?),
            };
            if let Some(machines) = model.machines() {
                options.dim = machines.dims();
                warnings.extend(options.cd.record(machines.parts().2));
            }
            model
        }
        Method::KMetrics(options) => {
            let settings = warm!(options.settings(seed), KMetrics);
            let model = match job.unlabelled {
                Some(unlabelled) => {
                    settings.fit_semi_supervised_with(&x, labels()?, &unlabelled, context)?
                }
                None => settings.fit_with(&x, labels()?, context)?,
            };
            options.record(model.chosen());
            Model::KMetrics(model)
        }
        Method::KFlatsClassifier(options) => {
            let model =
                warm!(options.settings(seed), KFlatsClassifier).fit_with(&x, labels()?, context)?;
            options.subspaces.k = model.classes().iter().map(|class| class.k()).max();
            options.subspaces.dim = Some(model.classes()[0].dim());
            Model::KFlatsClassifier(model)
        }
        Method::KRbmClassifier(options) => {
            let model =
                warm!(options.settings(seed), KRbmClassifier).fit_with(&x, labels()?, context)?;
            options.subspaces.k = model.classes().iter().map(|class| class.k()).max();
            options.subspaces.dim = Some(model.classes()[0].dims()[0]);
            Model::KRbmClassifier(model)
        }
        Method::Svm(options) => {
            let model = options.settings(seed).fit_with(&x, labels()?, context)?;
            options.cost = Some(model.cost());
            Model::Svm(model)
        }
    })
}

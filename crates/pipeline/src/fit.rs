//! From a recipe and rows to a fitted pipeline.

use dataio::{Labels, Schema};
use krbm::TwoLevel;
use preprocess::{Transform, Transformed};
use serde::Serialize;
use training::{Context, Rows, Stack};

use crate::model::Model;
use crate::options::{Method, Preprocessing};
use crate::{Error, Fields, Pipeline, Result, fields, tune};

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
    /// Seeds every random choice.
    pub seed: u64,
}

impl Recipe {
    /// `method` on the rows as they are, with seed 0.
    pub fn new(method: Method) -> Self {
        Self { method, preprocessing: Preprocessing::default(), tune: false, seed: 0 }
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
    pub seed: u64,
    pub context: &'a Context,
}

impl Pipeline {
    /// Fits the preprocessing, on all rows, and then the method.
    pub fn fit(recipe: &Recipe, examples: Examples, context: &Context) -> Result<Self> {
        let mut recipe = recipe.clone();
        let labels = examples.labels.filter(|_| recipe.method.is_classifier());
        if let Some(labels) = labels {
            classify::by_class::rows_by_class(examples.rows, labels.ids())?;
        }
        let all =
            Stack::new([Some(examples.rows), examples.unlabelled].into_iter().flatten().collect())?;
        let transform = Transform::fit_with(&recipe.preprocessing.steps(), &all, context)?;
        let is_narrowed = recipe.preprocessing.pca.is_some();
        let prepare = |rows| prepared(transform.view(rows, context)?, is_narrowed, context);
        let (rows, unlabelled) =
            (prepare(examples.rows)?, examples.unlabelled.map(prepare).transpose()?);
        let job = Job {
            rows: &*rows,
            labels: labels.map(Labels::ids),
            unlabelled: unlabelled.as_deref(),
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
        Ok(Self { transform, model, names, schema, settings, tuning, warnings })
    }
}

/// Narrower rows are worth keeping; the other steps cost less to repeat than a copy does to hold.
fn prepared<'a>(
    view: Transformed<'a>,
    is_narrowed: bool,
    context: &Context,
) -> Result<Box<dyn Rows + 'a>> {
    if is_narrowed && context.can_hold(4 * view.row_count() as u64 * view.column_count() as u64) {
        return Ok(Box::new(
            context.install(|| training::Pass::over(&view).within(context).collect())?,
        ));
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
    let labels = || {
        job.labels.ok_or_else(|| {
            Error::Unsupported("a classifier needs labels; give --labels or --label-column".into())
        })
    };
    Ok(match method {
        Method::KMeans(options) => Model::KMeans(options.settings(seed).fit_with(&x, context)?),
        Method::KFlats(options) => {
            let model = options.settings(seed).fit_with(&x, context)?;
            options.dim = Some(model.dim());
            Model::KFlats(model)
        }
        Method::Rbm(options) => {
            let model = options.settings(x.column_count(), seed).fit_with(&x, context)?;
            warnings.extend(options.cd.record(model.parts().2));
            Model::Rbm(model)
        }
        Method::KRbm(options) => {
            let settings = options.settings(seed);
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
            let model = match job.unlabelled {
                Some(unlabelled) => options.settings(seed).fit_semi_supervised_with(
                    &x,
                    labels()?,
                    &unlabelled,
                    context,
                )?,
                None => options.settings(seed).fit_with(&x, labels()?, context)?,
            };
            options.record(model.chosen());
            Model::KMetrics(model)
        }
        Method::KFlatsClassifier(options) => {
            let model = options.settings(seed).fit_with(&x, labels()?, context)?;
            options.subspaces.k = model.classes().iter().map(|class| class.k()).max();
            options.subspaces.dim = Some(model.classes()[0].dim());
            Model::KFlatsClassifier(model)
        }
        Method::KRbmClassifier(options) => {
            let model = options.settings(seed).fit_with(&x, labels()?, context)?;
            options.subspaces.k = model.classes().iter().map(|class| class.k()).max();
            options.subspaces.dim = Some(model.classes()[0].dims()[0]);
            Model::KRbmClassifier(model)
        }
        Method::Svm(options) => {
            let model = options.settings(seed).fit_with(&x, labels()?, context)?;
            options.cost = Some(model.c());
            Model::Svm(model)
        }
    })
}

//! From a recipe and rows to a fitted pipeline.

use dataio::Schema;
use krbm::TwoLevel;
use preprocess::Transform;
use serde::Serialize;
use training::{Context, Rows};

use crate::model::Model;
use crate::options::{Method, Preprocessing};
use crate::{Pipeline, Result, fields};

/// All that decides what is learnt, but for the data.
#[derive(Clone, Debug, Serialize)]
pub struct Recipe {
    /// The method and its settings.
    #[serde(flatten)]
    pub method: Method,
    /// What is done to the rows first.
    #[serde(flatten)]
    pub preprocessing: Preprocessing,
    /// Seeds every random choice.
    pub seed: u64,
}

impl Recipe {
    /// `method` on the rows as they are, with seed 0.
    pub fn new(method: Method) -> Self {
        Self { method, preprocessing: Preprocessing::default(), seed: 0 }
    }
}

impl Pipeline {
    /// Fits the preprocessing, then the method.
    pub fn fit(recipe: &Recipe, x: &dyn Rows, context: &Context) -> Result<Self> {
        let mut recipe = recipe.clone();
        let transform = Transform::fit_with(&recipe.preprocessing.steps(), &x, context)?;
        let view = transform.view(x, context)?;
        // Narrower rows are worth keeping; the other steps cost less to repeat than a copy does to hold.
        let bytes = 4 * x.row_count() as u64 * transform.output_columns() as u64;
        let is_worth_keeping = recipe.preprocessing.pca.is_some() && context.can_hold(bytes);
        let kept = is_worth_keeping.then(|| transform.apply_with(&x, context)).transpose()?;
        let rows = kept.as_ref().map_or(&view as &dyn Rows, |kept| kept);

        let mut warnings = Vec::new();
        let model = fit_model(&mut recipe.method, rows, recipe.seed, context, &mut warnings)?;
        if let Some(history) = model.history().filter(|history| !history.converged && !history.epochs.is_empty()) {
            let epochs = history.epochs.len();
            warnings.push(format!("training reached its cap of {epochs} epochs before it settled; --epochs raises the cap"));
        }
        let names = model.numbered_names();
        Ok(Self { transform, model, names, schema: Schema::new(x.column_count()), settings: fields(&recipe), warnings })
    }
}

/// Fits `method`, and fills in the settings that it left open.
fn fit_model(method: &mut Method, x: &dyn Rows, seed: u64, context: &Context, warnings: &mut Vec<String>) -> Result<Model> {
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
                Some(words) => Model::TwoLevel(TwoLevel::new(settings, words).fit_with(&x, context)?),
                None => Model::KRbm(settings.fit_with(&x, context)?),
            };
            if let Some(machines) = model.machines() {
                options.dim = machines.dims();
                warnings.extend(options.cd.record(machines.parts().2));
            }
            model
        }
    })
}

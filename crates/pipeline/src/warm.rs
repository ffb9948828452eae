//! Training that starts from an earlier model.

use dataio::Labels;

use crate::model::Model;
use crate::options::Method;
use crate::{Error, Pipeline, Recipe, Result, fields};

/// Settings that the earlier model's weights fix.
const FIXED: [&str; 10] = [
    "k",
    "dim",
    "constant",
    "through_origin",
    "visible",
    "words",
    "idf",
    "standardize",
    "pca",
    "normalize",
];

impl Pipeline {
    /// Refuses a recipe that contradicts this model, and gives it the model's preprocessing.
    pub(crate) fn adapt(&self, recipe: &mut Recipe) -> Result<()> {
        let refuse =
            |problem: String| Err(Error::Unsupported(format!("the model of --init {problem}")));
        if let (Method::KRbm(options), Model::TwoLevel(model)) = (&mut recipe.method, &self.model) {
            options.words.get_or_insert(model.words());
        }
        if matches!(self.model, Model::Svm(_)) {
            return refuse(
                "is an SVM, whose solution does not depend on its start; leave --init out".into(),
            );
        }
        if recipe.method.name() != self.method() {
            return refuse(format!(
                "is a {} model, not {}; name the same method",
                self.method(),
                recipe.method.name()
            ));
        }
        if recipe.tune {
            return refuse("fixes what --tune would search; leave one of them out".into());
        }
        let given = fields(&*recipe);
        let is_fixed = |key: &str| {
            FIXED.contains(&key) || (key == "restarts" && matches!(self.model, Model::KMetrics(_)))
        };
        for (key, value) in given.iter().filter(|(key, _)| is_fixed(key)) {
            let is_unset = *value == false
                || *value == "gaussian"
                || (key == "k" && *value == 0)
                || value.as_array().is_some_and(Vec::is_empty);
            if !is_unset && self.settings.get(key) != Some(value) {
                let own = self.settings.get(key).map_or("none".into(), ToString::to_string);
                return refuse(format!("has {key} {own}, not {value}; leave that setting out"));
            }
        }
        let is_set = |key: &str| self.settings.get(key).is_some_and(|value| *value == true);
        let steps = &mut recipe.preprocessing;
        (steps.idf, steps.standardize, steps.normalize) =
            (is_set("idf"), is_set("standardize"), is_set("normalize"));
        steps.pca =
            self.settings.get("pca").and_then(|count| count.as_u64()).map(|count| count as usize);
        Ok(())
    }

    /// `labels` under this model's numbers for the classes.
    pub(crate) fn renumber(&self, labels: &Labels) -> Result<Labels> {
        let ids =
            labels.ids_among(&self.names).into_iter().zip(labels.texts()).map(|(id, name)| {
                id.ok_or_else(|| {
                    Error::Unsupported(format!(
                        "the model of --init has no class {name:?}; train without --init to add one"
                    ))
                })
            });
        let ids: Vec<usize> = ids.collect::<Result<_>>()?;
        if let Some(name) =
            (0..self.names.len()).find(|id| !ids.contains(id)).map(|id| &self.names[id])
        {
            return Err(Error::Unsupported(format!(
                "no row has the class {name:?} of the model of --init, which would be unlearnt; add some"
            )));
        }
        Ok(Labels::new(self.names.clone(), ids)?)
    }

    /// Completes `self.settings` with what was inherited from `earlier`.
    pub(crate) fn inherit_settings(&mut self, earlier: &Self) {
        let fixed = earlier.settings.iter().filter(|(key, _)| FIXED.contains(&key.as_str()));
        self.settings.extend(fixed.map(|(key, value)| (key.clone(), value.clone())));
    }
}

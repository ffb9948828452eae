//! k-metrics among the other methods: warm starts, and the candidates of `--tune`.

use classify::by_class::scaled;
use training::{Context, Estimator, Examples, Result, Role};

use crate::{Chosen, KMetrics, KMetricsModel};

/// Factors on k-metrics' k, dim, gap between the margins, noise and push, rate and passes. The first row is
/// the default, and so wins ties.
const METRIC_STEPS: [[f32; 6]; 14] = [
    [1.0, 1.0, 1.0, 1.0, 1.0, 1.0],
    [2.0, 1.0, 1.0, 1.0, 1.0, 1.0],
    [0.5, 1.0, 1.0, 1.0, 1.0, 1.0],
    [1.0, 2.0, 1.0, 1.0, 1.0, 1.0],
    [1.0, 0.5, 1.0, 1.0, 1.0, 1.0],
    [1.0, 1.0, 1.7, 1.0, 1.0, 1.0],
    [1.0, 1.0, 0.6, 1.0, 1.0, 1.0],
    [1.0, 1.0, 1.0, 1.4, 1.0, 1.0],
    [1.0, 1.0, 1.0, 0.6, 1.0, 1.0],
    [1.0, 1.0, 1.0, 1.0, 2.5, 1.0],
    [1.0, 1.0, 1.0, 1.0, 0.4, 1.0],
    [2.0, 1.0, 0.6, 1.2, 1.0, 2.0],
    [2.0, 1.0, 0.6, 0.3, 2.5, 1.0],
    [0.5, 1.0, 2.5, 2.0, 0.4, 1.0],
];

impl Estimator for KMetrics {
    type Model = KMetricsModel;
    const ROLE: Role = Role::Classifier;
    const IS_SEMI_SUPERVISED: bool = true;

    fn fit_examples(&self, examples: Examples, context: &Context) -> Result<Self::Model> {
        let (x, labels) = (examples.rows, examples.classes()?);
        match examples.unlabelled {
            Some(more) => self.fit_semi_supervised_with(&x, labels, &more, context),
            None => self.fit_with(&x, labels, context),
        }
    }

    fn settle(&mut self, model: &Self::Model) -> Vec<String> {
        let chosen = model.chosen();
        (self.k, self.dim) = (Some(chosen.k), Some(chosen.dim));
        (self.own_margin, self.other_margin) = (Some(chosen.own_margin), Some(chosen.other_margin));
        (self.own_weight, self.other_weight) = (Some(chosen.own_weight), Some(chosen.other_weight));
        (self.rate, self.noise) = (Some(chosen.rate), Some(chosen.noise));
        (self.constant, self.push) = (Some(chosen.constant), Some(chosen.push));
        (self.epochs, self.restarts) = (Some(chosen.epochs), Some(chosen.restarts));
        Vec::new()
    }

    fn warm_start(self, model: Self::Model) -> Result<Self> {
        Ok(self.start_from(model))
    }

    fn variants(&self, examples: Examples, context: &Context) -> Result<Vec<Self>> {
        let defaults = self.choose(examples.rows, examples.classes()?, context)?;
        Ok(METRIC_STEPS
            .map(|steps| vary_metrics(self, &defaults, steps, examples.rows.column_count()))
            .into())
    }

    fn for_trial(self) -> Self {
        Self { restarts: None, validation: None, ..self }
    }
}

fn vary_metrics(given: &KMetrics, defaults: &Chosen, steps: [f32; 6], columns: usize) -> KMetrics {
    let [more, wider, gap, noise, rate, longer] = steps;
    let short = |value: f32| format!("{value:.3e}").parse().unwrap_or(value);
    // The gap is a ratio, so that no factor can take the margin below 0.
    let other_margin =
        defaults.own_margin * (defaults.other_margin / defaults.own_margin).powf(gap);
    KMetrics {
        k: given.k.or(Some(scaled(defaults.k, more))),
        dim: given.dim.or(Some(scaled(defaults.dim, wider).min(columns + 1))),
        other_margin: given.other_margin.or(Some(short(other_margin))),
        noise: given.noise.or(Some(short(defaults.noise * noise).min(2.0))),
        push: given.push.or(Some(short(defaults.push * noise).min(1.0))),
        constant: Some(defaults.constant),
        own_weight: Some(defaults.own_weight),
        rate: given.rate.or(Some(short(defaults.rate * rate))),
        epochs: given.epochs.or(Some(scaled(defaults.epochs, longer))),
        ..given.clone()
    }
}

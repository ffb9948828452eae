//! The settings of k-metrics.

use classify::Join;
use ndarray::Array1;
use training::{Context, Result, Rows, Stack, check};

use crate::lift::Lift;
use crate::{KMetricsModel, defaults, propagation, train};

/// The settings of k-metrics. Those left unset are worked out from the data.
#[derive(Clone, Debug, Default)]
pub struct KMetrics {
    pub(crate) k: Option<usize>,
    pub(crate) dim: Option<usize>,
    pub(crate) constant: Option<f32>,
    pub(crate) own_margin: Option<f32>,
    pub(crate) other_margin: Option<f32>,
    pub(crate) own_weight: Option<f32>,
    pub(crate) other_weight: Option<f32>,
    pub(crate) rate: Option<f32>,
    pub(crate) noise: Option<f32>,
    pub(crate) push: Option<f32>,
    pub(crate) epochs: Option<usize>,
    pub(crate) restarts: Option<usize>,
    pub(crate) join: Join,
    pub(crate) validation: f32,
    pub(crate) seed: u64,
    pub(crate) earlier: Option<KMetricsModel>,
}

/// The values that a model was trained with; see the setters of [`KMetrics`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Chosen {
    /// Metrics for each class.
    pub k: usize,
    /// Rows of each metric.
    pub dim: usize,
    /// The appended coordinate.
    pub constant: f32,
    /// `μ₁`.
    pub own_margin: f32,
    /// `μ₂`.
    pub other_margin: f32,
    /// `α₁`.
    pub own_weight: f32,
    /// `α₂`.
    pub other_weight: f32,
    /// The first step for each row.
    pub rate: f32,
    /// The length of the noise on each row.
    pub noise: f32,
    /// How far each row is moved against its margin.
    pub push: f32,
    /// Passes over the rows.
    pub epochs: usize,
    /// Models that are joined.
    pub restarts: usize,
}

impl KMetrics {
    /// All defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The metrics of each class.
    pub fn k(self, k: usize) -> Self {
        Self { k: Some(k), ..self }
    }

    /// The rows `q` of each metric. Training costs the same up to each multiple of 32.
    pub fn dim(self, dim: usize) -> Self {
        Self { dim: Some(dim), ..self }
    }

    /// The coordinate that is appended to rows whose mean squared length is 1. A larger one makes
    /// their place count for more, and their direction for less.
    pub fn constant(self, constant: f32) -> Self {
        Self { constant: Some(constant), ..self }
    }

    /// `μ₁`, which a row's best score in its own class should exceed (default 1.05).
    pub fn own_margin(self, margin: f32) -> Self {
        Self { own_margin: Some(margin), ..self }
    }

    /// `μ₂`, which its scores in other classes should stay under.
    pub fn other_margin(self, margin: f32) -> Self {
        Self { other_margin: Some(margin), ..self }
    }

    /// `α₁`, the weight of falling short of `μ₁`.
    pub fn own_weight(self, weight: f32) -> Self {
        Self { own_weight: Some(weight), ..self }
    }

    /// `α₂`, the weight of exceeding `μ₂` (default 1).
    pub fn other_weight(self, weight: f32) -> Self {
        Self { other_weight: Some(weight), ..self }
    }

    /// The step for each row, which falls linearly to 0. Steps that would overshoot are shortened.
    pub fn rate(self, rate: f32) -> Self {
        Self { rate: Some(rate), ..self }
    }

    /// The length of the Gaussian noise that training adds to each unit row, which smooths the
    /// boundaries. Sparse rows get it on their stored values alone.
    pub fn noise(self, noise: f32) -> Self {
        Self { noise: Some(noise), ..self }
    }

    /// How far training moves a unit row that lies near a margin, in the direction that harms its
    /// score most. This widens the margins among the rows themselves. With no push and no noise,
    /// the energy is the paper's.
    pub fn push(self, push: f32) -> Self {
        Self { push: Some(push), ..self }
    }

    /// The passes over the rows; 0 keeps the flats.
    pub fn epochs(self, epochs: usize) -> Self {
        Self { epochs: Some(epochs), ..self }
    }

    /// Trains this many models from different starts (default 1), and joins them.
    pub fn restarts(self, restarts: usize) -> Self {
        Self { restarts: Some(restarts), ..self }
    }

    /// How the restarts are joined.
    pub fn join(self, join: Join) -> Self {
        Self { join, ..self }
    }

    /// Holds this share of the rows out of training (default 0), and records their error after each pass.
    pub fn validation(self, share: f32) -> Self {
        Self { validation: share, ..self }
    }

    /// Seeds the random choices (default 0).
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Starts from the metrics of `model`. Its `k`, `dim`, constant and restarts hold, and its other
    /// settings are the defaults.
    pub fn start_from(self, model: KMetricsModel) -> Self {
        Self { earlier: Some(model), ..self }
    }

    /// `labels` gives each row's class, numbered from 0 without a gap. Fails on values that are not
    /// finite, on fewer than two classes, and on a setting out of range.
    pub fn fit(&self, x: &impl Rows, labels: &[usize]) -> Result<KMetricsModel> {
        self.fit_with(x, labels, &Context::new())
    }

    /// [`fit`](Self::fit), run as `context` says.
    pub fn fit_with(
        &self,
        x: &impl Rows,
        labels: &[usize],
        context: &Context,
    ) -> Result<KMetricsModel> {
        self.check()?;
        context.install(|| train::train(self, x, labels, context))
    }

    /// Learns from `unlabelled` rows too. The labels spread to them along a graph of near neighbours,
    /// at a cost of `n log n`, and the model is trained on all rows.
    pub fn fit_semi_supervised(
        &self,
        x: &impl Rows,
        labels: &[usize],
        unlabelled: &impl Rows,
    ) -> Result<KMetricsModel> {
        self.fit_semi_supervised_with(x, labels, unlabelled, &Context::new())
    }

    /// [`fit_semi_supervised`](Self::fit_semi_supervised), run as `context` says.
    pub fn fit_semi_supervised_with(
        &self,
        x: &impl Rows,
        labels: &[usize],
        unlabelled: &impl Rows,
        context: &Context,
    ) -> Result<KMetricsModel> {
        self.check()?;
        let classes = classify::by_class::rows_by_class(x, labels)?.len();
        let all = Stack::new(vec![x as &dyn Rows, unlabelled])?;
        context.install(|| {
            let propagated: Array1<i64> = context.once(|context| {
                Ok(propagation::to_all_rows(&all, labels, classes, self.seed, context)?
                    .into_iter()
                    .map(|class| class as i64)
                    .collect())
            })?;
            train::train(
                self,
                &all,
                &propagated.iter().map(|&class| class as usize).collect::<Vec<_>>(),
                context,
            )
        })
    }

    /// The values that [`fit`](Self::fit) would train with.
    #[doc(hidden)]
    pub fn choose(&self, x: &dyn Rows, labels: &[usize], context: &Context) -> Result<Chosen> {
        self.check()?;
        let classes = classify::by_class::rows_by_class(x, labels)?;
        context.install(|| {
            defaults::choose(self, x, &Lift::fit(x, labels, context)?, labels, &classes, context)
        })
    }

    fn check(&self) -> Result<()> {
        for (name, count, most) in
            [("k", self.k, 4096), ("dim", self.dim, 4096), ("restarts", self.restarts, 1000)]
        {
            count.map_or(Ok(()), |count| {
                check::within(name, count, 1..=most, &format!("from 1 to {most}"))
            })?;
        }
        let positive = [
            ("constant", self.constant),
            ("own margin", self.own_margin),
            ("own weight", self.own_weight),
            ("other weight", self.other_weight),
        ];
        for (name, value) in positive {
            value.map_or(Ok(()), |value| {
                check::within(name, value, 1e-6..=1e3, "from 1e-6 to 1000")
            })?;
        }
        self.rate.map_or(Ok(()), |rate| check::positive("rate", rate))?;
        let own = self.own_margin.unwrap_or(defaults::OWN_MARGIN);
        let wording = format!("from 0 to below the own margin, {own}");
        self.other_margin
            .map_or(Ok(()), |margin| check::within("other margin", margin, 0.0..own, &wording))?;
        self.noise
            .map_or(Ok(()), |noise| check::within("noise", noise, 0.0..=2.0, "from 0 to 2"))?;
        self.push.map_or(Ok(()), |push| check::within("push", push, 0.0..=1.0, "from 0 to 1"))?;
        check::within("validation", self.validation, 0.0..=0.5, "from 0 to 0.5")
    }
}

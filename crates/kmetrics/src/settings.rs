//! The settings of k-metrics.

use classify::Join;
use ndarray::Array1;
use training::{Context, Result, Rows, Stack, check};

use crate::lift::Lift;
use crate::{KMetricsModel, defaults, propagation, train};

training::settings! {
    /// Discriminative k-metrics: a kernel SVM's accuracy at a fraction of its cost.
    pub struct KMetrics: "k-metrics (unset values are chosen from the data)" {
        /// Metrics for each class.
        pub k: usize => short('k').fixed(),
        /// Rows of each metric.
        pub dim: usize => value("Q").fixed(),
        /// The coordinate appended to each row, as a multiple of their typical length.
        ///
        /// A larger one makes a row's place count for more, and its direction for less.
        pub constant: f32 => value("VALUE").fixed(),
        /// μ₁, which a row's score in its own class should exceed (default 1.05).
        pub own_margin: f32 => value("MU1"),
        /// μ₂, which its scores in other classes should stay under.
        pub other_margin: f32 => value("MU2"),
        /// α₁, the weight of falling short of μ₁.
        pub own_weight: f32 => value("ALPHA1"),
        /// α₂, the weight of exceeding μ₂ (default 1).
        pub other_weight: f32 => value("ALPHA2"),
        /// The first step; it falls to 0.
        pub rate: f32,
        /// Length of the Gaussian noise that training adds to each unit row.
        ///
        /// It smooths the boundaries. Sparse rows get it on their stored values alone.
        pub noise: f32 => value("LENGTH"),
        /// Length of the adversarial step on a unit row near its margin; without it and noise, the energy is the paper's.
        pub push: f32 => value("LENGTH"),
        /// Passes over the rows; 0 keeps the starting flats.
        pub epochs: usize => value("N"),
        /// Models from different starts, which are joined (default 1).
        pub restarts: usize => value("R").fixed(),
        /// How restarts are joined.
        pub join: Join = Join::Average,
        /// Hold this share of the rows out of training, and record their error after each pass.
        pub validation: f32 => value("SHARE"),
        /// Seeds the random choices.
        pub seed: u64 = 0,
    }
    state { earlier: Option<KMetricsModel>, }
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
        check::within("validation", self.validation.unwrap_or(0.0), 0.0..=0.5, "from 0 to 0.5")
    }
}

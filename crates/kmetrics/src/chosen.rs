//! The values that a model is trained with.

training::choices! {
    /// What training lowers.
    #[derive(Default)]
    pub enum Loss {
        /// Cross-entropy over all classes at once.
        #[default]
        Softmax = "softmax",
        /// The paper's two squared hinges, for each class on its own.
        Hinge = "hinge",
    }
}

/// The values that a model was trained with; see the setters of [`KMetrics`](crate::KMetrics).
/// Margins, their weights and the push are 0 under [`Loss::Softmax`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Chosen {
    /// What training lowered.
    pub loss: Loss,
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

training::stored_by_field!(Chosen {
    loss,
    k,
    dim,
    constant,
    own_margin,
    other_margin,
    own_weight,
    other_weight,
    rate,
    noise,
    push,
    epochs,
    restarts
});

/// `μ₁`, unless set: just above the 1 that a unit row scores in a flat that holds it.
pub const OWN_MARGIN: f32 = 1.05;

/// `value` to four digits, so that the printed settings repeat the run.
pub fn rounded(value: f32) -> f32 {
    format!("{value:.3e}").parse().unwrap_or(value)
}

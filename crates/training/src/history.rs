//! What happened in each epoch of training.

/// The figures of one pass over the training rows.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Epoch {
    /// The mean objective per row; for clustering, the squared error in the data's own units.
    pub error: f64,
    /// The share of rows whose cluster changed; 1 in the first epoch, and 0 without clusters.
    pub changed: f64,
    /// Empty clusters that were started afresh.
    pub reseeded: usize,
    /// The share of held-out rows that a classifier got wrong, if some were held out.
    pub validation_error: Option<f64>,
}

impl Epoch {
    #[doc(hidden)]
    pub fn new(error: f64, changed: f64, reseeded: usize) -> Self {
        Self { error, changed, reseeded, validation_error: None }
    }
}

/// The course of a training run.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct History {
    /// One entry for each epoch, in order.
    pub epochs: Vec<Epoch>,
    /// Whether a stopping rule ended the run, rather than the cap on epochs.
    pub converged: bool,
}

impl History {
    /// The error in the last epoch, or infinity before the first.
    pub fn final_error(&self) -> f64 {
        self.epochs.last().map_or(f64::INFINITY, |epoch| epoch.error)
    }

    /// Whether each of the last `steps` epochs moved the error by at most `tolerance` of itself.
    #[doc(hidden)]
    pub fn error_is_stable(&self, tolerance: f64, steps: usize) -> bool {
        let is_small =
            |pair: &[Epoch]| (pair[0].error - pair[1].error).abs() <= tolerance * pair[0].error;
        self.epochs.len() > steps && self.epochs.windows(2).rev().take(steps).all(is_small)
    }
}

//! The error past which a row belongs to no cluster.

use ndarray::Array1;
use tensor::order;
use training::{Frame, group_by_label, picked, stored_by_field};

/// A stray lies so many median deviations past the median distance, which for Gaussian residuals is
/// nearly five standard deviations, and at least the second number times as far.
const FENCE: (f32, f32) = (7.0, 1.4);
/// A cluster with fewer rows is judged by all the rows.
const LEAST_ROWS: usize = 20;

/// The largest error of a member of each cluster, in the units of the data or of its view.
#[derive(Clone, Debug, PartialEq)]
pub struct Extents {
    pub(crate) errors: Array1<f32>,
}

stored_by_field!(Extents { errors });

impl Extents {
    /// One limit for all `k` clusters, from some members' `errors`.
    pub fn shared(errors: Vec<f32>, k: usize) -> Self {
        Self { errors: Array1::from_elem(k, fence(errors)) }
    }

    /// Those of errors in `frame`, in the data's units.
    pub fn unscaled(&self, frame: &Frame) -> Self {
        Self {
            errors: self
                .errors
                .mapv(|error| (frame.unscale_squared(error.into()) as f32).min(f32::MAX)),
        }
    }

    /// The same, raised to `least` and to what each cluster's own rows ask for.
    pub(crate) fn raised(mut self, errors: &[f32], labels: &[usize], least: f32) -> Self {
        let clusters = group_by_label(labels.iter().copied(), self.errors.len());
        for (limit, rows) in self.errors.iter_mut().zip(clusters) {
            let own = if rows.len() < LEAST_ROWS { 0.0 } else { fence(picked(errors, &rows)) };
            *limit = limit.max(own).max(least);
        }
        self
    }
}

fn fence(mut errors: Vec<f32>) -> f32 {
    if errors.is_empty() {
        return 0.0;
    }
    let middle = errors.len() / 2;
    let median = order::nth(&mut errors, middle).max(0.0).sqrt();
    errors.iter_mut().for_each(|error| *error = (error.max(0.0).sqrt() - median).abs());
    let distance = median + FENCE.0 * order::nth(&mut errors, middle);
    distance.max(FENCE.1 * median).powi(2).min(f32::MAX)
}

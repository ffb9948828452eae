//! Probabilities over clusters, from reconstruction errors.
//!
//! If a residual of `d` dimensions is Gaussian with an unknown scale, a cluster's odds are
//! `error^(−d/2)`. They do not depend on the data's units, and the least error has the highest.

use ndarray::Array2;

/// Real residuals are correlated, and act as if they had no more dimensions than this.
const MOST_FREE_DIMS: usize = 16;

/// The exponent of the odds, for residuals of so many dimensions.
pub fn odds_exponent(free_dims: usize) -> f64 {
    free_dims.clamp(2, MOST_FREE_DIMS) as f64 / 2.0
}

/// Rows × clusters of `errors` as probabilities, at odds of `error^−exponent`.
pub fn probabilities_of_errors(mut errors: Array2<f32>, exponent: f64) -> Array2<f32> {
    for mut row in errors.rows_mut() {
        let least = row.fold(f32::INFINITY, |least, &error| least.min(error)).max(0.0);
        row.mapv_inplace(
            |error| if error <= least { 1.0 } else { (least / error).powf(exponent as f32) },
        );
        row /= row.sum();
    }
    errors
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn odds_follow_the_errors_at_any_scale_and_an_exact_fit_is_certain() {
        let errors = array![[1.0, 2.0], [2e-30, 1e-30], [0.0, 5.0], [0.0, 0.0]];
        let expected = array![[0.8, 0.2], [0.2, 0.8], [1.0, 0.0], [0.5, 0.5]];
        assert!(
            (probabilities_of_errors(errors, 2.0) - expected).iter().all(|gap| gap.abs() < 1e-6)
        );
    }
}

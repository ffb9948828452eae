//! The diagonal Gaussian mixture.

use kmeans::ndarray::{Array2, array};
use kmeans::{Context, Gmm};
use training::Random;

/// A quarter of the rows around (0, 0) with deviations (1, 0.2); the rest around (5, 3) with (0.5, 2).
fn two_clouds() -> Array2<f32> {
    let mut random = Random::new(1);
    Array2::from_shape_fn((4001, 2), |(row, column)| {
        let (mean, deviation) =
            if row % 4 == 0 { (0.0, [1.0, 0.2][column]) } else { [(5.0, 0.5), (3.0, 2.0)][column] };
        mean + deviation * random.normal()
    })
}

#[test]
fn recovers_the_mixture_at_any_scale_and_thread_count() {
    for scale in [1e-6, 1.0, 1e6] {
        let x = (two_clouds() + 100.0) * scale;
        let model = Gmm::new(2).fit_with(&x, &Context::new().threads(1)).unwrap();
        assert_eq!(Gmm::new(2).fit_with(&x, &Context::new().threads(3)).unwrap(), model);
        let small = usize::from(model.priors()[1] < 0.5);
        assert!((model.priors()[small] - 0.25).abs() < 0.01);
        let mean_gaps = &model.means().row(1 - small) / scale - array![105.0, 103.0];
        let deviation_gaps = &model.deviations().row(small) / scale - array![1.0, 0.2];
        assert!(mean_gaps.iter().chain(&deviation_gaps).all(|gap| gap.abs() < 0.1));
    }
}

#[test]
fn posteriors_and_likelihood_match_the_plain_formula() {
    let x = two_clouds();
    let model = Gmm::new(5).fit(&x).unwrap();
    let (means, deviations, scores) =
        (model.means(), model.deviations(), model.scores(&x).unwrap());
    let mut likelihood = 0.0;
    for (row, scores) in x.outer_iter().zip(scores.outer_iter()) {
        let density = |c: usize| {
            let z = ((&row - &means.row(c)) / deviations.row(c)).mapv(f64::from);
            let volume = std::f64::consts::TAU * f64::from(deviations.row(c).product());
            f64::from(model.priors()[c]) * (-0.5 * z.dot(&z)).exp() / volume
        };
        let total: f64 = (0..5).map(density).sum();
        assert!((0..5).all(|c| (density(c) / total - f64::from(scores[c])).abs() < 4e-3));
        likelihood += total.ln() / x.nrows() as f64;
    }
    assert!((model.history().final_error() + likelihood).abs() < 2e-3);
}

#[test]
fn equal_rows_stay_finite_and_bad_input_is_refused() {
    let x = Array2::from_elem((3, 2), 7.0);
    let model = Gmm::new(2).fit(&x).unwrap();
    assert!(model.scores(&x).unwrap().outer_iter().all(|row| (row.sum() - 1.0).abs() < 1e-6));
    assert!(model.scores(&array![[f32::NAN, 0.0]]).is_err() && Gmm::new(4).fit(&x).is_err());
}

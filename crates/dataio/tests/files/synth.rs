//! Generated data.

use dataio::{Coefficients, Synth};
use ndarray::{Array1, Array2, Axis};

use crate::support::refused;

/// The number of independent rows, by Gram–Schmidt.
fn rank(rows: &Array2<f32>) -> usize {
    let mut basis: Vec<Array1<f64>> = Vec::new();
    for row in rows.rows() {
        let rest =
            basis.iter().fold(row.mapv(f64::from), |rest, unit| &rest - unit * unit.dot(&rest));
        if rest.dot(&rest).sqrt() > 1e-3 {
            basis.push(&rest / rest.dot(&rest).sqrt());
        }
    }
    basis.len()
}

#[test]
fn each_class_spans_a_subspace_of_its_own() {
    for shared in [None, Some(0.7)] {
        let (rows, labels) =
            Synth::new(3, 4, 20, 300).shared(shared).noise(0.0).generate().unwrap();
        assert!(!labels.ids().is_sorted());
        assert_eq!(rank(&rows), 12);
        for class in 0..3 {
            let members: Vec<usize> = (0..900).filter(|&row| labels.ids()[row] == class).collect();
            assert_eq!((members.len(), rank(&rows.select(Axis(0), &members))), (300, 4));
        }
    }
}

#[test]
fn orthonormal_bases_keep_the_coefficients_length() {
    for (coefficients, mean_square) in
        [(Coefficients::Positive, 1.0 / 3.0), (Coefficients::ZeroMean, 1.0)]
    {
        let (rows, _) = Synth::d1().coefficients(coefficients).noise(0.0).generate().unwrap();
        assert!((rows.pow2().sum() / (500.0 * 36.0) / mean_square - 1.0).abs() < 0.04);
    }
}

#[test]
fn noise_is_a_share_of_the_deviation_and_seeds_repeat() {
    let rows = |synth: Synth| synth.generate().unwrap().0;
    let (clean, noisy) = (rows(Synth::d2().noise(0.0)), rows(Synth::d2()));
    assert_eq!(noisy.dim(), (1000, 144));
    assert!(((&noisy - &clean).std(0.0) / clean.std(0.0) - 0.05).abs() < 0.001);
    assert_eq!(noisy, rows(Synth::d2()));
    assert_ne!(noisy, rows(Synth::d2().seed(1)));
}

#[test]
fn impossible_requests_are_refused() {
    refused(Synth::new(2, 5, 4, 10).generate(), &["dimension 5", "4 columns"]);
    refused(Synth::new(0, 1, 4, 10).generate(), &["at least 1"]);
    refused(Synth::d1().noise(f32::NAN).generate(), &["noise"]);
    refused(Synth::new(usize::MAX, 1, 4, usize::MAX).generate(), &["memory"]);
}

//! Flats against PCA in f64, and their factors.

use kflats::{Backend, Context, KFlats, Start};
use ndarray::{Array2, Axis, s};
use training::Random;

/// Three noisy planes in 30 columns, with 100 rows each, one after another.
fn planes(offset: f32) -> Array2<f32> {
    let mut random = Random::new(0);
    let mut x = random.normal_matrix(300, 30) * 0.01;
    for mut rows in x.axis_chunks_iter_mut(Axis(0), 100) {
        rows += &(random.normal_matrix(100, 2).dot(&random.normal_matrix(2, 30))
            + random.normal_matrix(1, 30) * offset);
    }
    x
}

#[test]
fn passes_over_all_rows_reach_the_error_of_exact_pca() {
    let x = Random::new(1).normal_matrix(2000, 40) * ndarray::Array1::linspace(3.0, 0.1, 40) + 5.0;
    for &backend in Backend::AVAILABLE {
        for through_origin in [false, true] {
            let mean = x.mapv(f64::from).mean_axis(Axis(0)).unwrap()
                * f64::from(u8::from(!through_origin));
            let centred = x.mapv(f64::from) - mean;
            let energies = backend.eigh(centred.t().dot(&centred).view()).unwrap().values;
            let best = energies.slice(s![5..]).sum() / 2000.0;
            let settings =
                KFlats::new(1).dim(5).through_origin(through_origin).sample(20).tolerance(1e-6);
            let model = settings.fit_with(&x, &Context::new().backend(backend)).unwrap();
            let error = f64::from(model.errors(&x).unwrap().mean().unwrap());
            assert!((error / best - 1.0).abs() < 1e-3, "{error} against {best}");
        }
    }
}

#[test]
fn no_epoch_raises_the_error() {
    let model = KFlats::new(5)
        .dim(3)
        .start(Start::Random)
        .tolerance(0.0)
        .fit(&Random::new(2).normal_matrix(900, 25))
        .unwrap();
    let epochs = &model.history().epochs;
    assert!(epochs.len() > 5 && epochs.is_sorted_by(|a, b| a.error * (1.0 + 1e-6) >= b.error));
}

#[test]
fn the_factors_give_the_rows_back_with_one_block_each() {
    for (through_origin, offset, width) in [(true, 0.0, 2), (false, 2.0, 3)] {
        let x = planes(offset);
        let model = KFlats::new(3).through_origin(through_origin).fit(&x).unwrap();
        let (factors, labels, errors) =
            (model.factors(&x).unwrap(), model.predict(&x).unwrap(), model.errors(&x).unwrap());
        assert_eq!((model.dim(), factors.dictionary.dim()), (2, (30, 3 * width)));
        let residuals = factors.coefficients.to_dense().dot(&factors.dictionary.t()) - &x;
        for (row, residual) in residuals.rows().into_iter().enumerate() {
            assert_eq!(labels[row], labels[row / 100 * 100]);
            assert!(
                factors
                    .coefficients
                    .row(row)
                    .0
                    .iter()
                    .all(|&column| column as usize / width == labels[row])
            );
            assert!(
                residual.dot(&residual) < 0.01
                    && (residual.dot(&residual) - errors[(row, labels[row])]).abs() < 2e-4
            );
        }
    }
}

#[test]
fn a_cluster_with_few_rows_is_fitted_at_the_rank_it_has() {
    let x = Random::new(3).normal_matrix(4, 20);
    let model = KFlats::new(1).dim(10).fit(&x).unwrap();
    assert_eq!(model.bases().map(|basis| basis.nrows()).collect::<Vec<_>>(), [3]);
    assert!(model.errors(&x).unwrap().iter().all(|error| (0.0..1e-8).contains(error)));
    assert_eq!(model.transform(&x).unwrap().dim(), (4, 10));
}

#[test]
fn a_flat_as_wide_as_the_data_is_refused_with_both_numbers() {
    let message = KFlats::new(2).dim(31).fit(&planes(0.0)).unwrap_err().to_string();
    assert!(message.starts_with("dim is 31, but the data has 30 columns"), "{message}");
}

#[test]
fn a_clear_case_needs_no_proposals_and_an_unclear_one_needs_them_twice() {
    use std::sync::atomic::{AtomicUsize, Ordering};

    let searches = |noise: f32| {
        let mut random = training::Random::new(0);
        let mut x = random.normal_matrix(3000, 12) * noise;
        for (row, mut values) in x.rows_mut().into_iter().enumerate() {
            (0..3).for_each(|column| values[row % 3 * 3 + column] += random.normal());
        }
        let begun = std::sync::Arc::new(AtomicUsize::new(0));
        let count = begun.clone();
        let context = Context::new().on_progress(move |step| {
            _ = count.fetch_add(
                usize::from(step.stage == "seeding" && step.done == 0),
                Ordering::Relaxed,
            )
        });
        KFlats::new(3).dim(3).epochs(1).fit_with(&x, &context).unwrap();
        begun.load(Ordering::Relaxed)
    };
    assert_eq!([searches(0.01), searches(1.0)], [0, 2]);
}

//! k-means against plain f64, and on awkward numbers.

use kmeans::{Backend, Context, KMeans};
use ndarray::{Array2, ArrayView1, Axis, array, s};
use training::{Random, Screen};

fn nearest(centres: &Array2<f32>, row: ArrayView1<f32>) -> usize {
    let distance = |centre: usize| {
        row.iter()
            .zip(centres.row(centre))
            .map(|(&a, &b)| (f64::from(a) - f64::from(b)).powi(2))
            .sum::<f64>()
    };
    (0..centres.nrows()).min_by(|&a, &b| distance(a).total_cmp(&distance(b))).unwrap()
}

fn plain_lloyd(x: &Array2<f32>, mut centres: Array2<f32>) -> Array2<f32> {
    let k = centres.nrows();
    for _ in 0..4 {
        let groups =
            training::group_by_label(x.rows().into_iter().map(|row| nearest(&centres, row)), k);
        for (mut centre, rows) in centres.rows_mut().into_iter().zip(groups) {
            centre.assign(
                &x.select(Axis(0), &rows)
                    .mapv(f64::from)
                    .mean_axis(Axis(0))
                    .unwrap()
                    .mapv(|v| v as f32),
            );
        }
    }
    centres
}

#[test]
fn screened_epochs_match_plain_lloyd_at_any_thread_count_and_budget() {
    // Enough rows, centres and fall of the spectrum for a screen by leading components.
    let scales = ndarray::Array1::from_iter((0..120).map(|column| 0.8_f32.powi(column)));
    let x = Random::new(0).normal_matrix(7001, 120) * scales;
    let start = x.slice(s![..320, ..]).to_owned();
    let [all, some, none] = [(1, u64::MAX), (3, 300_000), (2, 0)].map(|(threads, bytes)| {
        let context = Context::new().threads(threads).memory(bytes);
        KMeans::new(320).centres(start.clone()).epochs(4).fit_with(&x, &context).unwrap()
    });
    let screen = all.assigner(&Context::new()).choose_screen(&x, 4 * x.nrows()).unwrap();
    assert!(matches!(screen, Screen::Leading(_) | Screen::LeadingBytes(_)));
    assert!(all == some && all == none);
    assert!((all.centres() - plain_lloyd(&x, start)).iter().all(|v| v.abs() < 1e-5));
}

#[test]
fn epochs_match_plain_lloyd() {
    let x = Random::new(0).normal_matrix(1003, 9);
    let start = x.slice(s![..13, ..]).to_owned();
    let centres = plain_lloyd(&x, start.clone());
    for &backend in Backend::AVAILABLE {
        let model = KMeans::new(13)
            .centres(start.clone())
            .epochs(4)
            .fit_with(&x, &Context::new().backend(backend))
            .unwrap();
        assert!((model.centres() - &centres).iter().all(|v| v.abs() < 1e-5));
        assert!(
            model.history().epochs.is_sorted_by(|a, b| a.error >= b.error)
                && !model.history().converged
        );
    }
}

#[test]
fn a_large_offset_changes_nothing() {
    let x = array![[100_000.0], [100_000.25], [100_001.0], [100_001.25]];
    let model = KMeans::new(2).fit(&x).unwrap();
    let labels = model.predict(&x).unwrap();
    assert!(labels[0] == labels[1] && labels[1] != labels[2] && labels[2] == labels[3]);
    assert!((model.errors(&x).unwrap()[(0, labels[0])] - 0.015_625).abs() < 1e-6);
}

#[test]
fn close_centres_far_from_the_mean_are_told_apart() {
    // Centring cannot help here: both groups lie 10,000 from the mean.
    let mut x = Random::new(1).normal_matrix(600, 8);
    x.slice_mut(s![..300, ..]).mapv_inplace(|v| v + 20_000.0);
    let model = KMeans::new(8).fit(&x).unwrap();
    let (frame, centres) = model.parts();
    let exact = |row: ArrayView1<f32>| {
        let row = frame.standardise_exactly(row);
        let distance = |centre: usize| {
            row.iter()
                .zip(centres.row(centre))
                .map(|(a, &b)| (a - f64::from(b)).powi(2))
                .sum::<f64>()
        };
        (0..8).min_by(|&a, &b| distance(a).total_cmp(&distance(b))).unwrap()
    };
    assert_eq!(model.predict(&x).unwrap(), x.rows().into_iter().map(exact).collect::<Vec<_>>());
    assert!(model.errors(&x).unwrap().iter().all(|&error| error >= 0.0));
    assert!(model.history().final_error() < 8.0);
}

#[test]
fn a_centre_without_rows_is_moved_to_the_worst_fitted_one() {
    let x = array![[0.0], [1.0], [10.0], [11.0], [30.0]];
    let model = KMeans::new(3).centres(array![[0.0], [12.0], [1000.0]]).fit(&x).unwrap();
    assert_eq!(
        (model.predict(&x).unwrap(), model.history().epochs[0].reseeded),
        (vec![0, 0, 1, 1, 2], 1)
    );
}

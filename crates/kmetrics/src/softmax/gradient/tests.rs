use ndarray::Array2;
use tensor::SparseRows;
use training::Random;

use super::*;
use crate::bank::LOGIT_SCALE;
use crate::softmax::shortlist::{PLACES, shortlists};

const K: usize = 2;

/// The summed cross-entropy, by the plain formula in f64.
fn loss(x: &Array2<f64>, labels: &[usize], weights: &[Array2<f64>], biases: &[f64]) -> f64 {
    let of_row = |(row, &class): (ndarray::ArrayView1<f64>, &usize)| {
        let share = |metric: usize| {
            (f64::from(LOGIT_SCALE) * row.dot(&weights[metric]).pow2().sum() + biases[metric]).exp()
        };
        ((0..weights.len()).map(share).sum::<f64>()
            / (class * K..(class + 1) * K).map(share).sum::<f64>())
        .ln()
    };
    x.outer_iter().zip(labels).map(of_row).sum()
}

fn example(dim: usize, classes: usize) -> (Array2<f32>, Vec<usize>, Vec<Metric>) {
    let mut random = Random::new(dim as u64);
    let x = random.normal_matrix(85, 70).mapv(|v| if v > 0.8 { v / 6.0 } else { 0.0 });
    let metric = |_| {
        let matrix = random.normal_matrix(dim, 70) * (0.3 / (dim as f32).sqrt());
        Metric::new(matrix.view(), random.normal())
    };
    (x, (0..85).map(|row| row % classes).collect(), (0..classes * K).map(metric).collect())
}

fn dense(x: &Array2<f32>) -> Batch<'_> {
    Batch { columns: Vec::new(), values: x.contiguous().chunks(x.ncols()).collect() }
}

#[test]
fn the_gradient_is_the_loss_s_on_dense_and_sparse_rows() {
    let all = Shortlist::up_to(5 * K as u32, std::array::from_fn(|place| place as u32));
    for dim in [3, 16, 32, 40] {
        let (x, labels, metrics) = example(dim, 5);
        let weights = Vec::from_iter(metrics.iter().map(|one| one.matrix(dim).t().mapv(f64::from)));
        let biases: Vec<f64> = metrics.iter().map(|metric| f64::from(metric.bias())).collect();
        let (exact, direction) =
            (x.mapv(f64::from), Random::new(9).normal_matrix(70, dim).mapv(f64::from));
        let moved = |metric: usize, along: f64, bias: f64| {
            let (mut weights, mut biases) = (weights.clone(), biases.clone());
            weights[metric].scaled_add(along, &direction);
            biases[metric] += bias;
            loss(&exact, &labels, &weights, &biases)
        };
        let sparse = SparseRows::from_dense(x.view());
        let (columns, values) = (0..85).map(|row| sparse.row(row)).unzip();
        for rows in [dense(&x), Batch { columns, values }] {
            // Their lengths leave every size of last block.
            let found = [0..8, 8..21, 21..22, 22..24, 24..27, 27..36, 36..85].map(|part| {
                let (rows, lists) = (rows.picked(part.clone()), vec![all; part.len()]);
                let found =
                    LogitGradients::of(&rows, (&labels[part], &lists), (&metrics, K), (1.0, 0.0));
                (rows, found)
            });
            let groups = Vec::from_iter(
                found.iter().map(|(rows, found)| (rows.picked(0..rows.values.len()), found)),
            );
            let total: f32 = groups.iter().map(|group| group.1.losses.sum()).sum();
            assert!((f64::from(total) / moved(0, 0.0, 0.0) - 1.0).abs() < 1e-4);
            for metric in 0..metrics.len() {
                let Gradient { weights, columns, bias } = gradient(metric, 0..70, &groups).unwrap();
                let width = metrics[0].width();
                if columns.is_none() {
                    let band = gradient(metric, 12..31, &groups).unwrap().weights;
                    assert_eq!(band, weights[12 * width..31 * width]);
                }
                let columns = columns.unwrap_or((0..70).collect());
                let along = |(&column, row): (&u32, &[f32])| -> f64 {
                    direction
                        .row(column as usize)
                        .iter()
                        .zip(row)
                        .map(|(a, &b)| a * f64::from(b))
                        .sum()
                };
                let along = columns.iter().zip(weights.chunks(width)).map(along).sum::<f64>()
                    * f64::from(2.0 * LOGIT_SCALE);
                let expected = (moved(metric, 1e-6, 0.0) - moved(metric, -1e-6, 0.0)) / 2e-6;
                assert!(
                    (along - expected).abs() < 1e-3 * (1.0 + expected.abs()),
                    "{along} {expected}"
                );
                let expected = (moved(metric, 0.0, 1e-6) - moved(metric, 0.0, -1e-6)) / 2e-6;
                assert!((f64::from(bias) - expected).abs() < 1e-3);
            }
        }
    }
}

#[test]
fn a_shortlist_has_the_best_metrics_of_the_row_s_class_and_of_the_others() {
    let (x, labels, metrics) = example(8, 20);
    let lists = shortlists(&dense(&x), &labels, &metrics, K);
    assert!(lists.iter().any(|list| list.metrics().len() == PLACES));
    for ((row, list), class) in x.mapv(f64::from).outer_iter().zip(lists).zip(labels) {
        let logit = |metric: &u32| {
            let metric = &metrics[*metric as usize];
            let y = metric.matrix(8).mapv(f64::from).dot(&row);
            f64::from(LOGIT_SCALE) * y.pow2().sum() + f64::from(metric.bias())
        };
        for is_own in [true, false] {
            let ranked = |all: &[u32]| {
                let mut side = Vec::from_iter(
                    all.iter().copied().filter(|&metric| (metric as usize / K == class) == is_own),
                );
                side.sort_by(|a, b| logit(b).total_cmp(&logit(a)));
                side
            };
            let listed = ranked(list.metrics());
            assert!(!listed.is_empty() && ranked(&Vec::from_iter(0..40)).starts_with(&listed));
        }
    }
}

//! Clusters of any size, their levels and strays, and rows that could mislead the seeding.

use std::collections::HashSet;

use evaluate::Contingency;
use kflats::KFlats;
use krbm::{KRbm, KRbmModel};
use ndarray::{Array2, Axis, concatenate, s};
use tensor::SparseRows;
use training::formula::{Answers, Formula};
use training::{Context, Model, Random, Record, Rows, Stored, best_classes};

type Data = (Array2<f32>, Vec<usize>);

fn labels_of_sizes(sizes: &[usize]) -> Vec<usize> {
    sizes.iter().enumerate().flat_map(|(label, &size)| vec![label; size]).collect()
}

/// Round clusters of unit deviation, whose centres have this `spread` in each column.
fn blobs(sizes: &[usize], columns: usize, spread: f32, seed: u64) -> Data {
    let (mut random, truth) = (Random::new(seed), labels_of_sizes(sizes));
    let centres = random.normal_matrix(sizes.len(), columns) * spread;
    (centres.select(Axis(0), &truth) + random.normal_matrix(truth.len(), columns), truth)
}

/// Three clusters, each moved along one of four columns.
fn moved_blobs(distance: f32, seed: u64) -> Data {
    let mut x = Random::new(seed).normal_matrix(300, 4);
    (0..300).for_each(|row| x[(row, row % 3)] += distance);
    (x, (0..300).map(|row| row % 3).collect())
}

/// Subspaces with 5% noise.
fn subspaces(sizes: &[usize], dim: usize, columns: usize, seed: u64) -> Data {
    let mut random = Random::new(seed);
    let parts = sizes.iter().map(|&size| {
        let rows = random.normal_matrix(size, dim).dot(&random.normal_matrix(dim, columns));
        rows + random.normal_matrix(size, columns) * 0.05 * (dim as f32).sqrt()
    });
    let parts = Vec::from_iter(parts);
    let views = Vec::from_iter(parts.iter().map(|part| part.view()));
    (ndarray::concatenate(Axis(0), &views).unwrap(), labels_of_sizes(sizes))
}

/// Among as many of the first rows as there is `truth` for.
fn error(model: &KRbmModel, x: &dyn Rows, truth: &[usize]) -> f64 {
    let labels = model.predict(x).unwrap();
    Contingency::new(truth, &labels[..truth.len()]).unwrap().clustering_error()
}

fn assert_right(k: usize, (x, truth): &Data, most: f64) -> KRbmModel {
    let model = KRbm::new(k).fit(x).unwrap();
    let found = error(&model, x, truth);
    assert!(found < most, "{found} by {}", model.seeding());
    model
}

#[test]
fn blobs_of_very_different_sizes_stay_whole() {
    let sizes =
        Vec::from_iter((0..20).map(|at| (1000.0 * 0.01_f64.powf(at as f64 / 19.0)) as usize));
    assert_right(20, &blobs(&sizes, 32, 0.75, 0), 0.1);
}

#[test]
fn subspaces_of_power_law_sizes_are_found_in_every_draw() {
    let sizes = Vec::from_iter((1..=10).map(|rank| 1000 / (rank * rank)));
    (0..12).for_each(|seed| _ = assert_right(10, &subspaces(&sizes, 3, 40, seed), 0.01));
}

#[test]
fn three_hundred_planes_are_found() {
    assert_right(300, &subspaces(&[40; 300], 2, 64, 0), 0.02);
}

#[test]
fn background_noise_takes_no_cluster_and_is_stray() {
    let cases = [(subspaces(&[300; 6], 4, 40, 0), 2.0), (blobs(&[300; 6], 40, 2.0, 0), 4.0)];
    for ((rows, truth), scale) in cases {
        let x = concatenate![Axis(0), rows, Random::new(9).normal_matrix(540, 40) * scale];
        let data = (x, truth);
        let flats = KFlats::new(6).fit(&data.0).unwrap();
        for strays in [assert_right(6, &data, 0.01).strays(&data.0), flats.strays(&data.0)] {
            let (own, noise) = strays.as_ref().unwrap().split_at(1800);
            let [own, noise] = [own, noise].map(|rows| rows.iter().filter(|&&is| is).count());
            assert!(own < 18 && noise > 513, "{own} and {noise}");
        }
    }
}

#[test]
fn near_copies_count_once() {
    let (x, truth) = blobs(&[50; 4], 32, 2.0, 0);
    let rows = Vec::from_iter((0..1000).map(|row| row % 200));
    let x = x.select(Axis(0), &rows) + Random::new(1).normal_matrix(1000, 32) * 0.01;
    assert_right(4, &(x, training::picked(&truth, &rows)), 0.01);
}

#[test]
fn cells_cluster_by_type_and_not_by_depth() {
    for seed in 0..3 {
        let (mut random, truth) = (Random::new(seed), labels_of_sizes(&[100; 3]));
        let common = random.normal_matrix(1, 1000) * 1.2;
        let moved = random
            .normal_matrix(3, 1000)
            .mapv(|shift| if random.below(5) == 0 { shift } else { 0.0 });
        let mut sums = (moved + common).mapv(f32::exp);
        sums.accumulate_axis_inplace(Axis(1), |before, own| *own += before);
        let mut x = Array2::zeros((300, 1000));
        for (row, &kind) in truth.iter().enumerate() {
            let sums = sums.row(kind).to_vec();
            for _ in 0..[1000, 8000][row % 2] {
                let drawn = random.below(1 << 20) as f32 / (1 << 20) as f32 * sums[999];
                x[(row, sums.partition_point(|&sum| sum < drawn))] += 1.0;
            }
        }
        assert_right(3, &(x, truth), 0.01);
    }
}

#[test]
fn topics_in_rare_words_are_found() {
    let (mut random, mut x) = (Random::new(0), SparseRows::empty(18_000));
    let truth = Vec::from_iter((0..2000).map(|row| row % 4));
    for topic in &truth {
        let own = random.subset(3000, 60).into_iter().map(|word| 6000 + 3000 * topic + word);
        x.push_row(random.subset(6000, 60).into_iter().chain(own).map(|word| (word as u32, 1.0)));
    }
    assert!(error(&KRbm::new(4).fit(&x).unwrap(), &x, &truth) < 0.01);
}

#[test]
fn amounts_are_compared_by_their_logarithms() {
    let truth = labels_of_sizes(&[100; 3]);
    let mut x = Random::new(0).normal_matrix(300, 6);
    x.indexed_iter_mut().for_each(|((row, _), v)| *v = (*v + 2.5 * truth[row] as f32).exp());
    assert_eq!(assert_right(3, &(x, truth), 0.02).view(), "logarithms");
}

#[test]
fn a_column_of_two_values_counts_only_where_others_bear_it_out() {
    for seed in 0..3 {
        let coin = Random::new(10 + seed).normal_matrix(300, 1).mapv(|v| f32::from(v > 0.0));
        let (x, truth) = moved_blobs(8.0, seed);
        let x = concatenate![Axis(1), x, coin];
        assert!(error(&KRbm::auto().fit(&x).unwrap(), &x, &truth) < 0.01);
        let (mut x, truth) = moved_blobs(5.0, seed);
        x.column_mut(3).mapv_inplace(|noise| 500.0 * noise);
        assert_right(3, &(concatenate![Axis(1), x, coin + 2008.0], truth), 0.05);
    }
    // Here it sharpens two clusters that overlap in the other columns.
    let truth = labels_of_sizes(&[150; 2]);
    let mut x = Random::new(0).normal_matrix(300, 4);
    x.slice_mut(s![150.., ..3]).mapv_inplace(|value| value + 1.5);
    (0..300).for_each(|row| x[(row, 3)] = 10.0 * truth[row] as f32);
    assert_right(2, &(x, truth), 0.01);
}

#[test]
fn a_hundred_blobs_are_counted() {
    assert_eq!(KFlats::auto().sample(5000).fit(&blobs(&[50; 100], 64, 1.5, 0).0).unwrap().k(), 100);
}

/// Six arcs in three far pairs.
fn paired_arcs(rows: usize, seed: u64) -> Data {
    let (mut x, truth) =
        (Random::new(seed).normal_matrix(rows, 2), Vec::from_iter((0..rows).map(|row| row % 6)));
    for (mut row, &arc) in x.outer_iter_mut().zip(&truth) {
        let (angle, radius) = (1.5 * row[0].tanh(), 4.0 + 3.0 * (arc % 2) as f32 + 0.25 * row[1]);
        let (across, up) = [(0.0, 0.0), (0.0, 24.0), (20.0, 12.0)][arc / 2];
        (row[0], row[1]) = (across + radius * angle.cos(), up + radius * angle.sin());
    }
    (x, truth)
}

#[test]
fn levels_nest_around_the_clusters_in_the_stored_model_too() {
    let ((x, _), (new, truth)) = (paired_arcs(1800, 0), paired_arcs(600, 1));
    let (model, mut record) = (KRbm::new(6).levels(true).fit(&x).unwrap(), Record::default());
    model.put(&mut record, "model");
    assert_eq!(KRbmModel::get(&record, "model").unwrap(), model);
    let labels = model.predict(&new).unwrap();
    assert!(error(&model, &new, &truth) < 0.01);
    assert_eq!(labels, KRbm::new(6).fit(&x).unwrap().predict(&new).unwrap());

    let (levels, counts) = (model.levels(&new).unwrap(), model.level_counts());
    assert!(counts.len() == 4 && counts.is_sorted_by(|a, b| a < b), "{counts:?}");
    assert!(levels.columns().into_iter().any(|level| level.to_vec() == labels));
    for finer in 1..4 {
        let pairs =
            HashSet::<_>::from_iter(levels.outer_iter().map(|row| (row[finer], row[finer - 1])));
        assert_eq!(pairs.len(), HashSet::<_>::from_iter(levels.column(finer)).len());
    }
    assert!(KRbm::new(6).fit(&x).unwrap().levels(&new).is_err());
}

#[test]
fn confidence_falls_towards_the_border_on_training_rows_and_in_the_formula() {
    // Squares make the blobs no flats.
    let (x, truth) = blobs(&[600, 300, 150, 75], 24, 0.6, 0);
    let x = x.mapv(|value| value * value.abs());
    let model = KRbm::new(4).fit(&x).unwrap();
    assert_ne!(model.view(), "raw");
    let (labels, shares) = (model.predict(&x).unwrap(), model.probabilities(&x).unwrap());
    assert_eq!(best_classes(shares.view()), labels);
    let commonest = |label: usize| {
        let count = |class: &usize| {
            (0..truth.len()).filter(|&row| (labels[row], truth[row]) == (label, *class)).count()
        };
        (0..4).max_by_key(count).unwrap()
    };
    let commonest = Vec::from_iter((0..4).map(commonest));
    let are_right =
        Vec::from_iter(labels.iter().zip(&truth).map(|(&own, &class)| commonest[own] == class));
    let confidences =
        Vec::from_iter(labels.iter().enumerate().map(|(row, &own)| shares[(row, own)]));
    let area = evaluate::roc_auc(&are_right, &confidences).unwrap().unwrap();
    assert!(area > 0.7, "{area}");

    let (mut formula, row) = Formula::of(24);
    let Some(Answers::Labels { probabilities: Some(term), .. }) = model.answers(&mut formula, row)
    else {
        panic!("no formula")
    };
    for row in (0..truth.len()).step_by(25) {
        let exact = formula.evaluate(&x.row(row).to_vec(), term);
        assert!(exact.iter().zip(shares.row(row)).all(|(&a, b)| (a as f32 - b).abs() < 1e-3));
    }
}

#[test]
fn a_budget_gives_the_same_clusters_or_a_refusal() {
    let x = paired_arcs(27_000, 0).0;
    let within =
        |bytes| KFlats::new(6).fit_with(&x, &Context::new().memory(bytes / 2).limit(bytes));
    assert!(within(64_000_000).unwrap_err().to_string().contains("--sample"));
    assert_eq!(within(120_000_000).unwrap(), KFlats::new(6).fit(&x).unwrap());
}

//! Clusters that are no flats, an open number of clusters, and awkward rows.

use evaluate::Contingency;
use kflats::KFlats;
use krbm::{Context, KRbm, KRbmModel, SparseRows, Start, Stop, TwoLevel, View};
use ndarray::{Array2, Axis, concatenate, s};
use training::{
    Estimator, Model, Output, Random, Record, Settings, Stored, WarningKind, best_classes,
};

type Labelled = (Array2<f32>, Vec<usize>);

fn error(truth: &[usize], found: &[usize]) -> f64 {
    Contingency::new(truth, found).unwrap().clustering_error()
}

fn error_of(settings: KRbm, (x, truth): &Labelled) -> f64 {
    error(truth, &settings.fit(x).unwrap().predict(x).unwrap())
}

fn in_turn(rows: usize, k: usize) -> Vec<usize> {
    (0..rows).map(|row| row % k).collect()
}

fn rings(rows: usize, seed: u64) -> Labelled {
    let mut random = Random::new(seed);
    let mut x = random.normal_matrix(rows, 2);
    for (row, mut point) in x.rows_mut().into_iter().enumerate() {
        point *= (1.0 + (row % 2) as f32 + 0.05 * random.normal()) / point.dot(&point).sqrt();
    }
    (x, in_turn(rows, 2))
}

fn blobs(k: usize, each: usize, columns: usize) -> Labelled {
    let (mut random, truth) = (Random::new(1), in_turn(k * each, k));
    let centres = random.normal_matrix(k, columns) * 12.0;
    (centres.select(Axis(0), &truth) + random.normal_matrix(k * each, columns), truth)
}

fn planes(k: usize, each: usize, columns: usize) -> Labelled {
    let mut random = Random::new(2);
    let mut x = random.normal_matrix(k * each, columns) * 0.01;
    for plane in 0..k {
        let rows = random.normal_matrix(each, 2).dot(&random.normal_matrix(2, columns));
        x.slice_mut(s![plane..;k, ..]).zip_mut_with(&rows, |value, part| *value += part);
    }
    (x, in_turn(k * each, k))
}

#[test]
fn rings_survive_in_the_stored_model_which_labels_new_rows() {
    let ((x, truth), (new, new_truth)) = (rings(600, 0), rings(200, 1));
    let (model, mut record) = (KRbm::new(2).fit(&x).unwrap(), Record::default());
    model.put(&mut record, "model");
    assert_eq!(KRbmModel::get(&record, "model").unwrap(), model);
    let both = concatenate![Axis(0), x, new];
    let truth = [truth, new_truth].concat();
    assert_eq!(error(&truth, &model.predict(&both).unwrap()), 0.0);
    assert_eq!(error(&truth, &KFlats::new(2).fit(&x).unwrap().predict(&both).unwrap()), 0.0);
    assert!(model.stability().unwrap() > 0.9 && model.view() != "raw");
}

#[test]
fn with_pieces_every_output_still_has_one_entry_for_each_cluster() {
    let x = rings(600, 0).0;
    let (machines, flats) = (KRbm::new(2).fit(&x).unwrap(), KFlats::new(2).fit(&x).unwrap());
    let words = TwoLevel::new(KRbm::new(2).pieces(16), 3).fit(&x).unwrap();
    let centres = kmeans::KMeans::new(2).fit(&x).unwrap();
    for model in [&machines as &dyn Model, &flats, &centres, &words] {
        let context = Context::new();
        let labels = model.labels(&x, &context).unwrap().0;
        let errors = model.output(Output::Errors, &x, &context).unwrap();
        let probabilities = model.output(Output::Probabilities, &x, &context).unwrap();
        let clusters: Vec<usize> =
            labels.iter().map(|label| label * 2 / model.label_count()).collect();
        assert_eq!((errors.dim(), best_classes((-&errors).view())), ((600, 2), clusters));
        assert_eq!(best_classes(probabilities.view()), labels);
        assert!(probabilities.sum_axis(Axis(1)).iter().all(|sum| (sum - 1.0).abs() < 1e-5));
    }
    assert_eq!(machines.weights().iter().map(Array2::ncols).collect::<Vec<_>>(), [2, 2]);
    assert_eq!(machines.transform(&x).unwrap().ncols(), machines.dims()[0]);
    assert_eq!((flats.anchors().dim(), flats.bases().len()), ((2, 2), 2));
}

#[test]
fn a_row_between_two_clusters_is_less_certain_than_one_within() {
    let model = KRbm::new(2).fit(&rings(600, 0).0).unwrap();
    let found = model.probabilities(&ndarray::array![[0.0, 1.0], [0.0, 1.5], [0.0, 2.0]]).unwrap();
    let doubt = found.map_axis(Axis(1), |row| row[0].min(row[1]));
    assert!(
        doubt[0] < 0.01 && doubt[2] < 0.01 && doubt[1] > 100.0 * doubt[0].max(doubt[2]),
        "{doubt}"
    );
}

#[test]
fn no_way_of_training_pieces_undoes_the_partition() {
    let (data, plain) = (rings(600, 0), KRbm::new(2).pieces(16));
    let earlier = plain.clone().fit(&data.0).unwrap();
    for settings in [
        plain.clone().stop(Stop::Error),
        plain.clone().view(View::Raw),
        plain.clone().soft(true),
        plain.clone().start(Start::Random).epochs(5),
        plain.clone().restarts(2),
        plain.start_from(earlier),
    ] {
        assert!(error_of(settings.clone(), &data) < 0.01, "{:?}", settings.to_fields());
    }
    let flats = KFlats::new(2).start_from(KFlats::new(2).fit(&data.0).unwrap());
    assert_eq!(
        error(&data.1, &flats.fit(&rings(600, 3).0).unwrap().predict(&data.0).unwrap()),
        0.0
    );
}

#[test]
fn a_dimension_or_clear_flats_give_the_paper_s_model() {
    for (mut settings, x) in
        [(KRbm::new(2).dim(1), rings(200, 0).0), (KRbm::new(3), planes(3, 40, 10).0)]
    {
        let model = settings.fit(&x).unwrap();
        assert_eq!((model.view(), settings.settle(&model).len() <= 1), ("raw", true));
        assert_eq!(settings.to_fields()["pieces"], 1);
    }
}

#[test]
fn the_graph_gives_one_model_at_any_thread_count_and_from_sparse_rows() {
    let (x, fit) = (rings(700, 0).0, KRbm::new(2));
    let [one, three] =
        [1, 3].map(|threads| fit.fit_with(&x, &Context::new().threads(threads)).unwrap());
    assert_eq!(one, three);
    let sparse = SparseRows::from_dense(x.view());
    assert_eq!(
        error(&one.predict(&x).unwrap(), &fit.fit(&sparse).unwrap().predict(&sparse).unwrap()),
        0.0
    );
}

#[test]
fn topics_are_found_in_word_counts_of_very_unequal_length() {
    let (mut random, truth) = (Random::new(0), in_turn(300, 3));
    let mut x = Array2::zeros((300, 600));
    for (mut counts, topic) in x.rows_mut().into_iter().zip(&truth) {
        let repeats = 1 + random.below(30);
        for _ in 0..30 {
            let word = if random.uniform() < 0.5 {
                100 * topic + random.below(100)
            } else {
                300 + random.below(300)
            };
            counts[word] += repeats as f32;
        }
    }
    let sparse = SparseRows::from_dense(x.view());
    assert!(error(&truth, &KRbm::new(3).fit(&sparse).unwrap().predict(&sparse).unwrap()) < 0.02);
}

#[test]
fn an_open_k_is_exact_where_clusters_are_clear() {
    for (k, (x, truth)) in [
        (2, blobs(2, 60, 4)),
        (9, blobs(9, 40, 8)),
        (5, planes(5, 60, 12)),
        (8, planes(8, 150, 20)),
        (2, rings(600, 0)),
    ] {
        let mut settings = KRbm::auto();
        let model = settings.fit(&x).unwrap();
        assert_eq!((model.k(), error(&truth, &model.predict(&x).unwrap())), (k, 0.0));
        assert!(settings.settle(&model).is_empty() && !model.runners_up().is_empty());
        assert_eq!(settings.to_fields()["k"], k);
    }
}

#[test]
fn noise_gets_a_warning() {
    let mut random = Random::new(0);
    let square = Array2::from_shape_simple_fn((400, 2), || random.uniform() as f32);
    for x in [random.normal_matrix(400, 10), square] {
        for mut settings in [KRbm::new(4), KRbm::auto()] {
            let model = settings.fit(&x).unwrap();
            let warning = settings.settle(&model).remove(0);
            assert!(
                warning.kind == WarningKind::WeakClusters
                    && warning.message.contains("does not support")
            );
        }
    }
}

#[test]
fn repeated_rows_give_the_partition_found_without_them() {
    let (x, truth) = planes(3, 40, 10);
    for repeats in [5, 10] {
        let rows: Vec<usize> = (0..120 * repeats).map(|row| row / repeats).collect();
        let data = (x.select(Axis(0), &rows), rows.iter().map(|&row| truth[row]).collect());
        for settings in [KRbm::new(3), KRbm::new(3).dim(2)] {
            assert_eq!(error_of(settings, &data), 0.0);
        }
    }
}

#[test]
fn a_outlying_cell_gets_no_cluster_and_a_dwarfing_column_no_say() {
    let (x, truth) = blobs(3, 30, 4);
    for seed in 0..3 {
        for outlier in [-9999.0, 1e6] {
            let mut x = x.clone();
            x[(7, 2)] = outlier;
            assert!(error_of(KRbm::new(3).seed(seed), &(x, truth.clone())) < 0.02, "{outlier}");
        }
        for scale in [3e4, 1e7] {
            let x = concatenate![Axis(1), x, Random::new(10 + seed).normal_matrix(90, 1) * scale];
            assert!(error_of(KRbm::new(3).seed(seed), &(x, truth.clone())) < 0.02, "{scale}");
        }
    }
}

#[test]
fn very_unequal_clusters_stay_whole() {
    let (x, truth) = blobs(3, 900, 6);
    let rows: Vec<usize> = (0..2700).filter(|&row| row < [2700, 150, 36][row % 3]).collect();
    let data = (x.select(Axis(0), &rows), rows.iter().map(|&row| truth[row]).collect());
    assert_eq!(error_of(KRbm::new(3), &data), 0.0);
}

#[test]
fn there_is_no_cliff_past_256_subspaces() {
    let data = planes(257, 30, 24);
    for settings in [KRbm::new(257), KRbm::new(257).dim(2)] {
        // At 256, too, a few rows near the origin, where all planes meet, go astray.
        assert!(error_of(settings, &data) < 0.025);
    }
}

#[test]
fn the_sample_that_was_used_is_reported() {
    let mut settings = KRbm::new(3).sample(5);
    let model = settings.fit(&planes(3, 40, 10).0).unwrap();
    settings.settle(&model);
    assert_eq!(settings.to_fields()["sample"], 30);
}

#[test]
fn rings_of_many_rows_are_cut_by_way_of_clumps() {
    assert_eq!(error_of(KRbm::new(2), &rings(11_000, 0)), 0.0);
}

#[test]
fn few_rows_of_very_many_columns_are_searched_in_the_most_varied() {
    let mut x = Random::new(0).normal_matrix(30, 26_000);
    // The clusters differ only in columns that a cut from the front would lose.
    x.slice_mut(s![..;2, 25_700..]).mapv_inplace(|value| value + 5.0);
    assert_eq!(error_of(KRbm::new(2), &(x, in_turn(30, 2))), 0.0);
}

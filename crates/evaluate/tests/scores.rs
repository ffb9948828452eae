//! Scores against values worked out by hand, and their invariants.

use evaluate::{Confusion, Contingency, Error, PrecisionRecall, Split, stratified_folds};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn close(a: f64, b: f64) -> bool {
    (a - b).abs() < 1e-12
}

#[test]
fn clustering_scores_of_a_small_table() {
    let table = Contingency::new(&[0, 0, 1, 1], &[0, 1, 2, 2]).unwrap();
    // Entropies: classes ln 2, clusters and pairs 1.5 ln 2. Pairs: 1 shared, of 2 and 1, among 6.
    assert!(
        close(table.clustering_error(), 0.25)
            && close(table.nmi(), 0.8)
            && close(table.ari(), 4.0 / 7.0)
    );
    // Matching the largest cell first would get 3 right, not 4.
    assert!(close(
        Contingency::new(&[0, 0, 0, 0, 0, 1, 1], &[0, 0, 0, 1, 1, 0, 0])
            .unwrap()
            .clustering_error(),
        3.0 / 7.0
    ));
    assert!(matches!(
        Contingency::new(&[0], &[0, 1]),
        Err(Error::Length { labels: 1, rows: 2, .. })
    ));
}

#[test]
fn class_scores_of_a_small_table() {
    let confusion = Confusion::new(&[0, 0, 0, 0, 5, 5], &[0, 1, 1, 5, 5, 5]).unwrap();
    assert_eq!((confusion.error(), confusion.mean_class_accuracy()), (0.5, 0.625));
    let worst = confusion.mistakes()[0];
    assert_eq!((worst.truth, worst.predicted, worst.count), (0, 1, 2));
}

#[test]
fn tied_scores_enter_together() {
    for labels in [[true, false], [false, true]] {
        assert_eq!(PrecisionRecall::new(&labels, &[0.5, 0.5]).unwrap().average_precision(), 0.5);
    }
    assert_eq!(PrecisionRecall::new(&[false], &[1.0]).unwrap_err(), Error::NoPositives);
    assert_eq!(PrecisionRecall::new(&[true], &[f32::NAN]).unwrap_err(), Error::NanScore(0));
}

#[test]
fn eleven_point_precision_compares_recall_exactly() {
    let ranked = |labels: &[bool]| {
        let scores: Vec<f32> = (0..labels.len()).map(|rank| -(rank as f32)).collect();
        PrecisionRecall::new(labels, &scores).unwrap().eleven_point_average_precision()
    };
    assert!(close(ranked(&[true, false, true]), 28.0 / 33.0));
    assert!(close(ranked(&[vec![true; 3], vec![false; 10], vec![true; 7]].concat()), 7.5 / 11.0));
}

#[test]
fn a_split_per_class_takes_the_asked_counts() {
    let labels = [vec![0; 10], vec![1; 4]].concat();
    let split = Split::per_class(&labels, 3, 5, 1);
    let of_class_one = |rows: &[usize]| rows.iter().filter(|&&row| labels[row] == 1).count();
    assert_eq!(
        (
            split.train.len(),
            of_class_one(&split.train),
            split.test.len(),
            of_class_one(&split.test)
        ),
        (6, 3, 6, 1)
    );
    assert!(split.train.iter().all(|row| !split.test.contains(row)));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn clustering_scores_ignore_numbering(pairs in prop::collection::vec((0..4_usize, 0..6_usize), 1..60)) {
        let (truth, clusters): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
        let renamed: Vec<usize> = clusters.iter().map(|cluster| 1000 - 7 * cluster).collect();
        let (table, swapped) = (Contingency::new(&truth, &clusters).unwrap(), Contingency::new(&renamed, &truth).unwrap());
        prop_assert!(close(table.clustering_error(), swapped.clustering_error()));
        prop_assert!(close(table.nmi(), swapped.nmi()) && close(table.ari(), swapped.ari()));
        let same = Contingency::new(&clusters, &renamed).unwrap();
        prop_assert!(same.clustering_error() == 0.0 && close(same.nmi(), 1.0) && same.ari() == 1.0);
    }

    #[test]
    fn folds_test_every_row_once_and_share_classes_evenly(labels in prop::collection::vec(0..3_usize, 1..80), seed: u64) {
        let folds = stratified_folds(&labels, 4, seed);
        let mut tested: Vec<usize> = folds.iter().flat_map(|fold| fold.test.clone()).collect();
        tested.sort_unstable();
        prop_assert_eq!(tested, Vec::from_iter(0..labels.len()));
        let counts: Vec<usize> = folds.iter().map(|fold| fold.test.iter().filter(|&&row| labels[row] == 0).count()).collect();
        prop_assert!(counts.iter().max().unwrap() - counts.iter().min().unwrap() <= 1);
    }
}

#[test]
fn scores_of_probabilities() {
    // Of four pairs, two are won, one is lost and one is tied.
    assert_eq!(
        evaluate::roc_auc(&[true, true, false, false], &[3.0, 1.0, 1.0, 2.0]),
        Ok(Some(0.625))
    );
    assert_eq!(evaluate::roc_auc(&[true], &[0.0]), Ok(None));
    assert!(close(evaluate::log_loss(&[0.5, 0.125]).unwrap(), 4_f64.ln()));
    let reliability =
        evaluate::Reliability::new(&[true, false, true, true], &[1.0, 1.0, 0.75, 0.75]).unwrap();
    assert!(close(reliability.calibration_error(), 1.5 / 4.0));
    assert_eq!(reliability.points(2), [(0.75, 1.0), (1.0, 0.5)]);
    // The classes' F1 are 2/3, 1 and 0.
    assert!(close(Confusion::new(&[0, 0, 1], &[0, 2, 1]).unwrap().macro_f1(), 5.0 / 9.0));
}

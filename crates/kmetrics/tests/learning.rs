//! Probabilities, weights and updates.

use kmetrics::{ClassWeight, Context, KMetrics, KMetricsModel, Loss};
use ndarray::{Array2, Axis};
use training::{Estimator, Examples, Random};

/// Unit Gaussians in six columns, each `apart` from the origin along its own.
fn gaussians(labels: &[usize], apart: f32, seed: u64) -> Array2<f32> {
    let mut x = Random::new(seed).normal_matrix(labels.len(), 6);
    labels.iter().enumerate().for_each(|(row, &class)| x[(row, class)] += apart);
    x
}

fn in_turn(rows: usize, classes: std::ops::Range<usize>) -> Vec<usize> {
    classes.cycle().take(rows).collect()
}

fn recall(model: &KMetricsModel, class: usize, apart: f32) -> f64 {
    let found = model.predict(&gaussians(&[class; 500], apart, 99)).unwrap();
    found.iter().filter(|&&label| label == class).count() as f64 / 500.0
}

#[test]
fn probabilities_are_near_the_true_posterior_under_either_loss() {
    let apart = 1.5;
    let new = gaussians(&in_turn(1500, 0..3), apart, 1);
    let likelihoods = new.select(Axis(1), &[0, 1, 2]).mapv(|value| (apart * value).exp());
    let posterior = &likelihoods / &likelihoods.sum_axis(Axis(1)).insert_axis(Axis(1));
    // Each on as many rows as it is the default for.
    for (loss, rows) in [(Loss::Softmax, 20_000), (Loss::Hinge, 1500)] {
        let labels = in_turn(rows, 0..3);
        let x = gaussians(&labels, apart, 0);
        let found =
            KMetrics::new().loss(loss).fit(&x, &labels).unwrap().probabilities(&new).unwrap();
        assert!(found.sum_axis(Axis(1)).iter().all(|sum| (sum - 1.0).abs() < 1e-5));
        let distance = (found - &posterior).abs().mean().unwrap();
        assert!(distance < 0.09, "{loss:?}: {distance}");
    }
}

#[test]
fn balancing_or_weighing_a_rare_class_raises_its_recall() {
    let labels: Vec<usize> = (0..2000).map(|row| usize::from(row % 20 == 0)).collect();
    let (x, weights) = (
        gaussians(&labels, 1.2, 0),
        Vec::from_iter(labels.iter().map(|&class| [1.0, 19.0][class])),
    );
    let plain = recall(&KMetrics::new().fit(&x, &labels).unwrap(), 1, 1.2);
    for model in [
        KMetrics::new().class_weight(ClassWeight::Balanced).fit(&x, &labels),
        KMetrics::new().fit_examples(
            Examples { weights: Some(&weights), ..Examples::labelled(&x, &labels) },
            &Context::new(),
        ),
    ] {
        let found = recall(&model.unwrap(), 1, 1.2);
        assert!(found > plain + 0.25, "{found} against {plain}");
    }
}

#[test]
fn an_update_with_only_a_new_class_or_one_old_class_forgets_none() {
    let first = in_turn(600, 0..3);
    let earlier = KMetrics::new().fit(&gaussians(&first, 5.0, 0), &first).unwrap();
    for class in [3, 1] {
        let settings = KMetrics::new().warm_start(earlier.clone()).unwrap();
        let model = settings.fit(&gaussians(&[class; 200], 5.0, 1), &[class; 200]).unwrap();
        for class in 0..=class.max(2) {
            assert!(recall(&model, class, 5.0) > 0.96, "{class}: {}", recall(&model, class, 5.0));
        }
    }
}

#[test]
fn hundreds_of_small_classes_are_told_apart_under_either_loss() {
    let (centres, labels) = (Random::new(0).normal_matrix(200, 16), in_turn(1000, 0..200));
    let rows =
        |seed| centres.select(Axis(0), &labels) + Random::new(seed).normal_matrix(1000, 16) * 0.3;
    for loss in [Loss::Hinge, Loss::Softmax] {
        let found = KMetrics::new().loss(loss).fit(&rows(1), &labels).unwrap().predict(&rows(2));
        let wrong = found.unwrap().iter().zip(&labels).filter(|(a, b)| a != b).count();
        assert!(wrong < 30, "{loss:?}: {wrong}");
    }
}

//! The methods under test, and their data.

use dataio::{Coefficients, Labels, Synth};
use ndarray::Array2;
use pipeline::options::*;
use pipeline::{Examples, Pipeline, Recipe, Result};
use training::{Context, Pass, Rows};

pub fn methods(k: usize) -> Vec<Method> {
    let machines = KRbmOptions { k, ..Default::default() };
    vec![
        Method::KMeans(KMeansOptions { k, ..Default::default() }),
        Method::KFlats(KFlatsOptions { k, ..Default::default() }),
        Method::KRbm(machines.clone()),
        Method::KRbm(KRbmOptions { soft: true, ..machines.clone() }),
        Method::KRbm(KRbmOptions { words: Some(1), ..machines }),
        Method::Rbm(RbmOptions::default()),
        Method::KMetrics(KMetricsOptions::default()),
        Method::KFlatsClassifier(Default::default()),
        Method::KRbmClassifier(Default::default()),
        Method::Svm(SvmOptions::default()),
    ]
}

/// Three flats with means apart, which every method can tell from each other.
pub fn data() -> (Array2<f32>, Labels) {
    let (mut x, labels) =
        Synth::new(3, 2, 10, 110).coefficients(Coefficients::ZeroMean).generate().unwrap();
    x.rows_mut().into_iter().zip(labels.ids()).for_each(|(mut row, &class)| row[class] += 9.0);
    (x, labels)
}

pub fn fit(method: &Method, x: &dyn Rows, labels: &Labels, context: &Context) -> Result<Pipeline> {
    Pipeline::fit(
        &Recipe::new(method.clone()),
        Examples { labels: Some(labels), ..Examples::of(x) },
        context,
    )
}

pub fn labels_of(pipeline: &Pipeline, x: &dyn Rows) -> Vec<usize> {
    pipeline.predict(x, &Context::new()).unwrap().labels.ids().to_vec()
}

/// The class scores, or else the errors.
pub fn outputs(pipeline: &Pipeline, x: &dyn Rows) -> Array2<f32> {
    let context = Context::new();
    match pipeline.scores(x, &context) {
        Ok(scores) => Pass::over(&scores).collect().unwrap(),
        Err(_) => Pass::over(&pipeline.errors(x, &context).unwrap()).collect().unwrap(),
    }
}

#[track_caller]
pub fn assert_learnt(pipeline: &Pipeline, x: &dyn Rows, truth: &Labels, case: &str) {
    let evaluation =
        pipeline.evaluate(&pipeline.predict(x, &Context::new()).unwrap(), Some(truth)).unwrap();
    if pipeline.gives_labels() {
        assert_eq!(evaluation.figures["error"], 0.0, "{} {case}", pipeline.method());
    }
    assert!(outputs(pipeline, x).iter().all(|v| v.is_finite()), "{} {case}", pipeline.method());
}

pub fn saved(pipeline: &Pipeline) -> (Vec<u8>, Pipeline) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.h5");
    pipeline.save(&path).unwrap();
    (std::fs::read(&path).unwrap(), Pipeline::load(&path).unwrap())
}

/// Every method, set to take many small steps and to choose nothing at length.
pub fn quick_methods(k: usize) -> Vec<Method> {
    let cd = CdOptions {
        batch: Some(BatchSize::Rows(200)),
        epochs: Some(12),
        tolerance: Some(0.0),
        ..Default::default()
    };
    let machines = KRbmOptions {
        k,
        dim: vec![2],
        sample: Some(100),
        stop: Some(StopRule::Error),
        cd: cd.clone(),
        ..Default::default()
    };
    vec![
        Method::KMeans(KMeansOptions { k, ..Default::default() }),
        Method::KFlats(KFlatsOptions {
            k,
            dim: Some(2),
            sample: Some(100),
            tolerance: Some(0.0),
            epochs: Some(12),
            ..Default::default()
        }),
        Method::KRbm(KRbmOptions { restarts: Some(2), soft: true, ..machines.clone() }),
        Method::KRbm(KRbmOptions { words: Some(2), ..machines }),
        Method::Rbm(RbmOptions { dim: None, cd: CdOptions { sample_hidden: true, ..cd } }),
        Method::KMetrics(KMetricsOptions {
            epochs: Some(24),
            restarts: Some(2),
            validation: Some(0.2),
            k: Some(2),
            constant: Some(1.0),
            other_margin: Some(0.8),
            own_weight: Some(2.0),
            rate: Some(0.04),
            noise: Some(0.1),
            push: Some(0.1),
            ..Default::default()
        }),
        Method::KFlatsClassifier(Default::default()),
        Method::KRbmClassifier(Default::default()),
        Method::Svm(SvmOptions::default()),
    ]
}

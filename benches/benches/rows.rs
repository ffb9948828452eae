//! The hot paths of the methods for rows, on each backend and one thread.
#![allow(missing_docs, reason = "criterion's macros make undocumented functions")]

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use benches::backends;
use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use dataio::{Coefficients, Labels, Synth};
use kflats::KFlats;
use kmeans::KMeans;
use kmetrics::KMetrics;
use krbm::{KRbm, Stop};
use ndarray::{Array2, s};
use tensor::{LANES, Lane, Projector};
use training::Context;

fn subspaces(count: usize, dim: usize, columns: usize, rows: usize) -> (Array2<f32>, Labels) {
    Synth::new(count, dim, columns, rows / count)
        .noise(0.5)
        .coefficients(Coefficients::ZeroMean)
        .generate()
        .unwrap()
}

/// The time of `count` epochs of `stage`, taken from the progress reports so that seeding is left out.
fn epochs(
    stage: &'static str,
    count: u64,
    context: &Context,
    fit: impl Fn(usize, &Context),
) -> Duration {
    let ends = Arc::new(Mutex::new(Vec::new()));
    let reported = Arc::clone(&ends);
    let context = context.clone().on_progress(move |progress| {
        reported.lock().unwrap().extend((progress.stage == stage).then(Instant::now));
    });
    fit(count as usize + 1, &context);
    let ends = ends.lock().unwrap();
    (ends[ends.len() - 1] - ends[0]).mul_f64(count as f64 / (ends.len() - 1) as f64)
}

fn product(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("product 32x128x420");
    group.throughput(Throughput::Elements((2 * LANES * 128 * 420) as u64));
    let (strip, mut out) = (vec![Lane::splat(0.5); 128], vec![Lane::ZERO; 420]);
    for (name, context) in backends() {
        let projector =
            Projector::new(context.chosen_backend(), Array2::ones((420, 128)).view(), &[0.0; 420]);
        group.bench_function(name, |bencher| bencher.iter(|| projector.project(&strip, &mut out)));
    }
}

fn clustering(criterion: &mut Criterion) {
    let (x, _) = subspaces(20, 20, 128, 100_000);
    let machines = KRbm::new(20).dim(20).sample_rows(400).stop(Stop::Error).tolerance(0.0);
    let flats = KFlats::new(20).dim(20).start(kflats::Start::Random).tolerance(0.0);
    let centres = KMeans::new(1000).start_from(x.slice(s![..1000, ..]).to_owned()).tolerance(0.0);
    let model = machines.clone().max_epochs(1).fit(&x).unwrap();

    let mut group = criterion.benchmark_group("d=128");
    group
        .throughput(Throughput::Elements(x.nrows() as u64))
        .sample_size(10)
        .sampling_mode(criterion::SamplingMode::Flat);
    for (name, context) in backends() {
        group.bench_function(format!("krbm assignment K=20 J=20/{name}"), |bencher| {
            bencher.iter(|| model.predict_with(&x, &context).unwrap());
        });
        group.bench_function(format!("krbm epoch K=20 J=20/{name}"), |bencher| {
            let fit = |cap, context: &Context| {
                drop(machines.clone().max_epochs(cap).fit_with(&x, context).unwrap())
            };
            bencher.iter_custom(|count| epochs("krbm", count, &context, fit));
        });
        group.bench_function(format!("kflats epoch k=20 q=20/{name}"), |bencher| {
            let fit = |cap, context: &Context| {
                drop(flats.clone().max_epochs(cap).fit_with(&x, context).unwrap())
            };
            bencher.iter_custom(|count| epochs("kflats", count, &context, fit));
        });
        group.bench_function(format!("kmeans epoch k=1000/{name}"), |bencher| {
            let fit = |cap, context: &Context| {
                drop(centres.clone().max_epochs(cap).fit_with(&x, context).unwrap())
            };
            bencher.iter_custom(|count| epochs("kmeans", count, &context, fit));
        });
    }
}

fn classification(criterion: &mut Criterion) {
    let (x, labels) = subspaces(10, 20, 50, 20_000);
    let settings = KMetrics::new().k(8).epochs(10);
    let model = settings.fit(&x, labels.ids()).unwrap();
    let mut group = criterion.benchmark_group("kmetrics d=50 k=8");
    group
        .throughput(Throughput::Elements(x.nrows() as u64))
        .sample_size(10)
        .sampling_mode(criterion::SamplingMode::Flat);
    for (name, context) in backends() {
        group.bench_function(format!("fit/{name}"), |bencher| {
            bencher.iter(|| settings.fit_with(&x, labels.ids(), &context).unwrap())
        });
        group.bench_function(format!("predict/{name}"), |bencher| {
            bencher.iter(|| model.predict_with(&x, &context).unwrap())
        });
    }
}

criterion_group!(all, product, clustering, classification);
criterion_main!(all);

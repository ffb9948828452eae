//! Descriptors and encodings of one image, on one thread.
#![allow(missing_docs, reason = "criterion's macros make undocumented functions")]

mod support;

use bow::{Encoder, Encoding, Features, Preset, Recipe, Vocabulary};
use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use ndarray::Array2;
use training::{Context, Random};
use vision_features::{DensePatches, DenseSift};

/// Rings with noise, at about the size of the papers' images.
fn image() -> Array2<u8> {
    let mut random = Random::new(0);
    Array2::from_shape_fn((256, 256), |(y, x)| {
        (128.0 + 80.0 * ((x * x + y * y) as f32 / 600.0).sin() + 10.0 * random.normal()) as u8
    })
}

fn descriptors(criterion: &mut Criterion) {
    let (image, mut group) = (image(), criterion.benchmark_group("descriptors"));
    for bin in [3, 6, 9] {
        let sift = DenseSift::new(&[bin], 6).unwrap();
        group.throughput(Throughput::Elements(sift.describe(image.view()).centres.len() as u64));
        group.bench_function(format!("sift/{bin}"), |b| b.iter(|| sift.describe(image.view())));
    }
    let patches = DensePatches::new(12, 6).unwrap();
    group.throughput(Throughput::Elements(patches.describe(image.view()).centres.len() as u64));
    group.bench_function("patches", |b| b.iter(|| patches.describe(image.view())));
}

fn encodings(criterion: &mut Criterion) {
    let (images, context) = (vec![image(); 8], Context::new().threads(1));
    let mut group = criterion.benchmark_group("encodings");
    group
        .throughput(Throughput::Elements(images.len() as u64))
        .sample_size(10)
        .measurement_time(std::time::Duration::from_secs(2));
    for (preset, vocabulary, encoding) in [
        (Preset::Paper, Vocabulary::KMeans, Encoding::Words),
        (Preset::Paper, Vocabulary::KRbm, Encoding::Words),
        (Preset::Best, Vocabulary::Gmm, Encoding::Fisher),
        (Preset::Best, Vocabulary::KRbm, Encoding::Fisher),
    ] {
        let recipe = Recipe::new(preset, Features::Sift, Some(vocabulary), Some(encoding));
        let encoder = Encoder::fit(&recipe, &images, 0, &context).unwrap();
        for (backend, context) in support::backends() {
            let name = format!("{encoding:?}/{vocabulary:?}/{backend}");
            group.bench_function(name, |b| b.iter(|| encoder.encode(&images, &context).unwrap()));
        }
    }
}

criterion_group!(all, descriptors, encodings);
criterion_main!(all);

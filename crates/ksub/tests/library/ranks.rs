//! Ranks, played by threads.

use std::sync::{Arc, Barrier, Mutex};

use dataio::{Coefficients, Labels, Synth};
use ksub::Trainer;
use ndarray::Array2;
use training::{Context, Ranks, Recipients, Record, Result};

use crate::support::*;

struct Table {
    places: Mutex<Vec<Record>>,
    barrier: Barrier,
}

struct Seat(usize, usize, Arc<Table>);

impl Ranks for Seat {
    fn place(&self) -> (usize, usize) {
        (self.0, self.1)
    }

    fn sum(&self, values: &mut [f64]) -> Result<()> {
        let mut own = Record::default();
        own.put_f64("terms", &ndarray::aview1(values));
        values.fill(0.0);
        for record in self.gather(own, Recipients::All)? {
            let terms = record.get_f64::<ndarray::Ix1>("terms")?;
            assert_eq!(terms.len(), values.len());
            values.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
        }
        Ok(())
    }

    fn gather(&self, own: Record, recipients: Recipients) -> Result<Vec<Record>> {
        self.2.places.lock().unwrap()[self.0] = own;
        self.2.barrier.wait();
        let all = self.2.places.lock().unwrap().clone();
        self.2.barrier.wait();
        Ok(if recipients == Recipients::All || self.0 == 0 { all } else { Vec::new() })
    }
}

/// What `job` gives on each of `count` ranks.
pub fn on_ranks<T: Send>(count: usize, job: impl Fn(Context) -> T + Sync) -> Vec<T> {
    let table = Arc::new(Table {
        places: Mutex::new(vec![Record::default(); count]),
        barrier: Barrier::new(count),
    });
    let run = |rank| {
        let context = Context::new().threads(1).ranks(Arc::new(Seat(rank, count, table.clone())));
        // A rank that panicked would leave the others at the barrier.
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| job(context)))
            .unwrap_or_else(|_| std::process::abort())
    };
    std::thread::scope(|scope| {
        let ranks: Vec<_> = (0..count).map(|rank| scope.spawn(move || run(rank))).collect();
        ranks.into_iter().map(|rank| rank.join().unwrap()).collect()
    })
}

fn labels_on_ranks(count: usize, request: &Trainer, x: &Array2<f32>, truth: &Labels) -> Vec<usize> {
    let mut results = on_ranks(count, |context| {
        // Only rank 0 would learn novelty.
        let pipeline = fit(&request.clone().only_labels(true), x, truth, &context).unwrap();
        let file = tempfile::NamedTempFile::new().unwrap();
        pipeline.save(file.path()).unwrap();
        let archive = dataio::Archive::new("model", training::FORMAT_VERSION);
        let mut record = archive.load(file.path()).unwrap().0;
        // Only rank 0 has the labels, and so names the clusters.
        record.entries.remove("groups");
        (record, predict(&pipeline, x, &context).unwrap().ids().to_vec())
    });
    assert!(results.iter().all(|result| result.0 == results[0].0), "the ranks' models differ");
    results.swap_remove(0).1
}

#[test]
fn any_number_of_ranks_gives_the_same_labels() {
    let (x, truth) = Synth::new(3, 3, 12, 367)
        .noise(0.8)
        .coefficients(Coefficients::ZeroMean)
        .generate()
        .unwrap();
    for method in quick_methods(3) {
        let request = with(&method, serde_json::json!({ "pca": 10 }));
        let alone = labels_on_ranks(1, &request, &x, &truth);
        for count in [2, 4] {
            let shared = labels_on_ranks(count, &request, &x, &truth);
            assert!(
                shared.len() == alone.len()
                    && shared.iter().zip(&alone).filter(|(a, b)| a != b).count() <= 1,
                "{request:?}"
            );
        }
    }
}

#[test]
fn an_empty_cluster_is_reseeded_from_another_rank_s_rows() {
    let x = Array2::from_shape_fn(
        (600, 1),
        |(row, _)| if row == 599 { 50.0 } else { (row % 2) as f32 },
    );
    let start = kmeans::KMeans::new(3).centres(ndarray::array![[0.0], [1.0], [-900.0]]);
    for model in on_ranks(3, |context| start.fit_with(&x, &context).unwrap()) {
        assert!((model.centres()[(2, 0)] - 50.0).abs() < 1e-3);
    }
}

#[test]
fn ranks_share_the_neighbour_search_and_get_the_same_graph() {
    use spectral::{Affinity, Neighbours};
    for (rows, affinity) in
        [(2, Affinity::Fuzzy), (500, Affinity::Distance), (8500, Affinity::Fuzzy)]
    {
        let x = training::Random::new(0).normal_matrix(rows, 6);
        let graph = |context: Context| {
            Neighbours::find_approximately(x.view(), affinity, 8, 0, &context).unwrap().graph(8)
        };
        let alone = graph(Context::new());
        assert!(on_ranks(3, graph).iter().all(|shared| shared.links() == alone.links()));
    }
}

#[test]
fn curved_clusters_are_the_same_on_any_number_of_ranks() {
    let mut x = training::Random::new(0).normal_matrix(900, 2);
    for (row, mut point) in x.rows_mut().into_iter().enumerate() {
        point *= (1.0 + (row % 2) as f32) / point.dot(&point).sqrt();
    }
    let labels = |context: Context| {
        let model = krbm::KRbm::new(2).fit_with(&x, &context).unwrap();
        assert_eq!(model.seeding(), "neighbour graph");
        model.predict(&x).unwrap()
    };
    let alone = labels(Context::new());
    assert!(on_ranks(3, labels).iter().all(|shared| *shared == alone));
}

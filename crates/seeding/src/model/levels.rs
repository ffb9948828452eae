//! Nested partitions, of which the model's own clusters are one.
//!
//! Finer levels are a graph's communities within each cluster, and coarser ones join the clusters by
//! their bonds. A row's finest part is that with the nearest mean within its cluster.

use ndarray::{Array2, ArrayView2};
use spectral::{Graph, Hierarchy, communities, labels_of_groups, renumbered};
use tensor::vector::squared_distance;
use tensor::{Contiguous, Matrix, order, vectorize};
use training::{
    Context, LEAST_SUMMARY_ROWS, Random, Record, Result, Stored, check, class_count,
    group_by_label, picked,
};

use crate::cuts::bonds::{bonds, means};

/// The resolution of each level. The second is near plain modularity.
const RESOLUTIONS: [f64; 4] = [0.25, 1.1, 5.0, 20.0];

/// The number of communities at each level's resolution.
pub fn natural_counts(graph: &Graph, seed: u64) -> [usize; 4] {
    let (mut graph, mut counts) = (graph.clone(), [0; 4]);
    for (count, resolution) in counts.iter_mut().zip(RESOLUTIONS).rev() {
        let (labels, parts) = communities(&graph, resolution, None, &mut Random::new(seed));
        (graph, *count) = (graph.contracted(&labels, parts), parts);
    }
    counts
}

/// The level among these `counts` whose place `k` clusters take.
pub fn nearest(counts: &[usize], k: usize) -> usize {
    order::least(counts.iter().map(|&count| (count as f64 / k as f64).ln().abs()))
}

/// Up to four nested partitions.
#[derive(Clone, Debug, PartialEq)]
pub struct Levels {
    /// The mean of each finest part, or zeros if it is its cluster's only one.
    means: Array2<f32>,
    /// The cluster of each.
    owners: Vec<usize>,
    /// For each level from the coarsest, the number that each has there.
    numbers: Vec<Vec<usize>>,
}

impl Levels {
    /// Around the `k` clusters that `labels` cuts `graph` into, whose nodes lie at `points`.
    pub(crate) fn fit(
        (graph, points): (&Graph, ArrayView2<f32>),
        labels: &[usize],
        k: usize,
        seed: u64,
        context: &Context,
    ) -> Result<Self> {
        training::stage!("levels");
        let (counts, random) = (natural_counts(graph, seed), &mut Random::new(seed));
        let own = nearest(&counts, k);
        let mut finer = Vec::new();
        let mut groups = Vec::from_iter(0..graph.nodes());
        for &resolution in RESOLUTIONS[own + 1..].iter().rev() {
            let count = class_count(&groups);
            let borders = labels_of_groups(labels, &groups, count);
            let joined =
                communities(&graph.contracted(&groups, count), resolution, Some(&borders), random);
            groups = picked(&joined.0, &groups);
            finer.push(groups.clone());
        }

        // A finest part is known by its first row, and a cluster without any by none.
        let finest = finer.first().map_or(labels, Vec::as_slice);
        let mut parts = group_by_label(finest.iter().copied(), class_count(finest));
        parts.retain(|rows| rows.len() >= LEAST_SUMMARY_ROWS);
        let mut by_cluster = vec![Vec::new(); k];
        parts.iter().for_each(|rows| by_cluster[labels[rows[0]]].push(Some(rows)));
        by_cluster.iter_mut().filter(|parts| parts.len() < 2).for_each(|parts| *parts = vec![None]);
        let (owners, parts): (Vec<usize>, Vec<_>) = (0..k)
            .flat_map(|cluster| by_cluster[cluster].iter().map(move |&rows| (cluster, rows)))
            .unzip();
        let mut centres = Array2::zeros((parts.len(), points.ncols()));
        for (part, rows) in parts.iter().enumerate() {
            rows.iter()
                .for_each(|rows| centres.set_row(part, points.rows_at(rows).column_means().view()));
        }

        let mut numbers = vec![owners.clone()];
        for level in finer.iter().rev() {
            let key = |(rows, &owner): (&Option<&Vec<usize>>, _)| {
                (owner, rows.map(|rows| level[rows[0]]))
            };
            numbers.push(renumbered(parts.iter().zip(&owners).map(key)).0);
        }
        let between =
            bonds(&graph.contracted(labels, k), &means(points, labels, k), k.div_ceil(2), context)?;
        let (hierarchy, mut count) = (Hierarchy::of(&between), k);
        for &natural in counts[..own].iter().rev() {
            count = natural.max(2).min(count / 2);
            numbers.splice(..0, (count > 1).then(|| picked(&hierarchy.cut(count), &owners)));
        }
        numbers.dedup_by_key(|level| class_count(level));
        Ok(Self { means: centres, owners, numbers })
    }

    /// The number of clusters at each level.
    pub fn counts(&self) -> Vec<usize> {
        self.numbers.iter().map(|level| class_count(level)).collect()
    }

    /// The number at each level of the row at `point`, which is in this `cluster`.
    pub(crate) fn of_row(&self, point: &[f32], cluster: usize) -> impl Iterator<Item = usize> {
        let [first, end] =
            [cluster, cluster + 1].map(|at| self.owners.partition_point(|&owner| owner < at));
        let means =
            self.means.contiguous()[first * point.len()..end * point.len()].chunks(point.len());
        let part = first
            + order::least(means.map(|mean| vectorize!(|| squared_distance(mean, point)).into()));
        self.numbers.iter().map(move |level| level[part])
    }

    /// Whether it is whole, for points of so many `columns` in `k` clusters.
    pub(crate) fn is_valid(&self, columns: usize, k: usize) -> bool {
        let parts = self.owners.len();
        self.means.dim() == (parts, columns)
            && self.owners.chunk_by(|a, b| a == b).map(|same| same[0]).eq(0..k)
            && self.numbers.iter().all(|level| level.len() == parts && class_count(level) <= parts)
    }
}

impl Stored for Levels {
    fn put(&self, record: &mut Record, at: &str) {
        record.put_at(at, "means", &self.means);
        record.put_indices(at, "owners", &self.owners);
        record.put_indices(at, "numbers", &self.numbers.concat());
    }

    fn get(record: &Record, at: &str) -> Result<Self> {
        let (owners, numbers) =
            (record.get_indices(at, "owners")?, record.get_indices(at, "numbers")?);
        check::parts(!owners.is_empty(), "levels")?;
        let numbers = numbers.chunks(owners.len()).map(Vec::from).collect();
        Ok(Self { means: record.get_at(at, "means")?, owners, numbers })
    }
}

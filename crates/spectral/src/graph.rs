//! A weighted, undirected graph on rows.

use std::ops::Range;

use kmeans::KMeans;
use ndarray::{Array2, ArrayView2};
use tensor::vector::normalize;
use tensor::{Matrix, SparseRows};
use training::{Context, Result, check, parallel};

use crate::embedding::{MAX_CYCLES, leading_eigenvectors};
use crate::walk::diffuse;

/// Rows whose links are worth handing to another thread.
pub(crate) const JOB_ROWS: usize = 256;
/// A job may need a sum for every node, so jobs are few.
const MOST_JOBS: usize = 128;

/// Calls its argument with each (from, to, weight).
type Entries<'a> = &'a dyn Fn(&mut dyn FnMut(u32, u32, f32));

/// Links between rows, as [`Neighbours`](crate::Neighbours) makes them.
#[derive(Clone, Debug)]
pub struct Graph {
    pub(crate) links: SparseRows,
}

/// A cut of a [`Graph`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Partition {
    /// Each row's part.
    pub labels: Vec<usize>,
    /// How far the leading eigenvalues fall short of the first, over the gap after them. It is near 0 if the
    /// graph is nearly in that many pieces, and a third for a chain that is cut in two.
    pub gap_ratio: f64,
}

impl Graph {
    /// `A + Aᵀ`, for the entries (from, to, weight) of `A`. Like indexing, it panics past the last row.
    pub fn symmetric(rows: usize, entries: impl Iterator<Item = (u32, u32, f32)>) -> Self {
        let entries = Vec::from_iter(entries);
        let each = |visit: &mut dyn FnMut(u32, u32, f32)| {
            entries.iter().for_each(|&(from, to, weight)| visit(from, to, weight));
        };
        Self::both_ways(rows, &each, |a, b| a + b)
    }

    /// The entries that `each` visits, in both directions. The weights between two nodes are joined by `join`.
    pub(crate) fn both_ways(nodes: usize, each: Entries, join: fn(f32, f32) -> f32) -> Self {
        let mut ends = vec![0; nodes + 1];
        each(&mut |from, to, _| {
            ends[from as usize + 1] += 1;
            ends[to as usize + 1] += 1;
        });
        (0..nodes).for_each(|node| ends[node + 1] += ends[node]);
        let (mut all, mut next) = (vec![(0, 0.0); ends[nodes]], ends.clone());
        each(&mut |from, to, weight| {
            for (node, other) in [(from as usize, to), (to as usize, from)] {
                all[next[node]] = (other, weight);
                next[node] += 1;
            }
        });
        Self::by_nodes(nodes, &|nodes, links| {
            let mut list = Vec::new();
            for node in nodes {
                all[ends[node]..ends[node + 1]].clone_into(&mut list);
                list.sort_unstable_by_key(|link| link.0);
                let joined = |same: &[(u32, f32)]| same.iter().fold(0.0, |a, link| join(a, link.1));
                links.push_row(
                    list.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, joined(same))),
                );
            }
        })
    }

    /// The graph in which `push` gives any range of nodes their links. Threads share the ranges.
    pub(crate) fn by_nodes(
        nodes: usize,
        push: &(dyn Fn(Range<usize>, &mut SparseRows) + Sync),
    ) -> Self {
        let step = JOB_ROWS.max(nodes.div_ceil(MOST_JOBS));
        let parts = parallel::map((0..nodes).step_by(step), |first| {
            let mut links = SparseRows::empty(nodes);
            push(first..nodes.min(first + step), &mut links);
            links
        });
        Self { links: SparseRows::stacked(nodes, parts) }
    }

    /// The symmetric matrix of weights.
    pub fn links(&self) -> &SparseRows {
        &self.links
    }

    /// The share of all weight that lies on links between rows with different `labels`.
    pub fn cut_share(&self, labels: &[usize]) -> f64 {
        let (mut cut, mut total) = (0.0, 0.0);
        for row in 0..self.links.nrows() {
            for (other, weight) in self.links.entries(row) {
                total += f64::from(weight);
                cut += if labels.get(row) == labels.get(other as usize) {
                    0.0
                } else {
                    f64::from(weight)
                };
            }
        }
        if total > 0.0 { cut / total } else { 0.0 }
    }

    /// Labels from `0..k` that cut few links: k-means on the unit rows of the `k` leading
    /// eigenvectors of the normalised graph.
    pub fn partition(&self, k: usize, seed: u64, context: &Context) -> Result<Partition> {
        check::cluster_count(&self.links, k)?;
        context.install(|| {
            let (vectors, values) =
                leading_eigenvectors(&self.links, k, MAX_CYCLES, seed, context)?;
            let embedding = unit_rows(vectors.view());
            let kmeans = KMeans::new(k).seed(seed).restarts(4).tolerance(1e-4).epochs(50);
            let labels = kmeans.cluster(&embedding, &context.silent())?;
            let leak: f64 = values.iter().take(k).map(|value| values[0] - value).sum();
            let gap = values.get(k).map_or(0.0, |next| values[k - 1] - next);
            Ok(Partition { labels, gap_ratio: (leak + 1e-6) / gap.max(0.0) })
        })
    }

    /// The solution `F` of `F = sources + retention · SF`, where `S` is the normalised graph:
    /// each column of `sources`, which has a row for each row of the graph, spread along the links.
    pub fn diffuse(
        &self,
        sources: ArrayView2<f32>,
        retention: f32,
        context: &Context,
    ) -> Result<Array2<f32>> {
        check::between("retention", retention, 0.0..=0.9999)?;
        check::parts(sources.nrows() == self.links.nrows(), "graph")?;
        context.install(|| diffuse(&self.links, sources, retention, context))
    }
}

/// Each row at unit length; rows of zeros stay so.
pub fn unit_rows(x: ArrayView2<f32>) -> Array2<f32> {
    let mut rows = x.to_row_major();
    rows.rows_mut().into_iter().filter_map(|row| row.into_slice()).for_each(normalize);
    rows
}

impl From<SparseRows> for Graph {
    /// The graph whose [`links`](Graph::links) these are.
    fn from(links: SparseRows) -> Self {
        Self { links }
    }
}

//! The fuzzy neighbour graph of McInnes, Healy and Melville, in which every row has the same weight
//! of links whatever the density around it.

use ndarray::ArrayView2;
use rayon::prelude::*;
use tensor::SparseRows;
use training::{Context, Result};

use crate::Graph;
use crate::search::{self, Metric};

/// Halvings of the range in which a row's bandwidth is sought: it is then known within 0.3%.
const BISECTIONS: usize = 12;

/// Each row's nearest others, with their distances, the nearest first.
#[derive(Clone, Debug)]
pub struct Nearest {
    lists: Vec<Vec<(u32, f32)>>,
}

impl Nearest {
    /// The `count` nearest to each of the contiguous `points`, in near-linear time.
    pub fn find(
        points: ArrayView2<f32>,
        metric: Metric,
        count: usize,
        seed: u64,
        context: &Context,
    ) -> Result<Self> {
        let found = search::approximate(points, metric, count, seed, context)?;
        let (values, columns) = (points.as_slice().expect("rows are contiguous"), points.ncols());
        let point = |row: usize| &values[row * columns..][..columns];
        // The search's scores cancel between close rows, so the distances are taken again.
        let measure = |row: usize| {
            let distance = |other: u32| {
                let pairs = || point(row).iter().zip(point(other as usize));
                let squared = |sign: f32| pairs().map(|(a, b)| (a - sign * b).powi(2)).sum::<f32>();
                match metric {
                    Metric::Euclidean => squared(1.0).sqrt(),
                    Metric::SignFree => squared(1.0).min(squared(-1.0)).sqrt(),
                }
            };
            let mut list: Vec<(u32, f32)> =
                found.of(row).iter().map(|link| (link.row, distance(link.row))).collect();
            list.sort_by(|a, b| a.1.total_cmp(&b.1));
            list
        };
        Ok(Self { lists: (0..points.nrows()).into_par_iter().map(measure).collect() })
    }

    /// The graph of each row's first `count` links. A link weighs `exp(−(d − d₁)/σ)`, with `σ` such
    /// that a row's sum to `log₂(count + 1)`; the two directions join as `a + b − ab`.
    pub fn fuzzy_graph(&self, count: usize) -> Graph {
        let ahead: Vec<Vec<(u32, f32)>> =
            self.lists.par_iter().map(|list| memberships(&list[..count.min(list.len())])).collect();
        let mut both = ahead.clone();
        for (row, list) in (0..).zip(&ahead) {
            list.iter().for_each(|&(other, weight)| both[other as usize].push((row, weight)));
        }
        both.par_iter_mut().for_each(|list| list.sort_by_key(|link| link.0));
        let mut links = SparseRows::empty(both.len());
        for list in &both {
            let union = |same: &[(u32, f32)]| same.iter().fold(0.0, |a, &(_, b)| a + b - a * b);
            links.push_row(list.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, union(same))));
        }
        Graph { links }
    }
}

fn memberships(list: &[(u32, f32)]) -> Vec<(u32, f32)> {
    let Some(&(_, first)) = list.first() else { return Vec::new() };
    let mean = list.iter().map(|link| link.1 - first).sum::<f32>() / list.len() as f32;
    let weights = |log_bandwidth: f32| {
        let rate = 1.0 / (mean * log_bandwidth.exp()).max(1e-30);
        list.iter().map(move |&(other, distance)| (other, ((first - distance) * rate).exp()))
    };
    let (mut low, mut high, total) = (-7.0, 4.0, (list.len() as f32 + 1.0).log2());
    for _ in 0..BISECTIONS {
        let middle = (low + high) / 2.0;
        match weights(middle).map(|link| link.1).sum::<f32>() > total {
            true => high = middle,
            false => low = middle,
        }
    }
    weights(high).collect()
}

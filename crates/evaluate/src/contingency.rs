//! Agreement of a clustering with known classes.

use std::collections::BTreeMap;

use pathfinding::kuhn_munkres::kuhn_munkres;
use pathfinding::matrix::Matrix;

use crate::Error;
use crate::pairs::{PairCounts, count_pairs, totals_by};

/// The rows that each class shares with each cluster. No score depends on their numbering.
#[derive(Clone, Debug)]
pub struct Contingency {
    counts: PairCounts,
    classes: BTreeMap<usize, u64>,
    clusters: BTreeMap<usize, u64>,
    rows: f64,
}

impl Contingency {
    /// Fails if the two are empty or differ in length.
    pub fn new(truth: &[usize], clusters: &[usize]) -> Result<Self, Error> {
        let counts = count_pairs(truth, clusters)?;
        let (classes, clusters) =
            (totals_by(&counts, |pair| pair.0), totals_by(&counts, |pair| pair.1));
        Ok(Self { counts, classes, clusters, rows: truth.len() as f64 })
    }

    /// The share of rows that are wrong under the best one-to-one matching of clusters to classes.
    pub fn clustering_error(&self) -> f64 {
        let places = |totals: &BTreeMap<usize, u64>| {
            totals.keys().copied().zip(0..).collect::<BTreeMap<_, usize>>()
        };
        let (classes, clusters) = (places(&self.classes), places(&self.clusters));
        let mut shared = Matrix::new(classes.len(), clusters.len(), 0_i64);
        for ((class, cluster), &count) in &self.counts {
            shared[(classes[class], clusters[cluster])] = count as i64;
        }
        let wide = if shared.rows > shared.columns { shared.transposed() } else { shared };
        (self.rows - kuhn_munkres(&wide).0 as f64) / self.rows
    }

    /// Mutual information over the mean of the two entropies: 1 for equal partitions.
    pub fn nmi(&self) -> f64 {
        let entropy = |counts: &mut dyn Iterator<Item = &u64>| -> f64 {
            counts.map(|&count| count as f64 / self.rows).map(|share| -share * share.ln()).sum()
        };
        let apart = entropy(&mut self.classes.values()) + entropy(&mut self.clusters.values());
        let joint = entropy(&mut self.counts.values());
        if apart > 0.0 { (2.0 * (apart - joint) / apart).clamp(0.0, 1.0) } else { 1.0 }
    }

    /// The adjusted Rand index: 1 for equal partitions, near 0 for unrelated ones.
    pub fn ari(&self) -> f64 {
        let pairs_in = |count: f64| count * (count - 1.0) / 2.0;
        let pairs = |counts: &mut dyn Iterator<Item = &u64>| {
            counts.map(|&count| pairs_in(count as f64)).sum::<f64>()
        };
        let (in_classes, in_clusters) =
            (pairs(&mut self.classes.values()), pairs(&mut self.clusters.values()));
        let (in_both, most) = (pairs(&mut self.counts.values()), (in_classes + in_clusters) / 2.0);
        if in_both == most {
            return 1.0;
        }
        let by_chance = in_classes * in_clusters / pairs_in(self.rows);
        (in_both - by_chance) / (most - by_chance)
    }
}

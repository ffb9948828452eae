//! Modularity, `Σ (inner − γ · volume²)` over the parts, with both as shares of all weight, and the
//! moves that raise it. The resolution `γ` sets how much unequal parts cost.
//!
//! That cost falls mostly on large parts, which modularity therefore halves. A reward of `Σ √volume`
//! in its place is steep only near 0: it keeps scraps away, and leaves large parts alone.

use std::collections::VecDeque;

use foldhash::HashMap;
use tensor::vector::prefetch;
use training::{Random, parallel};

use crate::Graph;
use crate::algebra::Sums;

/// A move must gain this share of its node's degree, so that rounding cannot go on for ever.
const LEAST_GAIN: f64 = 1e-9;
/// The sweeps that make clumps, and the batches of each.
const SWEEPS: usize = 3;
const BATCHES: usize = 11;

/// Each part's weight of links, and of those that stay within it, as shares of all weight.
#[derive(Clone, Debug)]
pub struct PartWeights {
    /// Of all links of the part's nodes.
    pub volumes: Vec<f64>,
    /// Of the links between them.
    pub inner: Vec<f64>,
}

impl PartWeights {
    /// Measures the `parts` that `labels` cuts `graph` into. Like indexing, it panics unless each node
    /// has a label below `parts`.
    pub fn of(graph: &Graph, labels: &[usize], parts: usize) -> Self {
        let (mut volumes, mut inner) = (vec![0.0; parts], vec![0.0; parts]);
        for (node, &part) in labels.iter().enumerate() {
            let (mut all, mut within) = (0.0, 0.0);
            for (other, weight) in graph.links.entries(node) {
                all += weight;
                within += if labels[other as usize] == part { weight } else { 0.0 };
            }
            volumes[part] += f64::from(all);
            inner[part] += f64::from(within);
        }
        let total = volumes.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        volumes.iter_mut().chain(&mut inner).for_each(|share| *share /= total);
        Self { volumes, inner }
    }

    /// The share of the weight that lies between parts.
    pub fn cut(&self) -> f64 {
        (1.0 - self.inner.iter().sum::<f64>()).max(0.0)
    }

    /// The share that would lie within parts if links were random.
    pub fn by_chance(&self) -> f64 {
        self.volumes.iter().map(|volume| volume * volume).sum()
    }

    /// The modularity at this resolution.
    pub fn modularity(&self, resolution: f64) -> f64 {
        1.0 - self.cut() - resolution * self.by_chance()
    }
}

/// Moves nodes between parts, one at a time, while that raises the modularity.
pub struct LocalMoves<'a> {
    graph: &'a Graph,
    degrees: Vec<f64>,
    balance: Balance,
    total: f64,
    /// The balance's factor, for volumes and links that are weights rather than shares.
    price: f64,
}

/// What is added to the share of the weight that lies within parts, with volumes as shares too.
#[derive(Clone, Copy, Debug)]
pub enum Balance {
    /// `−γ Σ volume²`, for this resolution `γ`, which gives the modularity.
    Squares(f64),
    /// `Σ √volume`, times this.
    Roots(f64),
}

impl<'a> LocalMoves<'a> {
    /// Moves in `graph` at this resolution.
    pub fn new(graph: &'a Graph, resolution: f64) -> Self {
        Self::with_balance(graph, Balance::Squares(resolution))
    }

    /// Moves that raise another objective than the modularity.
    pub fn with_balance(graph: &'a Graph, balance: Balance) -> Self {
        let degrees = graph.degrees();
        let total = degrees.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let price = match balance {
            Balance::Squares(resolution) => resolution / total,
            Balance::Roots(reward) => reward * total.sqrt() / 2.0,
        };
        Self { graph, degrees, balance, total, price }
    }

    /// What the moves raise. Like indexing, it panics unless each node has a label below `parts`.
    pub fn objective(&self, labels: &[usize], parts: usize) -> f64 {
        let shares = PartWeights::of(self.graph, labels, parts);
        match self.balance {
            Balance::Squares(resolution) => shares.modularity(resolution),
            Balance::Roots(reward) => {
                1.0 - shares.cut() + reward * shares.volumes.iter().map(|v| v.sqrt()).sum::<f64>()
            }
        }
    }

    /// How far the objective of `new` exceeds that of `old`, from the links of the nodes that differ.
    /// Like indexing, it panics unless each node has labels below `parts`.
    pub fn gain(&self, old: &[usize], new: &[usize], parts: usize) -> f64 {
        let (mut inner, mut volumes) = (0.0, vec![[0.0; 2]; parts]);
        for (node, degree) in self.degrees.iter().enumerate() {
            volumes[old[node]][0] += degree;
            volumes[new[node]][1] += degree;
            for (other, weight) in
                self.graph.links.entries(node).take_while(|_| old[node] != new[node])
            {
                let is_inner = |labels: &[usize]| i8::from(labels[other as usize] == labels[node]);
                // A link counts at both ends, and the other end is visited only if it moved too.
                let ends = 1 + i8::from(old[other as usize] == new[other as usize]);
                inner += f64::from(weight * f32::from(ends * (is_inner(new) - is_inner(old))));
            }
        }
        let balance = |volume: f64| match self.balance {
            Balance::Squares(resolution) => -resolution * (volume / self.total).powi(2),
            Balance::Roots(reward) => reward * (volume / self.total).sqrt(),
        };
        inner / self.total
            + volumes.iter().map(|&[old, new]| balance(new) - balance(old)).sum::<f64>()
    }

    /// Settles `labels`, and leaves none of the `parts` empty that was not. Like indexing, it panics
    /// unless each node has a label below `parts`.
    pub fn polish(&self, labels: &mut [usize], parts: usize) {
        self.settle(labels, parts, (0..labels.len()).collect(), 1, |_, _| true);
    }

    /// As [`polish`](Self::polish), for labels that were settled until the `unsettled` nodes' parts changed.
    pub fn repolish(&self, labels: &mut [usize], parts: usize, unsettled: VecDeque<usize>) {
        self.settle(labels, parts, unsettled, 1, |_, _| true);
    }

    /// Visits the nodes in `queue`, and again those whose neighbours have moved. A part keeps `least`
    /// nodes, and a node sees only the neighbours that it `may_join`.
    fn settle(
        &self,
        labels: &mut [usize],
        parts: usize,
        mut queue: VecDeque<usize>,
        least: usize,
        may_join: impl Fn(usize, usize) -> bool,
    ) {
        let (mut volumes, mut sizes) = (vec![0.0; parts], vec![0; parts]);
        for (&part, degree) in labels.iter().zip(&self.degrees) {
            volumes[part] += degree;
            sizes[part] += 1;
        }
        let (mut is_queued, mut sums) = (vec![false; labels.len()], Sums::new(parts));
        queue.iter().for_each(|&node| is_queued[node] = true);
        while let Some(node) = queue.pop_front() {
            is_queued[node] = false;
            if let Some((others, weights)) = queue.get(2).map(|&next| self.graph.links.row(next)) {
                prefetch(others);
                prefetch(weights);
            }
            let (own, degree) = (labels[node], self.degrees[node]);
            if sizes[own] <= least {
                continue;
            }
            let best = self.best_part(node, (labels, &volumes), &mut sums, &may_join);
            if best != own {
                labels[node] = best;
                volumes[own] -= degree;
                volumes[best] += degree;
                sizes[own] -= 1;
                sizes[best] += 1;
                for &other in self.graph.links.row(node).0 {
                    let other = other as usize;
                    if labels[other] != best && !std::mem::replace(&mut is_queued[other], true) {
                        queue.push_back(other);
                    }
                }
            }
        }
    }

    /// The part that `node` is worth most in, given each node's part and each part's volume.
    #[inline]
    fn best_part(
        &self,
        node: usize,
        (labels, volumes): (&[usize], &[f64]),
        sums: &mut Sums,
        may_join: impl Fn(usize, usize) -> bool,
    ) -> usize {
        let (own, degree) = (labels[node], self.degrees[node]);
        let (others, weights) = self.graph.links.row(node);
        if others.iter().all(|&other| labels[other as usize] == own) {
            return own;
        }
        sums.add_all(others.iter().zip(weights).map(|(&other, &weight)| {
            let counts = (other as usize != node) & may_join(node, other as usize);
            (labels[other as usize], if counts { weight } else { 0.0 })
        }));
        let worth = |volume: f64, links: f64| match (self.balance, volume.max(0.0)) {
            (Balance::Squares(_), volume) => links - self.price * degree * volume,
            (Balance::Roots(_), volume) => {
                links + self.price * ((volume + degree).sqrt() - volume.sqrt())
            }
        };
        let mut best = (own, worth(volumes[own] - degree, sums.get(own)) + LEAST_GAIN * degree);
        for (part, links) in sums.drain() {
            let worth = worth(volumes[part], links);
            if worth > best.1 && part != own {
                best = (part, worth);
            }
        }
        best.0
    }

    /// Small, tight groups of nodes, and their number: a few sweeps of Louvain's first level. The nodes
    /// of a batch choose side by side, against the parts as they were before it.
    pub fn clumps(&self) -> (Vec<usize>, usize) {
        let nodes = self.graph.nodes();
        let (mut labels, mut volumes) = (Vec::from_iter(0..nodes), self.degrees.clone());
        let mut sums = Vec::from_iter((0..parallel::threads()).map(|_| Sums::new(nodes)));
        // Neighbours often have near numbers, and in one batch they would swap parts.
        for first in (0..SWEEPS * BATCHES).map(|batch| batch % BATCHES) {
            let mut moves = Vec::from_iter((first..nodes).step_by(BATCHES).map(|node| (node, 0)));
            let each = moves.len().div_ceil(sums.len()).max(1);
            parallel::for_each(moves.chunks_mut(each).zip(&mut sums), |(moves, sums)| {
                for (node, best) in moves {
                    *best = self.best_part(*node, (&labels, &volumes), sums, |_, _| true);
                }
            });
            for (node, best) in moves {
                volumes[std::mem::replace(&mut labels[node], best)] -= self.degrees[node];
                volumes[best] += self.degrees[node];
            }
        }
        renumbered(labels)
    }
}

/// Communities by the Louvain method, and their number. None crosses a border of `within`.
pub fn communities(
    graph: &Graph,
    resolution: f64,
    within: Option<&[usize]>,
    random: &mut Random,
) -> (Vec<usize>, usize) {
    let nodes = graph.nodes();
    let (mut labels, mut order): (Vec<usize>, Vec<usize>) =
        ((0..nodes).collect(), (0..nodes).collect());
    random.shuffle(&mut order);
    let may_join = |a: usize, b: usize| within.is_none_or(|parts| parts[a] == parts[b]);
    LocalMoves::new(graph, resolution).settle(&mut labels, nodes, order.into(), 0, may_join);
    let (labels, count) = renumbered(labels);
    if count == nodes {
        return (labels, count);
    }
    let within = within.map(|parts| labels_of_groups(parts, &labels, count));
    let (coarse, count) =
        communities(&graph.contracted(&labels, count), resolution, within.as_deref(), random);
    (labels.into_iter().map(|label| coarse[label]).collect(), count)
}

/// The label of each of the `count` groups, whose nodes each share one.
pub fn labels_of_groups(labels: &[usize], groups: &[usize], count: usize) -> Vec<usize> {
    let mut of_group = vec![0; count];
    groups.iter().zip(labels).for_each(|(&group, &label)| of_group[group] = label);
    of_group
}

/// Numbers for `keys` in the order of their first rows, so that equal partitions compare equal, and
/// how many differ.
pub fn renumbered<K: std::hash::Hash + Eq>(
    keys: impl IntoIterator<Item = K>,
) -> (Vec<usize>, usize) {
    let mut numbers = HashMap::default();
    let renumber = |key| {
        let next = numbers.len();
        *numbers.entry(key).or_insert(next)
    };
    (keys.into_iter().map(renumber).collect(), numbers.len())
}

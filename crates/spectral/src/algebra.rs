//! Graphs made from graphs.

use tensor::SparseRows;
use training::group_by_label;

use crate::Graph;

const FEW_KEYS: usize = 32;

/// Sums weights by a small key, and remembers which keys were met.
pub(crate) struct Sums {
    values: Vec<f64>,
    /// The first `met` count.
    keys: Vec<u32>,
    met: usize,
}

impl Sums {
    pub fn new(keys: usize) -> Self {
        Self { values: vec![0.0; keys], keys: vec![0; keys + 1], met: 0 }
    }

    /// A negative weight counts as none.
    #[inline]
    pub fn add(&mut self, key: usize, weight: f32) {
        // Whether a key is new is a coin's toss, so there is no branch on it.
        self.keys[self.met] = key as u32;
        self.met += usize::from((self.values[key] == 0.0) & (weight > 0.0));
        self.values[key] += f64::from(weight.max(0.0));
    }

    /// Adds all `terms`. Where they outnumber the keys, each sum would wait for the term before, so the
    /// terms are dealt into four sets of sums.
    #[inline]
    pub fn add_all(&mut self, terms: impl ExactSizeIterator<Item = (usize, f32)>) {
        if self.values.len() > FEW_KEYS.min(terms.len() / 2) {
            return terms.for_each(|(key, weight)| self.add(key, weight));
        }
        let mut sets = [[0.0_f32; FEW_KEYS]; 4];
        terms.enumerate().for_each(|(at, (key, weight))| sets[at % 4][key % FEW_KEYS] += weight);
        let sum = |key: usize| (sets[0][key] + sets[1][key]) + (sets[2][key] + sets[3][key]);
        (0..self.values.len()).for_each(|key| self.add(key, sum(key)));
    }

    pub fn get(&self, key: usize) -> f64 {
        self.values[key]
    }

    /// The sums, in the order in which their keys were met. All are 0 once it is used up.
    pub fn drain(&mut self) -> impl Iterator<Item = (usize, f64)> {
        let keys = self.keys[..std::mem::take(&mut self.met)].iter().map(|&key| key as usize);
        keys.map(|key| (key, std::mem::take(&mut self.values[key])))
    }

    fn drain_into(&mut self, links: &mut SparseRows) {
        self.keys[..self.met].sort_unstable();
        links.push_row(self.drain().map(|(key, sum)| (key as u32, sum as f32)));
    }
}

impl Graph {
    /// The number of nodes.
    pub fn nodes(&self) -> usize {
        self.links.nrows()
    }

    /// Each node's weight of links.
    pub fn degrees(&self) -> Vec<f64> {
        let degree = |node| self.links.row(node).1.iter().copied().map(f64::from).sum();
        (0..self.nodes()).map(degree).collect()
    }

    /// The weighted sum of graphs on the same nodes, of which there is at least one.
    pub fn blend(graphs: &[(Self, f32)]) -> Self {
        let nodes = graphs[0].0.nodes();
        Self::by_nodes(nodes, &|some, links| {
            let mut sums = Sums::new(nodes);
            for node in some {
                for (graph, share) in graphs {
                    graph.links.entries(node).for_each(|(to, w)| sums.add(to as usize, share * w));
                }
                sums.drain_into(links);
            }
        })
    }

    /// The same links, each weighing `weigh(from, to, weight)`; those of no weight go.
    pub fn reweighted(&self, weigh: impl Fn(usize, usize, f32) -> f32 + Sync) -> Self {
        Self::by_nodes(self.nodes(), &|nodes, links| {
            for node in nodes {
                let entries =
                    self.links.entries(node).map(|(to, w)| (to, weigh(node, to as usize, w)));
                links.push_row(entries.filter(|link| link.1 > 0.0));
            }
        })
    }

    /// A node for each of the `parts` that `labels` names. Links within a part become its loop.
    pub fn contracted(&self, labels: &[usize], parts: usize) -> Self {
        let members = group_by_label(labels.iter().copied(), parts);
        Self::by_nodes(parts, &|some, links| {
            let mut sums = Sums::new(parts);
            for members in &members[some] {
                for &node in members {
                    self.links.entries(node).for_each(|(to, w)| sums.add(labels[to as usize], w));
                }
                sums.drain_into(links);
            }
        })
    }

    /// Each node's connected component, and their number.
    pub fn components(&self) -> (Vec<usize>, usize) {
        let (mut labels, mut count) = (vec![usize::MAX; self.nodes()], 0);
        for first in 0..self.nodes() {
            let mut open = vec![first];
            let is_new = labels[first] == usize::MAX;
            while let Some(node) = open.pop() {
                if labels[node] == usize::MAX {
                    labels[node] = count;
                    open.extend(self.links.row(node).0.iter().map(|&other| other as usize));
                }
            }
            count += usize::from(is_new);
        }
        (labels, count)
    }
}

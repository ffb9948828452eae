//! Each row's nearest others in one view, as a fuzzy graph.

use ndarray::ArrayView2;
use spectral::{Affinity, Graph, Neighbours};
use training::{Context, Result};

/// With fewer links a graph falls into scraps.
pub const LEAST_LINKS: usize = 4;
/// The most links where graphs are only compared, and the rows of an average cluster for each: more
/// would reach past a small cluster.
const USUAL_LINKS: (usize, usize) = (15, 3);

/// Rows in one view.
#[derive(Clone, Copy)]
pub struct Points<'a> {
    pub rows: ArrayView2<'a, f32>,
    pub affinity: Affinity,
}

impl Points<'_> {
    /// Each row's so many `links`.
    pub fn neighbours(self, links: usize, seed: u64, context: &Context) -> Result<Neighbours> {
        Neighbours::find_approximately(self.rows, self.affinity, links, seed, context)
    }

    /// The graph of those.
    pub fn graph(self, links: usize, seed: u64, context: &Context) -> Result<Graph> {
        Ok(self.neighbours(links, seed, context)?.graph(links))
    }

    /// The graph with the links that suit `k` clusters.
    pub fn graph_for(self, k: usize, seed: u64, context: &Context) -> Result<Graph> {
        let links = self.rows.nrows() / k / USUAL_LINKS.1;
        self.graph(links.clamp(LEAST_LINKS, USUAL_LINKS.0), seed, context)
    }
}

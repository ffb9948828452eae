//! One graph from the best views' neighbours.
//!
//! Thin, curved clusters are best told apart by each row's few strongest links; wide, noisy ones by
//! many links of even weight. How little the sparsest graph has to cut says which the data has.

use spectral::Graph;
use training::{Context, Result, parallel};

use crate::neighbours::{LEAST_LINKS, Points};

/// For shares of the sparsest graph that are cut: the power of the weights, the most links of a row,
/// and the rows of an average cluster for each link. Between them all three are interpolated.
/// Objects seen from all sides lie at the first, handwriting and faces in the middle, and sentence
/// embeddings and gene counts at the last.
const DENSITIES: [(f64, [f64; 3]); 4] = [
    (0.006, [3.0, 10.0, 6.0]),
    (0.012, [2.0, 15.0, 3.0]),
    (0.033, [2.0, 15.0, 3.0]),
    (0.05, [1.0, 30.0, 2.0]),
];

/// How many links a row keeps, and how fast the weak ones fade.
#[derive(Clone, Copy, Debug)]
pub struct Density {
    power: f32,
    most_links: usize,
    rows_per_link: f64,
}

impl Density {
    /// Where the number of clusters is not known.
    pub const USUAL: Self = Self { power: 1.5, most_links: 15, rows_per_link: 10.0 };
    /// For clusters of uneven size. In a sparser graph, tight clumps within a large cluster are islands.
    pub const WIDEST: Self = Self { power: 1.0, most_links: 30, rows_per_link: 2.0 };

    /// For rows of which the sparsest graph cuts this `share`; 0 gives that graph.
    pub fn for_cut(share: f64) -> Self {
        let next =
            DENSITIES.iter().position(|point| point.0 > share).unwrap_or(DENSITIES.len() - 1);
        let ((from, low), (to, high)) = (DENSITIES[next.max(1) - 1], DENSITIES[next.max(1)]);
        let way = ((share - from) / (to - from)).clamp(0.0, 1.0);
        let [power, links, rows_per_link] =
            std::array::from_fn(|i| low[i] + way * (high[i] - low[i]));
        Self { power: power as f32, most_links: links.round() as usize, rows_per_link }
    }

    /// The weighted mean of the views' fuzzy graphs, for `k` clusters.
    pub fn graph(
        self,
        views: &[(Points, f32)],
        k: usize,
        seed: u64,
        context: &Context,
    ) -> Result<Graph> {
        let links = (views[0].0.rows.nrows() as f64 / k as f64 / self.rows_per_link) as usize;
        let links = links.clamp(LEAST_LINKS, self.most_links);
        training::stage!("graph");
        // One search at a time, since ranks may share each.
        let search = |&(points, weight): &(Points, f32)| {
            Ok((points.neighbours(links, seed, context)?, weight))
        };
        let found = views.iter().map(search).collect::<Result<Vec<_>>>()?;
        let graphs = parallel::map(found, |(neighbours, weight)| (neighbours.graph(links), weight));
        Ok(Graph::blend(&graphs).reweighted(|_, _, weight| weight.powf(self.power)))
    }
}

//! How strongly groups of rows belong together, by their links and by their places.
//!
//! A graph's weights are blind to distance: a link across a gap weighs as much as one within a
//! cluster, and an island has none, however near its shore.

use ndarray::{Array2, ArrayView2};
use spectral::{Affinity, Graph, Hierarchy, LocalMoves, PartWeights};
use tensor::vector::squared_distance;
use tensor::{Contiguous, Matrix, vectorize};
use training::{Context, Result, group_by_label};

use crate::neighbours::Points;

/// Each group is tied to so many nearest ones. Any partition cuts about the second number times as
/// much of these ties as of the links.
const TIES: (usize, f64) = (8, 0.3);
/// A cut of nothing counts as this share of the links.
const LEAST_CUT: f64 = 0.003;

/// The mean of the `points` in each of `count` groups.
pub fn means(points: ArrayView2<f32>, groups: &[usize], count: usize) -> Array2<f32> {
    let mut means = Array2::zeros((count, points.ncols()));
    for (group, rows) in group_by_label(groups.iter().copied(), count).iter().enumerate() {
        if !rows.is_empty() {
            means.set_row(group, points.rows_at(rows).column_means().view());
        }
    }
    means
}

/// The bonds between groups that have these `links` and these `means`, on the way to `k` clusters.
pub fn bonds(links: &Graph, means: &Array2<f32>, k: usize, context: &Context) -> Result<Graph> {
    let volumes = links.degrees();
    let nearest = Points { rows: means.view(), affinity: Affinity::Fuzzy };
    let ties = nearest.graph(TIES.0, 0, context)?;
    let ties = ties.reweighted(|a, b, weight| weight * (volumes[a] * volumes[b]).sqrt() as f32);
    let (links, ties) = (discounted(links, means), discounted(&ties, means));
    let weight_cut = |graph: &Graph| usual_cut(graph, k) * graph.degrees().iter().sum::<f64>();
    let share = TIES.1 * weight_cut(&links) / weight_cut(&ties).max(1e-30);
    Ok(Graph::blend(&[(links, 1.0), (ties, share as f32)]))
}

/// About the share of the weight that lies between `k` parts of like size.
pub fn usual_cut(graph: &Graph, k: usize) -> f64 {
    let mut labels = Hierarchy::of(graph).cut(k);
    LocalMoves::new(graph, 1.0).polish(&mut labels, k);
    PartWeights::of(graph, &labels, k).cut() + LEAST_CUT
}

/// Each link times `(2d̄ / (d + d̄))²`, for the squared distance `d` that it spans and the mean of those.
/// What a group loses becomes its loop, so that its volume stays.
fn discounted(graph: &Graph, means: &Array2<f32>) -> Graph {
    let mean = |group: usize| &means.contiguous()[group * means.ncols()..][..means.ncols()];
    let span = |a: usize, b: usize| vectorize!(|| squared_distance(mean(a), mean(b)));
    let total = |graph: Graph| graph.degrees().iter().sum::<f64>();
    let spanned = total(graph.reweighted(|a, b, weight| weight * span(a, b)));
    let between = total(graph.reweighted(|a, b, weight| if a == b { 0.0 } else { weight }));
    let usual = ((spanned / between) as f32).max(1e-30);
    let links = graph.reweighted(|a, b, weight| match a == b {
        true => 0.0,
        false => weight * (2.0 * usual / (span(a, b) + usual)).powi(2),
    });
    let lost =
        graph.degrees().into_iter().zip(links.degrees()).map(|(all, left)| (all - left).max(0.0));
    let loops = (0..).zip(lost).map(|(group, lost)| (group, group, lost as f32 / 2.0));
    Graph::blend(&[(Graph::symmetric(graph.nodes(), loops), 1.0), (links, 1.0)])
}

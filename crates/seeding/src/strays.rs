//! Rows that lie far from their neighbours, which themselves lie close together.

use ndarray::ArrayView2;
use spectral::Graph;
use tensor::vector::squared_distance;
use tensor::{Contiguous, order, vectorize};
use training::parallel;

/// A row's reach is its distance to the nearest but so many, so that fewer than five rows are no cluster.
const PASSED_OVER: usize = 3;
/// A stray's reach is this many times the usual one, and that of two of its neighbours. A sparse cluster's rows have only
/// each other as neighbours, and so pass.
const REACH_RATIO: f32 = 2.2;
/// Fewer strays than this share take no cluster, and are not worth leaving out.
pub const LEAST_SHARE: f64 = 0.02;
const JOB_ROWS: usize = 512;

/// The nodes of `graph` that are no strays. They lie at the contiguous `points`.
pub fn members(points: ArrayView2<f32>, graph: &Graph) -> Vec<usize> {
    let (nodes, columns) = points.dim();
    let point = |node: usize| &points.contiguous()[node * columns..][..columns];
    let ranked = |node: usize, place: usize, of: &dyn Fn(usize) -> f32| {
        let mut links = Vec::from_iter(graph.links().entries(node));
        links.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        let mut values = Vec::from_iter(links.iter().take(8).map(|link| of(link.0 as usize)));
        values.len().checked_sub(1).map_or(0.0, |last| order::nth(&mut values, place.min(last)))
    };
    let mut reaches = vec![0.0; nodes];
    parallel::for_each(reaches.chunks_mut(JOB_ROWS).enumerate(), |(job, reaches)| {
        for (node, reach) in (job * JOB_ROWS..).zip(reaches) {
            *reach = ranked(node, PASSED_OVER, &|other| {
                vectorize!(|| squared_distance(point(node), point(other)))
            });
        }
    });
    let usual = order::nth(&mut reaches.clone(), nodes / 2);
    let is_member = |&node: &usize| {
        reaches[node] <= REACH_RATIO.powi(2) * ranked(node, 1, &|other| reaches[other]).max(usual)
    };
    let members = Vec::from_iter((0..nodes).filter(is_member));
    let are_few = ((nodes - members.len()) as f64) < LEAST_SHARE * nodes as f64;
    if are_few { Vec::from_iter(0..nodes) } else { members }
}

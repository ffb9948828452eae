//! Means of nodes that are linked and lie together on the map.

use ndarray::Array2;
use tensor::{Matrix, SparseRows, matrix};
use training::{LEAST_SUMMARY_ROWS, group_by_label};

use crate::placing::Sites;
use crate::squared_gap;

/// Groups are large enough that there are at most about so many.
const MOST_LANDMARKS: usize = 2000;

/// `None` if no group has five nodes.
pub fn among(nodes: &Sites, links: &SparseRows) -> Option<Sites> {
    training::stage!("landmarks");
    let mut groups = groups(nodes, links);
    groups.retain(|group| group.len() >= LEAST_SUMMARY_ROWS);
    let means = |rows: &Array2<f32>| {
        let means = groups.iter().flat_map(|group| rows.rows_at(group).column_means());
        matrix(groups.len(), rows.ncols(), means.collect())
    };
    (!groups.is_empty())
        .then(|| Sites { points: means(&nodes.points), places: means(&nodes.places) })
}

/// Joins groups along the links, the shortest on the map first: small ones with each other, and then
/// those that are left with any. Some of the groups are empty.
fn groups(nodes: &Sites, links: &SparseRows) -> Vec<Vec<usize>> {
    let count = links.nrows();
    let enough = count.div_ceil(MOST_LANDMARKS).max(LEAST_SUMMARY_ROWS);
    let mut pairs = Vec::new();
    for node in 0..count {
        let later = links.row(node).0.iter().filter(|&&other| other as usize > node);
        let length = |other: u32| squared_gap(nodes.place(node), nodes.place(other as usize));
        // The bits of positive numbers have their order.
        pairs.extend(later.map(|&other| (length(other).to_bits(), node as u32, other)));
    }
    pairs.sort_unstable();
    let (mut parents, mut sizes) = (Vec::from_iter(0..count), vec![1; count]);
    let root = |parents: &[usize], mut node: usize| {
        while parents[node] != node {
            node = parents[node];
        }
        node
    };
    for is_first in [true, false] {
        for &(_, a, b) in &pairs {
            let (a, b) = (root(&parents, a as usize), root(&parents, b as usize));
            let (small, large) = if sizes[a] < sizes[b] { (a, b) } else { (b, a) };
            let is_wanted = match is_first {
                true => sizes[large] < enough,
                false => sizes[small] < (enough / 4).max(LEAST_SUMMARY_ROWS),
            };
            if a != b && is_wanted {
                parents[small] = large;
                sizes[large] += sizes[small];
            }
        }
    }
    group_by_label((0..count).map(|node| root(&parents, node)), count)
}

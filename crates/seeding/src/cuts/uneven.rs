//! The cut that lets clusters be of any size, and the judge of whether the data asks for it.

use ndarray::ArrayView2;
use spectral::{Balance, Graph, Hierarchy, LocalMoves, PartWeights};
use tensor::order;
use training::{Context, Random, Result, parallel, substream};

use super::bonds::{bonds, means, usual_cut};
use super::search::{Effort, Ground};
use crate::model::support::agreement;

/// The rewards for size that the starts take in turn, in units of the graph's usual cut. Less gives
/// islands as parts; more halves the large clusters.
const REWARDS: [f64; 3] = [5.0, 3.6, 6.0];
/// The resolution of the small communities, for each part wanted. Smaller ones have less certain means.
const FINE_RESOLUTION: f64 = 1.0;
/// The resolution at which single rows then settle.
const SETTLING: f64 = 0.3;
/// The evidence for uneven clusters from which they are taken. Classes of like size gave up to 0.3, but for
/// spoken letters; those whose sizes differ fifteenfold mostly gave 0.35 to 2.
const EVIDENCE: f64 = 0.33;
/// Past so many clusters it falls with the root of their number, since a few islands count for less.
const MANY_CLUSTERS: f64 = 50.0;
/// Clusters overlap from not at all to fully as the share of links that the free cut severs goes through these.
const OVERLAP: (f64, f64) = (0.1, 0.175);
/// Joining two that overlap always cuts fewer links, so they need this much more evidence.
const MORE_EVIDENCE: f64 = 0.15;
/// One part may also swallow others at random, so the free cuts must agree: so well without overlap, and with it.
const LEAST_AGREEMENT: (f64, f64) = (0.5, 0.8);
/// Added to both cuts in that evidence: a cut this small contradicts nothing.
const SLIGHT_CUT: f64 = 0.01;

/// Labels from `0..k` for a graph of at least `k` nodes, which lie at `points`.
///
/// The objectives of different starts do not compare, so the start that agrees best with the others wins.
pub fn partition(
    graph: &Graph,
    points: ArrayView2<f32>,
    k: usize,
    effort: Effort,
    seed: u64,
    context: &Context,
) -> Result<Vec<usize>> {
    let ground = &Ground::of(graph, k);
    let start = |start| by_start((ground, points), k, effort, (start, seed), context);
    let mut found: Vec<Vec<usize>> = parallel::try_map(0..effort.starts, start)?;
    let discord = |own: &Vec<usize>| -found.iter().map(|other| agreement(own, other)).sum::<f64>();
    Ok(found.swap_remove(order::least(found.iter().map(discord))))
}

/// The partition that one `start` gives.
pub fn by_start(
    (ground, points): (&Ground, ArrayView2<f32>),
    k: usize,
    effort: Effort,
    (start, seed): (usize, u64),
    context: &Context,
) -> Result<Vec<usize>> {
    let random = &mut Random::new(substream(seed, start as u64));
    let mut coarse = ground.coarse(k, FINE_RESOLUTION, None, random);
    let means = means(points, &coarse.groups, coarse.graph.nodes());
    coarse.graph = bonds(&coarse.graph, &means, k, context)?;
    let reward = REWARDS[start % REWARDS.len()] * usual_cut(&coarse.graph, k);
    let (joined, balance) =
        (Hierarchy::of(&coarse.graph).cut(k), Balance::Roots(reward / (k as f64).sqrt()));
    let mut labels = coarse.searched(joined, k, balance, effort.trials, random);
    LocalMoves::new(ground.graph, SETTLING).polish(&mut labels, k);
    context.check_cancelled().map(|()| labels)
}

/// Whether `graph` asks for the free cut, by these `pairs` of an even and a free one.
pub fn is_borne_out(graph: &Graph, pairs: &[(Vec<usize>, Vec<usize>)], k: usize) -> bool {
    let (mut spare_evidence, mut spare_agreement) = (0.0, 0.0);
    for ((even, free), (_, next)) in pairs.iter().zip(pairs.iter().cycle().skip(1)) {
        let [even, own] = [even, free].map(|labels| PartWeights::of(graph, labels, k));
        let overlap = ((own.cut() - OVERLAP.0) / (OVERLAP.1 - OVERLAP.0)).clamp(0.0, 1.0);
        spare_evidence += evidence(&even, &own, k) - MORE_EVIDENCE * overlap;
        let least = LEAST_AGREEMENT.0 + (LEAST_AGREEMENT.1 - LEAST_AGREEMENT.0) * overlap;
        spare_agreement += agreement(free, next) - least;
    }
    spare_evidence > 0.0 && spare_agreement > 0.0
}

/// How strongly a graph speaks for its `uneven` partition against its `even` one, past what chance
/// gives: by how much the entropy of its sizes falls short of ln k, and by the logarithm of how many
/// times fewer links it cuts. Clusters of like size stay so when they are let be, and gain little.
fn evidence(even: &PartWeights, uneven: &PartWeights, k: usize) -> f64 {
    let shares = uneven.volumes.iter().filter(|&&share| share > 0.0);
    let unevenness: f64 = shares.map(|share| share * (share * k as f64).ln()).sum();
    unevenness + ((even.cut() + SLIGHT_CUT) / (uneven.cut() + SLIGHT_CUT)).ln()
        - EVIDENCE * (MANY_CLUSTERS / k as f64).sqrt().min(1.0)
}

#[cfg(test)]
mod tests {
    use spectral::{Affinity, Neighbours};

    use super::*;

    const ROWS: usize = 600;

    /// The graph of six blobs of like size. Row r is of the blob r mod 6.
    fn blobs(distance: f32) -> Graph {
        let mut x = Random::new(0).normal_matrix(ROWS, 6);
        (0..ROWS).for_each(|row| x[(row, row % 6)] += distance);
        Neighbours::find(x.view(), Affinity::Distance, 10, &Context::new()).unwrap().graph(10)
    }

    /// Three parts of two blobs each, beside the blobs `first` and `first + 1` against all the rest.
    fn pair(first: usize) -> (Vec<usize>, Vec<usize>) {
        let free = (0..ROWS).map(|row| ((row + 6 - first) % 6).min(2));
        ((0..ROWS).map(|row| row % 3).collect(), free.collect())
    }

    #[test]
    fn free_cuts_count_only_if_they_agree() {
        let graph = blobs(20.0);
        let mixed = |first| ((0..ROWS).map(|row| row / 200).collect(), pair(first).1);
        assert!(is_borne_out(&graph, &[0, 0, 0].map(mixed), 3));
        assert!(!is_borne_out(&graph, &[0, 2, 4].map(mixed), 3));
    }

    #[test]
    fn slight_evidence_is_not_enough_where_clusters_overlap() {
        let (graph, mut cuts) = (blobs(1.5), pair(0));
        // A quarter of one blob changes sides, which weakens the evidence.
        (2..ROWS).step_by(24).for_each(|row| cuts.1[row] = 1);
        let [even, free] = [&cuts.0, &cuts.1].map(|labels| PartWeights::of(&graph, labels, 3));
        let found = evidence(&even, &free, 3);
        assert!(found > 0.0 && found < MORE_EVIDENCE, "{found}, cutting {}", free.cut());
        assert!(!is_borne_out(&graph, &[cuts], 3));
    }
}

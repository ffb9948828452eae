//! The cut of highest modularity, which suits clusters of like size.

use spectral::{Balance, Graph, Hierarchy, LocalMoves, PartWeights, labels_of_groups, renumbered};
use training::{Context, Random, Result, parallel, substream};

use super::kmeans;
use super::search::{Coarse, Effort, Ground};

/// The resolution of the small communities, for each part wanted. It gives 5 to 20 of them a part.
const FINE_RESOLUTION: f64 = 2.0;
/// The resolution of the search is this many times what just keeps the k merged parts apart, and at
/// least the second number. Less leaves scraps as parts; more halves the large clusters.
const RESOLUTION: (f64, f64) = (3.0, 0.5);
/// A cut of nothing counts as this share of the links, which keeps its logarithm finite.
const LEAST_CUT: f64 = 0.005;
/// A layout is one of the starts up to these many rows and parts, past which it costs more than the rest.
const LAYOUT_LIMITS: (usize, usize) = (20_000, 64);
/// The epochs of that layout; more change little.
const LAYOUT_EPOCHS: usize = 100;

/// Labels from `0..k` for a graph of at least `k` nodes.
///
/// Each start merges its own small communities down to `k`, or cuts a layout. Then the search runs
/// once more, on the groups of rows that every start kept together.
pub fn partition(
    graph: &Graph,
    k: usize,
    effort: Effort,
    seed: u64,
    context: &Context,
) -> Result<Vec<usize>> {
    let (ground, mut random) = (Ground::of(graph, k), Random::new(seed));
    let first = ground.coarse(k, FINE_RESOLUTION, None, &mut random);
    let resolution = resolution(&first.graph, k);
    let moves = LocalMoves::new(graph, resolution);
    let improve = |coarse: &Coarse, labels: Vec<usize>, random: &mut Random| {
        let mut labels =
            coarse.searched(labels, k, Balance::Squares(resolution), effort.trials, random);
        moves.polish(&mut labels, k);
        context.check_cancelled().map(|()| labels)
    };
    let improve_within = |labels: &[usize], borders: &[usize], random: &mut Random| {
        let coarse = ground.coarse(k, FINE_RESOLUTION, Some(borders), random);
        improve(&coarse, labels_of_groups(labels, &coarse.groups, coarse.graph.nodes()), random)
    };
    let has_layout = graph.nodes() <= LAYOUT_LIMITS.0 && k <= LAYOUT_LIMITS.1;
    let start = |start: usize| {
        let random = &mut Random::new(substream(seed, start as u64));
        if start == 1 && has_layout {
            let labels = by_layout(graph, k, random.seed(), context)?;
            return improve_within(&labels, &labels, random);
        }
        let own = (start > 0).then(|| ground.coarse(k, FINE_RESOLUTION, None, random));
        let coarse = own.as_ref().unwrap_or(&first);
        improve(coarse, Hierarchy::of(&coarse.graph).cut(k), random)
    };
    let mut found: Vec<Vec<usize>> = parallel::try_map(0..effort.starts, start)?;
    let modularities: Vec<f64> = found.iter().map(|labels| moves.objective(labels, k)).collect();
    let best = (0..found.len()).max_by(|&a, &b| modularities[a].total_cmp(&modularities[b]));
    if found.len() == 1 {
        return Ok(found.remove(0));
    }
    let labels_of_row = |row: usize| found.iter().map(|labels| labels[row]).collect::<Vec<_>>();
    let agreed = renumbered((0..graph.nodes()).map(labels_of_row)).0;
    let labels = improve_within(&found[best.unwrap_or(0)], &agreed, &mut random)?;
    improve_within(&labels, &labels, &mut random)
}

fn by_layout(graph: &Graph, k: usize, seed: u64, context: &Context) -> Result<Vec<usize>> {
    kmeans::rough(&graph.layout(k, LAYOUT_EPOCHS, seed, context)?, k, seed, context)
}

/// The resolution at which `k` parts are natural. It is no more than that at which modularity is
/// the likelihood of a planted partition (Newman, 2016).
fn resolution(graph: &Graph, k: usize) -> f64 {
    let hierarchy = Hierarchy::of(graph);
    let shares = PartWeights::of(graph, &hierarchy.cut(k), k);
    let (cut, chance) = (shares.cut().max(LEAST_CUT), shares.by_chance());
    let (within, between) = ((1.0 - cut) / chance, cut / (1.0 - chance));
    let planted = (within - between) / (within.ln() - between.ln());
    let needed = RESOLUTION.0 * hierarchy.linkage(k).unwrap_or(0.0);
    needed.min(planted).max(RESOLUTION.1)
}

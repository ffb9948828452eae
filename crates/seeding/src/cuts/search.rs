//! The search for a good partition into exactly `k` parts.
//!
//! Moving single rows soon stalls. So rows are first gathered into small communities, and the search
//! runs on the far smaller graph of those, where it can afford to undo whole parts.

use spectral::{Balance, Graph, LocalMoves, communities, labels_of_groups, renumbered};
use training::{Random, picked};

/// The most links that the trials of one local search may visit.
const MOST_VISITS: usize = 20_000_000;
/// A trial that gains less is the same partition under other names.
const LEAST_GAIN: f64 = 1e-9;
/// Past this many nodes, Louvain's first level would be most of the search.
const CLUMPED_NODES: usize = 10_000;
/// The resolution of clumps: one for so many nodes, and at least the second number for each part.
const CLUMPS: (usize, usize) = (100, 8);

/// How hard to search.
#[derive(Clone, Copy)]
pub struct Effort {
    pub starts: usize,
    /// Trials of the local search, for each part.
    pub trials: usize,
}

impl Effort {
    /// Enough to compare graphs.
    pub const QUICK: Self = Self { starts: 1, trials: 8 };

    /// Enough that seeds mostly agree on a graph of so many `nodes`. Starts from shared clumps differ less.
    pub fn full(nodes: usize) -> Self {
        match nodes > CLUMPED_NODES {
            true => Self { starts: 3, trials: 12 },
            false => Self { starts: 6, trials: 20 },
        }
    }
}

/// Small communities, and the graph between them.
pub struct Coarse {
    pub groups: Vec<usize>,
    pub graph: Graph,
}

/// A graph to be cut. The nodes of a large one are gathered into clumps once, for all of the starts.
pub struct Ground<'a> {
    pub graph: &'a Graph,
    /// Those of a few nodes, and clumps of those.
    clumps: Option<[Coarse; 2]>,
}

impl<'a> Ground<'a> {
    /// For `k` parts.
    pub fn of(graph: &'a Graph, k: usize) -> Self {
        let resolution = (graph.nodes() / CLUMPS.0).max(CLUMPS.1 * k) as f64;
        let clump = |graph: &Graph| Coarse::by(graph, LocalMoves::new(graph, resolution).clumps());
        let clumps = (graph.nodes() > CLUMPED_NODES).then(|| {
            training::stage!("clumps");
            let small = clump(graph);
            let large = small.below(clump(&small.graph));
            [small, large]
        });
        Self { graph, clumps }
    }

    /// At least `k` communities, at a resolution of `fineness` for each, none of which crosses the `borders`.
    pub fn coarse(
        &self,
        k: usize,
        fineness: f64,
        borders: Option<&[usize]>,
        random: &mut Random,
    ) -> Coarse {
        let (graph, resolution) = (self.graph, fineness * k as f64);
        let coarse = match (&self.clumps, borders) {
            (None, _) => Coarse::by(graph, communities(graph, resolution, borders, random)),
            (Some([_, large]), None) => large.joined(resolution, None, random),
            // Borders are for mending a partition, which takes the finer steps.
            (Some([small, _]), Some(borders)) => {
                let cut = Coarse::by(graph, renumbered(small.groups.iter().zip(borders)));
                let borders = labels_of_groups(borders, &cut.groups, cut.graph.nodes());
                cut.joined(resolution, Some(&borders), random)
            }
        };
        match coarse.graph.nodes() < k {
            true => Coarse { groups: (0..graph.nodes()).collect(), graph: graph.clone() },
            false => coarse,
        }
    }
}

impl Coarse {
    fn by(graph: &Graph, (groups, count): (Vec<usize>, usize)) -> Self {
        Self { graph: graph.contracted(&groups, count), groups }
    }

    /// The communities of these communities.
    fn joined(&self, resolution: f64, borders: Option<&[usize]>, random: &mut Random) -> Self {
        self.below(Self::by(&self.graph, communities(&self.graph, resolution, borders, random)))
    }

    /// The groups of rows that `above` makes of these groups.
    fn below(&self, above: Self) -> Self {
        Self { groups: picked(&above.groups, &self.groups), ..above }
    }

    /// The rows' labels, after a local search from these `labels` of the communities.
    pub fn searched(
        &self,
        mut labels: Vec<usize>,
        k: usize,
        balance: Balance,
        trials: usize,
        random: &mut Random,
    ) -> Vec<usize> {
        let (graph, moves) = (&self.graph, LocalMoves::with_balance(&self.graph, balance));
        moves.polish(&mut labels, k);
        let visits = 2 * (graph.nodes() + graph.links().values().len());
        for _ in 0..(trials * k).min(MOST_VISITS / visits) {
            let Some(mut trial) = perturbed(graph, &labels, k, random) else { continue };
            let mut is_changed = vec![false; k];
            labels.iter().zip(&trial).for_each(|(&old, new)| is_changed[old] |= old != *new);
            let unsettled = (0..trial.len()).filter(|&node| is_changed[labels[node]]).collect();
            moves.repolish(&mut trial, k, unsettled);
            if moves.gain(&labels, &trial, k) > LEAST_GAIN {
                labels = trial;
            }
        }
        self.groups.iter().map(|&group| labels[group]).collect()
    }
}

/// `labels` with a random part dissolved among its neighbours, and grown again from a random node.
fn perturbed(graph: &Graph, labels: &[usize], k: usize, random: &mut Random) -> Option<Vec<usize>> {
    let (mut labels, freed) = (labels.to_vec(), random.below(k));
    let mut ties = vec![0.0; k];
    for node in (0..labels.len()).filter(|&node| labels[node] == freed) {
        graph.links().entries(node).for_each(|(to, weight)| ties[labels[to as usize]] += weight);
    }
    let receiver =
        (0..k).filter(|&part| part != freed).max_by(|&a, &b| ties[a].total_cmp(&ties[b]))?;
    labels.iter_mut().filter(|label| **label == freed).for_each(|label| *label = receiver);

    let mut next = random.below(labels.len());
    let mut rest: Vec<usize> =
        (0..labels.len()).filter(|&node| labels[node] == labels[next]).collect();
    let (size, mut pull) = (rest.len(), vec![0.0; labels.len()]);
    if size < 2 {
        return None;
    }
    for _ in 0..=random.below(size / 2) {
        labels[next] = freed;
        rest.retain(|&node| node != next);
        graph.links().entries(next).for_each(|(to, weight)| pull[to as usize] += weight);
        next = rest.iter().copied().max_by(|&a, &b| pull[a].total_cmp(&pull[b]))?;
    }
    Some(labels)
}

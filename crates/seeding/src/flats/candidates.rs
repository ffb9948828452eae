//! The partitions among which the start is chosen.

use kmeans::KMeans;
use spectral::{Affinity, Graph, Neighbours, renumbered};
use training::{Context, Random, Result, group_by_label, parallel, substream};

use super::coordinates::Coordinates;
use super::problem::{Breadth, Problem};
use super::shape;
use super::spans::Spans;
use crate::cuts::merge;

/// Past this many clusters, the eigenvectors cost more than all the training after them.
pub const MAX_SPECTRAL_K: usize = 256;
/// Added to the share of links that a partition cuts: below it, less is no better.
pub const CUT_FLOOR: f64 = 0.003;
/// Graphs that must agree on every row, and rows in each part, for more rows to tell nothing new.
const UNANIMOUS_VOTES: usize = 3;
const UNANIMOUS_PART_ROWS: usize = 25;

struct GraphKind {
    name: &'static str,
    is_centred: bool,
    affinity: Affinity,
    /// One graph is built for each number of links.
    links: &'static [usize],
}

/// Distances suit round or curved clusters; cosines and ridge regression suit subspaces, and depend
/// on where the origin is.
const GRAPH_KINDS: [GraphKind; 6] = [
    GraphKind { name: "distance", is_centred: true, affinity: Affinity::Distance, links: &[5, 10] },
    GraphKind { name: "cosine", is_centred: false, affinity: Affinity::Cosine, links: &[3, 8] },
    GraphKind {
        name: "centred cosine",
        is_centred: true,
        affinity: Affinity::Cosine,
        links: &[3, 8],
    },
    GraphKind {
        name: "light ridge",
        is_centred: false,
        affinity: Affinity::Ridge(0.1),
        links: &[5, 12],
    },
    GraphKind {
        name: "heavy ridge",
        is_centred: false,
        affinity: Affinity::Ridge(10.0),
        links: &[5],
    },
    GraphKind {
        name: "centred heavy ridge",
        is_centred: true,
        affinity: Affinity::Ridge(10.0),
        links: &[5],
    },
];

/// What proposed a partition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Random,
    KMeans,
    MergedKMeans,
    /// One of the [`GRAPH_KINDS`], with so many links.
    Graph(usize, usize),
    Shape,
    Spans,
    /// The blended graph of the views.
    Given,
}

pub struct Candidate {
    pub source: Source,
    pub name: String,
    pub labels: Vec<usize>,
    /// The least, and the geometric mean, of the shares of the graphs' links that it cuts.
    pub least_cut: f64,
    pub typical_cut: f64,
    /// The graphs that gave this very partition.
    pub votes: usize,
    /// Whether a shape graph falls clearly into these parts.
    pub is_by_shape: bool,
}

impl Candidate {
    /// Whether several graphs agree on every row, and no part is too small to be trusted.
    pub fn is_unanimous(&self, k: usize) -> bool {
        let parts = group_by_label(self.labels.iter().copied(), k);
        self.votes >= UNANIMOUS_VOTES && parts.iter().all(|part| part.len() >= UNANIMOUS_PART_ROWS)
    }
}

/// Distinct partitions of the sample, the `given` one among them; there is at least one.
pub fn propose(
    coordinates: &Coordinates,
    problem: &Problem,
    given: Option<Vec<usize>>,
    seed: u64,
) -> Result<Vec<Candidate>> {
    let is_wide = problem.is_wide() && problem.k <= MAX_SPECTRAL_K;
    let kinds = if is_wide { 0..GRAPH_KINDS.len() } else { 0..0 };
    let build = |kind: usize| {
        let links = GRAPH_KINDS[kind].links;
        let neighbours = neighbours(coordinates, kind, links[links.len() - 1], &problem.context)?;
        Ok(links
            .iter()
            .map(|&links| (Source::Graph(kind, links), neighbours.graph(links)))
            .collect())
    };
    let graphs: Vec<Vec<(Source, Graph)>> = parallel::try_map(kinds, build)?;
    let graphs: Vec<(Source, Graph)> = graphs.into_iter().flatten().collect();
    let mut sources = match (problem.breadth, is_wide) {
        (Breadth::Random, _) => vec![Source::Random],
        (_, false) => vec![Source::KMeans],
        (_, true) => vec![Source::KMeans, Source::MergedKMeans],
    };
    sources.extend(graphs.iter().map(|graph| graph.0).chain(is_wide.then_some(Source::Shape)));
    let proposal = |&source: &Source| match graphs.iter().position(|graph| graph.0 == source) {
        Some(index) => {
            let cut = graphs[index].1.partition(
                problem.k,
                substream(seed, index as u64),
                &problem.context,
            )?;
            Ok(Some((name(source), cut.labels)))
        }
        None => partition(source, coordinates, problem, seed),
    };
    let proposals = parallel::try_map(&sources, proposal)?;

    let given = given.map(|labels| (name(Source::Given), labels));
    let mut candidates: Vec<Candidate> = Vec::new();
    for (source, proposal) in sources.into_iter().zip(proposals).chain([(Source::Given, given)]) {
        let Some((name, labels)) = proposal else { continue };
        let votes = usize::from(matches!(source, Source::Graph(..)));
        let (labels, is_by_shape) = (renumbered(labels).0, source == Source::Shape);
        if let Some(earlier) = candidates.iter_mut().find(|earlier| earlier.labels == labels) {
            earlier.votes += votes;
            earlier.is_by_shape |= is_by_shape;
        } else {
            let cuts: Vec<f64> = graphs.iter().map(|(_, graph)| graph.cut_share(&labels)).collect();
            let mean_log = cuts.iter().map(|cut| (cut + CUT_FLOOR).ln()).sum::<f64>()
                / cuts.len().max(1) as f64;
            let (least_cut, typical_cut) =
                (cuts.into_iter().fold(1.0, f64::min), mean_log.exp() - CUT_FLOOR);
            candidates.push(Candidate {
                source,
                name,
                labels,
                least_cut,
                typical_cut,
                votes,
                is_by_shape,
            });
        }
    }
    Ok(candidates)
}

/// The name and labels of one source's partition, if it has one.
pub fn partition(
    source: Source,
    coordinates: &Coordinates,
    problem: &Problem,
    seed: u64,
) -> Result<Option<(String, Vec<usize>)>> {
    let (k, points) = (problem.k, coordinates.for_flats(problem));
    let kmeans = |k: usize, restarts: usize| {
        let settings = KMeans::new(k).seed(seed).restarts(restarts).tolerance(1e-4).epochs(50);
        settings.cluster(&points, &problem.context)
    };
    let labels = match source {
        Source::Random => {
            let mut labels: Vec<usize> = (0..points.nrows()).map(|row| row % k).collect();
            Random::new(seed).shuffle(&mut labels);
            labels
        }
        Source::KMeans if problem.breadth == Breadth::Wide && k <= MAX_SPECTRAL_K => kmeans(k, 4)?,
        Source::KMeans => kmeans(k, 1)?,
        Source::MergedKMeans => {
            let pieces = (3 * k + 8).min(points.nrows());
            merge::down_to(k, points.view(), &kmeans(pieces, 1)?, pieces)
        }
        Source::Graph(kind, links) => {
            let graph = neighbours(coordinates, kind, links, &problem.context)?.graph(links);
            graph.partition(k, seed, &problem.context)?.labels
        }
        Source::Shape => return shape::clearest(coordinates, problem, seed),
        Source::Spans => {
            let spans = Spans::find(coordinates.raw.view(), seed, problem.backend())?;
            spans.labels(coordinates.raw.clone(), problem.backend())
        }
        Source::Given => return Ok(None),
    };
    Ok(Some((name(source), labels)))
}

pub fn name(source: Source) -> String {
    match source {
        Source::Graph(kind, links) => format!("{} graph, {links} links", GRAPH_KINDS[kind].name),
        Source::MergedKMeans => "merged k-means".into(),
        Source::KMeans => "k-means".into(),
        Source::Spans => "spans of neighbours".into(),
        Source::Given => "neighbour graph".into(),
        Source::Random | Source::Shape => "random".into(),
    }
}

fn neighbours(
    coordinates: &Coordinates,
    kind: usize,
    links: usize,
    context: &Context,
) -> Result<Neighbours> {
    let GraphKind { is_centred, affinity, .. } = GRAPH_KINDS[kind];
    let points = if is_centred { &coordinates.centred } else { &coordinates.raw };
    Neighbours::find(points.view(), affinity, links, context)
}

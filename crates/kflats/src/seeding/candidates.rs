//! The partitions that compete for the start.

use std::collections::HashMap;

use kmeans::KMeans;
use ndarray::Array2;
use rayon::prelude::*;
use spectral::{Affinity, Graph, Neighbours};
use training::{Context, Random, Result, group_by_label, substream};

use super::views::Views;
use super::{CUT_FLOOR, Request, merge, shape};
use crate::Start;

/// Past this many clusters, the eigenvectors cost more than all the training after them.
const MAX_SPECTRAL_K: usize = 256;
const MOST_LINKS: usize = 12;
const CLEAR_VOTES: usize = 3;
const CLEAR_PART_ROWS: usize = 25;

struct Recipe {
    name: &'static str,
    is_centred: bool,
    affinity: Affinity,
    /// One graph is built for each number of links.
    links: &'static [usize],
}

/// Distances suit round or curved clusters; cosines and ridge regression suit subspaces, and depend
/// on where the origin is.
const RECIPES: [Recipe; 6] = [
    Recipe { name: "distance", is_centred: true, affinity: Affinity::Distance, links: &[5, 10] },
    Recipe { name: "cosine", is_centred: false, affinity: Affinity::Cosine, links: &[3, 8] },
    Recipe { name: "centred cosine", is_centred: true, affinity: Affinity::Cosine, links: &[3, 8] },
    Recipe {
        name: "light ridge",
        is_centred: false,
        affinity: Affinity::Ridge(0.1),
        links: &[5, 12],
    },
    Recipe { name: "heavy ridge", is_centred: false, affinity: Affinity::Ridge(10.0), links: &[5] },
    Recipe {
        name: "centred heavy ridge",
        is_centred: true,
        affinity: Affinity::Ridge(10.0),
        links: &[5],
    },
];

pub struct Candidate {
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
    pub fn is_clear(&self, k: usize) -> bool {
        let parts = group_by_label(self.labels.iter().copied(), k);
        self.votes >= CLEAR_VOTES && parts.iter().all(|part| part.len() >= CLEAR_PART_ROWS)
    }
}

/// Distinct partitions of the sample; there is at least one.
pub fn propose(
    views: &Views,
    request: &Request,
    seed: u64,
    context: &Context,
) -> Result<Vec<Candidate>> {
    let (k, points) = (request.k, views.for_flats(request));
    let is_wide_search = request.start == Start::Seeded && (2..=MAX_SPECTRAL_K).contains(&k);
    let graphs = if is_wide_search { graphs(views, context)? } else { Vec::new() };
    let by_shape =
        if is_wide_search { shape::clearest(views, request, seed, context)? } else { None };
    let by_graph = graphs.par_iter().enumerate().map(|(index, (name, graph))| {
        Ok((name.clone(), graph.partition(k, substream(seed, index as u64), context)?.labels))
    });
    let (by_graph, others) = rayon::join(
        || by_graph.collect::<Result<Vec<_>>>(),
        || without_graphs(&points, request, is_wide_search, seed, context),
    );

    let mut candidates: Vec<Candidate> = Vec::new();
    let others = others?;
    let voters = others.len()..others.len() + graphs.len();
    for (index, (name, labels)) in others.into_iter().chain(by_graph?).chain(by_shape).enumerate() {
        let (votes, is_by_shape) = (usize::from(voters.contains(&index)), index == voters.end);
        let labels = numbered_by_first_row(labels);
        if let Some(earlier) = candidates.iter_mut().find(|earlier| earlier.labels == labels) {
            earlier.votes += votes;
            earlier.is_by_shape |= is_by_shape;
        } else {
            let cuts: Vec<f64> = graphs.iter().map(|(_, graph)| graph.cut_share(&labels)).collect();
            let mean_log = cuts.iter().map(|cut| (cut + CUT_FLOOR).ln()).sum::<f64>()
                / cuts.len().max(1) as f64;
            let least_cut = cuts.into_iter().fold(1.0, f64::min);
            candidates.push(Candidate {
                name,
                labels,
                least_cut,
                votes,
                is_by_shape,
                typical_cut: mean_log.exp() - CUT_FLOOR,
            });
        }
    }
    Ok(candidates)
}

fn graphs(views: &Views, context: &Context) -> Result<Vec<(String, Graph)>> {
    let build = |recipe: &Recipe| {
        let view = if recipe.is_centred { &views.centred } else { &views.raw };
        let neighbours = Neighbours::find(view.view(), recipe.affinity, MOST_LINKS, context)?;
        let graph = |&links: &usize| {
            (format!("{} graph, {links} links", recipe.name), neighbours.graph(links))
        };
        Ok(recipe.links.iter().map(graph).collect::<Vec<_>>())
    };
    Ok(RECIPES.par_iter().map(build).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

fn without_graphs(
    points: &Array2<f32>,
    request: &Request,
    is_wide_search: bool,
    seed: u64,
    context: &Context,
) -> Result<Vec<(String, Vec<usize>)>> {
    let k = request.k;
    if request.start == Start::Random {
        let mut labels: Vec<usize> = (0..points.nrows()).map(|row| row % k).collect();
        Random::new(seed).shuffle(&mut labels);
        return Ok(vec![("random".into(), labels)]);
    }
    let kmeans = |k: usize, restarts: usize| {
        let settings = KMeans::new(k).seed(seed).restarts(restarts).tolerance(1e-4).epochs(50);
        settings.fit_with(points, context)?.predict_with(points, context)
    };
    let mut partitions = vec![("k-means".into(), kmeans(k, if is_wide_search { 4 } else { 1 })?)];
    if is_wide_search {
        let pieces = (3 * k + 8).min(points.nrows());
        partitions.push((
            "merged k-means".into(),
            merge::down_to(k, points.view(), &kmeans(pieces, 1)?, pieces),
        ));
    }
    Ok(partitions)
}

/// The same partition with one numbering, so that equal ones compare equal.
fn numbered_by_first_row(labels: Vec<usize>) -> Vec<usize> {
    let mut numbers = HashMap::new();
    let mut renumber = |label| {
        let next = numbers.len();
        *numbers.entry(label).or_insert(next)
    };
    labels.into_iter().map(&mut renumber).collect()
}

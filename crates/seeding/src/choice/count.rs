//! The number of clusters.
//!
//! Where clusters are clear, a graph's hierarchy has a gap: every bond between them is far weaker than
//! the first bond within one. Otherwise the number is that of its natural communities, the second of
//! the [levels](crate::model::levels). No seed enters, since the number is a fact of the data.

use ndarray::Array2;
use spectral::{Affinity, Graph, Hierarchy, communities};
use tensor::Matrix;
use training::{Context, Random, Result, Rows, Subset, gather, group_by_label, parallel, picked};

use super::survey::Survey;
use crate::flats::spans::Spans;
use crate::graph::Density;
use crate::model::levels;
use crate::views::catalogue::{self, LOGARITHMS, STANDARDISED};
use crate::views::ranking::Entry;
use crate::{copies, sample};

const SEED: u64 = 0;
/// Gaps are sought among so many rows. Few rows keep a long, thin cluster in one piece, and many show
/// the small clusters.
const SAMPLES: [usize; 2] = [1500, 8000];
/// The links of each row in that search, and the rows of the least cluster that it can see.
const LINKS: usize = 10;
const LEAST_ROWS: usize = 6;
/// The views are fitted as for so many clusters.
const LIKELY_MOST: usize = 40;
/// Added to both bonds of a gap: a bond this weak is as good as none.
const BOND_FLOOR: f64 = 0.005;
/// A gap is clear from this ratio on. One cloud gives up to 2.5.
const CLEAR_GAP: f64 = 4.0;
/// The bond within a small community, which the hierarchy does not split.
const INNER_BOND: f64 = 0.5;
/// A gap that leaves this share of the rows in one part may only cut off an island.
const MAINLAND: f64 = 0.8;

/// The chosen number of clusters.
pub struct Count {
    pub k: usize,
    /// Its stability, and the next levels' numbers with theirs, all measured in one way.
    pub stability: f64,
    pub runners_up: Vec<(usize, f64)>,
    /// Whether the data is more than one cloud.
    pub has_structure: bool,
}

/// The number of clusters in `x`, of which at most `most` rows are looked at.
pub fn choose(x: &dyn Rows, most: usize, context: &Context) -> Result<Count> {
    training::stage!("count");
    let rows = copies::distinct(x, &[], most.min(SAMPLES[1]), 2, SEED, context)?;
    if rows.len() < 2 * LEAST_ROWS {
        let k = rows.len().min(2);
        return Ok(Count { k, stability: 0.0, runners_up: Vec::new(), has_structure: false });
    }
    let views = catalogue::fit(x, &rows, LIKELY_MOST, SEED, context)?;
    let entries = Entry::all(views.clone(), &Subset::new(x, &rows), context)?;
    let dense = gather(x, &sample::thinned(&rows, sample::dense_rows(x), SEED))?;
    let spans = Spans::find(dense.view(), SEED, context.chosen_backend())?.count();
    let gap =
        if spans > 1 { Some(Gap { k: spans, largest: 0.0 }) } else { gap(&entries, context)? };

    let few = Random::new(SEED).subset(rows.len(), SAMPLES[0]);
    let first =
        entries[0].among(entries[0].points.rows_at(&few).view()).graph_for(2, SEED, context)?;
    let within_bounds = |k: usize| k.clamp(2, rows.len() / 3);
    let rough = match gap.filter(|gap| gap.largest < MAINLAND) {
        Some(gap) => gap.k,
        None => within_bounds(levels::natural_counts(&first, SEED)[1]),
    };
    let survey = Survey::of((x, &rows), views, rough, SEED, context)?;
    let all = survey.all_rows();
    let graph = survey.graph(&all, Density::USUAL, 1)?.0;
    let counts = levels::natural_counts(&graph, SEED).map(within_bounds);
    let clear = gap.filter(|gap| gap.largest < MAINLAND || !survey.has_structure);
    let k = clear.map_or(counts[1], |gap| gap.k);

    let (recipe, own) = (survey.recipe(k)?, levels::nearest(&counts, k));
    let mut candidates = vec![k];
    let coarser = counts[..own].last().copied();
    let finer = counts.get(own + 1).map_or(0, |&count| count).max(k + 1);
    for count in [coarser, Some(finer)] {
        candidates
            .extend(count.filter(|count| !candidates.contains(count) && 2 * count <= all.len()));
    }
    let partitions = survey.cuts(&all, recipe, &candidates, SEED)?;
    let partitions = Vec::from_iter(partitions.iter().map(Vec::as_slice));
    let stabilities = survey.stabilities(&partitions, recipe, &candidates)?;
    let runners_up = candidates.into_iter().zip(stabilities.clone()).skip(1).collect();
    let has_structure = survey.has_structure || clear.is_some();
    Ok(Count { k, stability: stabilities[0], runners_up, has_structure })
}

/// A number of parts between which there are next to no links.
#[derive(Clone, Copy)]
struct Gap {
    k: usize,
    /// The share of the rows in the largest.
    largest: f64,
}

impl Gap {
    /// Unless one of the `k` parts has fewer than `least` rows.
    fn of(labels: Vec<usize>, k: usize, least: usize) -> Option<Self> {
        let (rows, parts) = (labels.len() as f64, group_by_label(labels, k));
        let largest = parts.iter().map(Vec::len).max()? as f64 / rows;
        (k > 1 && parts.iter().all(|part| part.len() >= least)).then_some(Self { k, largest })
    }
}

/// The gap with the most parts in any view. A view can hide a border between clusters, as angles do
/// between two that lie one behind the other, but those used here make none up.
fn gap(entries: &[Entry], context: &Context) -> Result<Option<Gap>> {
    let is_faithful = |entry: &&Entry| {
        entry.view.affinity == Affinity::FuzzySignFree
            || [entries[0].view.name, STANDARDISED, LOGARITHMS].contains(&entry.view.name)
    };
    let rows = entries[0].points.nrows();
    let sizes = if rows > 2 * SAMPLES[0] { &SAMPLES[..] } else { &SAMPLES[1..] };
    let trials = entries.iter().filter(is_faithful);
    let trials =
        Vec::from_iter(trials.flat_map(|entry| sizes.iter().map(move |&size| (entry, size))));
    let trial = |(entry, size): (&Entry, usize)| {
        let points: Array2<f32> = entry.points.rows_at(&Random::new(SEED).subset(rows, size));
        let graph = entry.among(points.view()).graph(LINKS, SEED, context)?;
        // On a line, chance alone leaves breaks.
        let may_break = entry.view.affinity == Affinity::Fuzzy && points.ncols() > 1;
        let (labels, count) = graph.components();
        Ok((last_gap(&graph), Gap::of(labels, count, 3 * LINKS).filter(|_| may_break)))
    };
    let (gaps, breaks): (Vec<_>, Vec<_>) = parallel::try_map(trials, trial)?.into_iter().unzip();
    // A thin curve has weak bonds all along it, and so no gap, but other curves have no link to it.
    let by_breaks = breaks.into_iter().flatten().min_by_key(|gap| gap.k);
    Ok(gaps.into_iter().flatten().max_by_key(|gap| gap.k).or(by_breaks))
}

/// The last clear gap in the hierarchy of `graph`.
fn last_gap(graph: &Graph) -> Option<Gap> {
    // Communities of a few rows each are surer ground for the hierarchy than single rows.
    let resolution = graph.nodes() as f64 / (2 * LINKS) as f64;
    let (groups, count) = communities(graph, resolution, None, &mut Random::new(SEED));
    let hierarchy = Hierarchy::of(&graph.contracted(&groups, count));
    let (mut last, mut strongest) = (None, 0.0_f64);
    let bonds: Vec<f64> = hierarchy.bonds().chain([INNER_BOND]).collect();
    for (k, pair) in (2..=graph.nodes() / LEAST_ROWS).zip(bonds.windows(2)) {
        strongest = strongest.max(pair[0]);
        if pair[1] + BOND_FLOOR >= CLEAR_GAP * (strongest + BOND_FLOOR) {
            last = Gap::of(picked(&hierarchy.cut(k), &groups), k, LEAST_ROWS).or(last);
        }
    }
    last
}

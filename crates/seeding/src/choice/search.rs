//! The choice of partition: flats where they describe the data, and its graph's where they do not.
//!
//! 1. If the rows' neighbours span `k` subspaces, those are taken.
//! 2. A pilot search among flats runs on few rows. If its flats are clear, they are taken.
//! 3. Otherwise the graph is cut.
//! 4. If flats fitted either partition, they are sought again, with the graph's among the candidates.

use health::DataProfile;
use ndarray::Array2;
use spectral::Affinity;
use tensor::{ByRow, Matrix};
use training::{Context, Frame, Random, Result, RowGraph, Rows, gather, picked};

use super::communities::Communities;
use super::count;
use crate::flats::candidates::{self, MAX_SPECTRAL_K, Source};
use crate::flats::dimension::Fit;
use crate::flats::problem::{Breadth, Problem, Refine};
use crate::flats::proposals::{Flats, Proposals};
use crate::flats::spans::Spans;
use crate::model::support::Support;
use crate::neighbours::Points;
use crate::sample::{self, FLAT_ROWS};
use crate::views::joined::Viewed;
use crate::{copies, strays};

/// The rows of the graph, unless set, and the bytes that each takes while the graph is cut.
const GRAPH_ROWS: usize = 80_000;
const GRAPH_ROW_BYTES: usize = 4096;
/// The dense sample is held so many times over while its principal components are found.
const SAMPLE_COPIES: usize = 3;
/// A sample has at least so many rows for each cluster: for k-means, and for a graph.
const ROWS_PER_CLUSTER: (usize, usize) = (10, 30);
/// Clear cases need few rows, so a pilot search goes first: so many rows, or so many for each cluster.
const PILOT_ROWS: (usize, usize) = (1000, 60);
/// Past this many clusters, the pilot costs more than the graph that it might spare.
const MAX_PILOT_K: usize = 64;
/// In so few columns flats may cross, which no graph follows, and trying them is cheap. In more, the
/// pilot ends unless two of its graphs agree.
const NARROW_COLUMNS: usize = 64;
/// The links among which a sample's strays are told.
const STRAY_LINKS: usize = 8;
/// A graph needs so many rows, and so many for each cluster.
const LEAST_GRAPH_ROWS: (usize, usize) = (20, 3);
/// Overlapping flats stand unless they cut this many times the links that the graph's own parts do,
/// and this share more.
const CONTRADICTION: (f64, f64) = (3.0, 0.003);

/// What is to be found.
#[derive(Clone, Copy)]
pub struct Request {
    /// The number of clusters, unless it is to be chosen.
    pub k: Option<usize>,
    /// The dimension of the flats, unless it is to be chosen.
    pub dim: Option<usize>,
    /// Whether flats pass through their rows' mean, rather than the origin.
    pub is_affine: bool,
    /// The partitions that may be proposed.
    pub breadth: Breadth,
    /// Whether the model can hold clusters that are no single flats.
    pub may_curve: bool,
    /// The rows to look at, unless they are left to the search.
    pub sample: Option<usize>,
    /// Improves a candidate.
    pub refine: Refine,
}

/// A partition of a sample.
pub struct Seeds {
    /// The number of clusters.
    pub k: usize,
    /// A few words on its source.
    pub name: String,
    /// Rows of the data, in its frame.
    pub rows: Array2<f32>,
    /// Their clusters.
    pub labels: Vec<usize>,
    /// The dimension of one flat for each.
    pub dim: usize,
    /// What kind of clusters they are.
    pub clusters: Clusters,
    /// How far the data bears them out, if the search was wide.
    pub support: Option<Support>,
    /// Whether many rows belong to no cluster, and were left out.
    pub has_strays: bool,
}

/// What kind of clusters a search found.
pub enum Clusters {
    /// Flats.
    Flat,
    /// Parts of a graph: its rows in their view and their labels, without strays, and the graph.
    Curved(Box<Viewed>, Vec<usize>, RowGraph),
}

/// Partitions a sample of `x`, whose standard coordinates `frame` gives.
pub fn search(
    x: &dyn Rows,
    frame: &Frame,
    request: Request,
    random: &mut Random,
    context: &Context,
) -> Result<Seeds> {
    let graph_rows = request.sample.unwrap_or(GRAPH_ROWS);
    let (k, count) = match request.k {
        Some(k) => (k, None),
        None => {
            let count = count::choose(x, graph_rows, &context.silent())?;
            (count.k, Some(count))
        }
    };
    let scale = f64::from(frame.scale);
    let origin = frame.centre.iter().map(|&centre| -f64::from(centre) * scale).collect();
    let Request { dim, is_affine, breadth, refine, .. } = request;
    let problem = Problem { k, dim, is_affine, breadth, origin, refine, context: context.silent() };
    let may_be_flat = !request.may_curve || !DataProfile::of(x)?.are_raw_counts();
    let search = Search { x, frame, request, problem, graph_rows, may_be_flat, context };
    let held = search.flat_rows().min(x.row_count());
    context.afford(
        SAMPLE_COPIES * 4 * held * x.column_count(),
        format_args!("the seeding's sample of {held} rows"),
    )?;
    let mut seeds = match (k, dim) {
        (1, Some(dim)) => {
            let rows = search.draw(search.flat_rows(), random)?.points;
            let (name, labels) = ("one cluster".into(), vec![0; rows.nrows()]);
            Seeds {
                k,
                name,
                rows,
                labels,
                dim,
                clusters: Clusters::Flat,
                support: None,
                has_strays: false,
            }
        }
        _ if search.problem.is_wide()
            && may_be_flat
            && let Some(seeds) = search.by_spans(random)? =>
        {
            seeds
        }
        _ if search.problem.is_wide() && (request.may_curve || k > MAX_SPECTRAL_K) => {
            search.flats_or_graph(random)?
        }
        _ => search.among_flats(random)?,
    };
    if let Some((support, count)) = seeds.support.as_mut().zip(count) {
        support.runners_up = count.runners_up;
        if !support.is_clear {
            support.stability = count.stability;
        }
        support.has_structure &= count.has_structure;
    }
    Ok(seeds)
}

struct Search<'a> {
    x: &'a dyn Rows,
    frame: &'a Frame,
    request: Request,
    problem: Problem,
    graph_rows: usize,
    /// Flats among raw counts would follow the rows' totals.
    may_be_flat: bool,
    context: &'a Context,
}

/// Rows of the data in its frame, without any strays.
#[derive(Clone)]
struct Sample {
    rows: Vec<usize>,
    points: Array2<f32>,
    has_strays: bool,
}

impl Sample {
    /// Only the rows at these places, the others being strays.
    fn keeping(self, places: &[usize]) -> Self {
        let has_strays =
            (places.len() as f64) < (1.0 - strays::LEAST_SHARE) * self.rows.len() as f64;
        Self { rows: picked(&self.rows, places), points: self.points.rows_at(places), has_strays }
    }
}

/// A sample, and its partition into flats.
type Found = (Sample, Flats);

/// What is left of a pilot that found no clear flats.
struct Pilot {
    sample: Sample,
    proposals: Proposals,
    fit: Fit,
}

impl Search<'_> {
    fn flat_rows(&self) -> usize {
        let asked = self.request.sample.unwrap_or(FLAT_ROWS).min(sample::dense_rows(self.x));
        let needs_graph = self.problem.is_wide() && self.problem.k > MAX_SPECTRAL_K;
        asked
            .max(self.problem.k * if needs_graph { ROWS_PER_CLUSTER.1 } else { ROWS_PER_CLUSTER.0 })
    }

    /// The sample to report, when at most `limit` rows were looked at.
    fn settled_sample(&self, limit: usize) -> usize {
        let rows = self.x.row_count();
        let asked = self.request.sample.unwrap_or(rows.min(limit).max(FLAT_ROWS));
        if limit.min(rows) == asked.min(rows) { asked } else { limit.min(rows) }
    }

    fn pilot_rows(&self) -> usize {
        let each = PILOT_ROWS.1.max(4 * self.problem.dim.unwrap_or(0));
        PILOT_ROWS.0.max(each * self.problem.k)
    }

    fn distinct(&self, known: &[usize], count: usize, random: &mut Random) -> Result<Vec<usize>> {
        copies::distinct(self.x, known, count, self.problem.k, random.seed(), &self.problem.context)
    }

    fn sample(&self, rows: Vec<usize>) -> Result<Sample> {
        let points = self.frame.standardise(gather(self.x, &rows)?.view());
        Ok(Sample { rows, points, has_strays: false })
    }

    fn draw(&self, count: usize, random: &mut Random) -> Result<Sample> {
        if !self.problem.is_wide() {
            return self.sample(Random::new(random.seed()).subset(self.x.row_count(), count));
        }
        let sample = self.sample(self.distinct(&[], count, random)?)?;
        let members = self.members(&sample)?;
        Ok(sample.keeping(&members))
    }

    /// The places of the rows that are no strays. Where clusters have few rows, neighbours cannot tell.
    fn members(&self, sample: &Sample) -> Result<Vec<usize>> {
        if sample.rows.len() < ROWS_PER_CLUSTER.1 * self.problem.k {
            return Ok((0..sample.rows.len()).collect());
        }
        let points = Points { rows: sample.points.view(), affinity: Affinity::Fuzzy };
        Ok(strays::members(points.rows, &points.graph(STRAY_LINKS, 0, &self.problem.context)?))
    }

    fn flats(
        &self,
        sample: Sample,
        given: Option<Vec<usize>>,
        random: &mut Random,
    ) -> Result<Found> {
        let mut proposals =
            Proposals::of(sample.points.view(), &self.problem, given, random.seed(), self.context)?;
        Ok((sample, proposals.best(&self.problem, random.seed(), self.context)?))
    }

    /// The subspaces that neighbours span, if there are `k`. More rows are searched if some are missing.
    fn by_spans(&self, random: &Random) -> Result<Option<Seeds>> {
        let (problem, random) = (&self.problem, &mut random.clone());
        let all = self.flat_rows().min(self.x.row_count());
        for count in [self.pilot_rows().min(all), all] {
            let sample = self.sample(self.distinct(&[], count, random)?)?;
            let raw = sample.points.clone().minus(problem.origin.mapv(|v| v as f32).view());
            let spans =
                Spans::find(raw.view(), random.seed(), problem.backend())?.without_spare(problem.k);
            if spans.count() == problem.k {
                let members = spans.members();
                let labels = spans.labels(raw.rows_at(&members), problem.backend());
                let sample = sample.keeping(&members);
                let proposals = Proposals::none(sample.points.view(), problem, random.seed())?;
                let flats = proposals.adopt(problem, (Source::Spans, labels), random.seed())?;
                let fit = flats.assess(problem, random.seed())?;
                return (fit != Fit::Poor)
                    .then(|| self.flat_seeds((sample, flats), fit, None, random))
                    .transpose();
            }
            if !(1..problem.k).contains(&spans.count()) || count == all {
                break;
            }
        }
        Ok(None)
    }

    /// The search for a model with one flat for each cluster.
    fn among_flats(&self, random: &mut Random) -> Result<Seeds> {
        let (few, all) = (self.pilot_rows(), self.flat_rows());
        if self.problem.is_wide() && 3 * few <= all.min(self.x.row_count()) {
            let pilot = self.flats(self.draw(few, random)?, None, random)?;
            if pilot.1.is_unanimous {
                return self.flat_seeds(pilot, Fit::Clear, None, random);
            }
        }
        let found = self.flats(self.draw(all, random)?, None, random)?;
        self.flat_seeds(found, Fit::Poor, None, random)
    }

    /// Flats if a pilot finds them clear. Otherwise the graph, after which flats are tried again from its partition.
    fn flats_or_graph(&self, random: &mut Random) -> Result<Seeds> {
        let (k, all) = (self.problem.k, self.flat_rows().min(self.x.row_count()));
        let few = if 2 * all <= 3 * self.pilot_rows() { all } else { self.pilot_rows() };
        let sample = self.draw(few, random)?;
        if sample.rows.len() < LEAST_GRAPH_ROWS.0.max(LEAST_GRAPH_ROWS.1 * k) {
            return self.among_flats(random);
        }
        let (points, seed) = (sample.points.view(), random.seed());
        let has_pilot = self.may_be_flat && k <= MAX_PILOT_K;
        let mut proposals = match has_pilot {
            true => Proposals::of(points, &self.problem, None, seed, self.context)?,
            false => Proposals::none(points, &self.problem, seed)?,
        };
        let mut fit = Fit::Poor;
        if proposals.has_agreement() || has_pilot && points.ncols() <= NARROW_COLUMNS {
            let best = proposals.best(&self.problem, random.seed(), self.context)?;
            let mut found = (sample.clone(), best);
            fit = found.1.assess(&self.problem, random.seed())?;
            if fit == Fit::Clear && few < all && !found.1.is_unanimous {
                found = self.flats(self.draw(all, random)?, None, random)?;
                fit = found.1.assess(&self.problem, random.seed())?;
            }
            if fit == Fit::Clear {
                return self.flat_seeds(found, fit, None, random);
            }
        }
        self.by_graph(Pilot { sample, proposals, fit }, random)
    }

    fn by_graph(&self, pilot: Pilot, random: &mut Random) -> Result<Seeds> {
        let k = self.problem.k;
        let most = self.graph_rows.max(ROWS_PER_CLUSTER.1 * k);
        let rows = self.distinct(&pilot.sample.rows, most, random)?;
        // Fewer rows would fit, but then the clusters would change with the budget.
        let what =
            format_args!("the neighbour graph of {} rows, which --sample lowers,", rows.len());
        self.context.afford(GRAPH_ROW_BYTES * rows.len(), what)?;
        let graph = Communities::search(self.x, &rows, k, random.seed(), self.context)?;

        let label = |row: &usize| graph.labels[rows.partition_point(|other| other < row)];
        let given = (Source::Given, pilot.sample.rows.iter().map(label).collect());
        let adopted = pilot.proposals.adopt(&self.problem, given, random.seed())?;
        let fit = adopted.assess(&self.problem, random.seed())?;
        if self.may_be_flat && k > MAX_SPECTRAL_K && fit == Fit::Clear {
            return self.flat_seeds((pilot.sample, adopted), fit, Some(&graph), random);
        }
        let (dim, has_strays) = (adopted.dim, pilot.sample.has_strays);
        drop((pilot.sample, adopted));
        let mut places = random.subset(rows.len(), self.flat_rows());
        let mut sample = self.sample(picked(&rows, &places))?;
        let mut members = Vec::from_iter(0..rows.len());
        if has_strays {
            let within = self.members(&sample)?;
            members = strays::members(graph.viewed.points.view(), &graph.graph);
            (places, sample) = (picked(&places, &within), sample.keeping(&within));
        }
        let labels = picked(&graph.labels, &places);
        // Training by least error would halve a large cluster that overlaps a small one.
        let may_stand = |fit: Fit| fit == Fit::Clear || fit == Fit::Noisy && !graph.is_uneven;
        if self.may_be_flat && (may_stand(pilot.fit) || may_stand(fit)) || !self.request.may_curve {
            let found = self.flats(sample, Some(labels.clone()), random)?;
            let fit = found.1.assess(&self.problem, random.seed())?;
            let cut = |labels: &[usize]| cut_among(&graph, &places, labels);
            let stands = cut(&found.1.labels) <= CONTRADICTION.0 * cut(&labels) + CONTRADICTION.1;
            if fit == Fit::Clear || may_stand(fit) && stands || !self.request.may_curve {
                return self.flat_seeds(found, fit, Some(&graph), random);
            }
            sample = found.0;
        }
        let support = Some(Support {
            stability: graph.stability,
            has_structure: graph.has_structure,
            is_clear: false,
            runners_up: Vec::new(),
            sample: self.settled_sample(most),
        });
        let Communities { mut viewed, graph, labels: all_labels, .. } = graph;
        if has_strays {
            viewed.points = viewed.points.rows_at(&members);
        }
        let graph = RowGraph { rows, links: graph.links().clone() };
        let clusters = Clusters::Curved(Box::new(viewed), picked(&all_labels, &members), graph);
        let name = candidates::name(Source::Given);
        Ok(Seeds { k, name, rows: sample.points, labels, dim, clusters, support, has_strays })
    }

    fn flat_seeds(
        &self,
        (Sample { points: rows, has_strays, .. }, flats): Found,
        fit: Fit,
        graph: Option<&Communities>,
        random: &mut Random,
    ) -> Result<Seeds> {
        let (k, mut support) = (self.problem.k, None);
        if self.problem.is_wide() {
            let own = flats.stability(&self.problem, random.seed())?;
            let stability = own.or(graph.map(|graph| graph.stability)).unwrap_or(0.0);
            support = Some(Support {
                stability,
                has_structure: graph.is_none_or(|graph| graph.has_structure),
                is_clear: fit == Fit::Clear,
                runners_up: Vec::new(),
                sample: self.settled_sample(self.flat_rows()),
            });
        }
        let Flats { name, labels, dim, .. } = flats;
        Ok(Seeds { k, name, rows, labels, dim, clusters: Clusters::Flat, support, has_strays })
    }
}

/// The share of the links among the graph's nodes at these `places` that their `labels` cut.
fn cut_among(communities: &Communities, places: &[usize], labels: &[usize]) -> f64 {
    let mut known = vec![None; communities.labels.len()];
    places.iter().zip(labels).for_each(|(&place, &label)| known[place] = Some(label));
    let among =
        |a: usize, b: usize, weight| if known[a].and(known[b]).is_some() { weight } else { 0.0 };
    let labels: Vec<usize> = known.iter().map(|label| label.unwrap_or(0)).collect();
    communities.graph.reweighted(among).cut_share(&labels)
}

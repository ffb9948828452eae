//! The partition that one flat for each cluster fits best, and the dimension if none is given.
//!
//! Candidates are compared by `ln(error) + 0.05 · ln(cut + 0.003)`. The error is that of flats
//! refined from the candidate; the cut is the least share of any graph's links that it severs. The
//! error alone prefers to split a large curved cluster and merge two small ones.

use ndarray::{Array2, ArrayView2};
use tensor::order;
use training::{Context, Random, Result, parallel};

use super::candidates::{self, CUT_FLOOR, Candidate, Source};
use super::coordinates::Coordinates;
use super::dimension::{self, Fit};
use super::flat::{Flat, Shape};
use super::problem::Problem;
use crate::model::support;

/// The weight of the cut beside the error, which suited faces, digits and generated subspaces.
const CUT_WEIGHT: f64 = 0.05;
/// A clear shape graph wins unless another partition has half its error.
const SHAPE_CREDIT: f64 = 0.7;
/// Without a given dimension, candidates this far behind in held-out deviance are dropped.
const DEVIANCE_MARGIN: f64 = 0.15;
/// The rows of a resample: at most so many, or so many for each cluster. They keep its cost below a
/// tenth of the search's.
const RESAMPLE_ROWS: (usize, usize) = (1500, 60);

/// A partition of a sample into flats.
pub struct Flats {
    pub name: String,
    pub labels: Vec<usize>,
    pub dim: usize,
    /// Whether the graphs agreed, so that more rows would tell nothing new.
    pub is_unanimous: bool,
    source: Source,
    coordinates: Coordinates,
}

/// A sample in few columns, and the candidate partitions of it.
pub struct Proposals {
    coordinates: Coordinates,
    candidates: Vec<Candidate>,
    columns: usize,
}

impl Proposals {
    /// Partitions of `rows`. A `given` one is among them.
    pub fn of(
        rows: ArrayView2<f32>,
        problem: &Problem,
        given: Option<Vec<usize>>,
        seed: u64,
        context: &Context,
    ) -> Result<Self> {
        training::stage!("proposals", rows = rows.nrows());
        let mut random = Random::new(seed);
        context.report("seeding", 0, 4, None)?;
        let coordinates = Coordinates::new(rows, problem, random.seed())?;
        context.report("seeding", 1, 4, None)?;
        let candidates = candidates::propose(&coordinates, problem, given, random.seed())?;
        context.report("seeding", 2, 4, None)?;
        Ok(Self { coordinates, candidates, columns: rows.ncols() })
    }

    /// `rows` with no partition yet, to [`adopt`](Self::adopt) one.
    pub fn none(rows: ArrayView2<f32>, problem: &Problem, seed: u64) -> Result<Self> {
        let coordinates = Coordinates::new(rows, problem, seed)?;
        Ok(Self { coordinates, candidates: Vec::new(), columns: rows.ncols() })
    }

    /// Whether any two graphs gave the same partition.
    pub fn has_agreement(&self) -> bool {
        self.candidates.iter().any(|candidate| candidate.votes > 1)
    }

    /// The best of the partitions, which are used up.
    pub fn best(&mut self, problem: &Problem, seed: u64, context: &Context) -> Result<Flats> {
        training::stage!("flats");
        let points = self.coordinates.for_flats(problem);
        let mut candidates = std::mem::take(&mut self.candidates);
        let dim = match problem.dim {
            Some(dim) => dim,
            None => shortlist(points.view(), &mut candidates, problem, seed)?.min(self.columns - 1),
        };
        context.report("seeding", 3, 4, None)?;
        let has_rivals = candidates.len() > 1;
        let scored = parallel::try_map(candidates, |mut candidate| {
            let (is_unanimous, mut error) = (candidate.is_unanimous(problem.k), 0.0);
            if has_rivals {
                (error, candidate.labels) =
                    refined(&points, &candidate.labels, problem, dim, seed)?;
            }
            let credit = if candidate.is_by_shape { SHAPE_CREDIT } else { 0.0 };
            let score = (error + 1e-9).ln() + cut_penalty(candidate.least_cut) - credit;
            Ok((score, is_unanimous, candidate))
        });
        let best = scored?.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
        let (_, is_unanimous, Candidate { name, labels, source, .. }) =
            best.expect("k-means or a random partition is always proposed");
        context.report("seeding", 4, 4, None)?;
        Ok(Flats { name, labels, dim, is_unanimous, source, coordinates: self.coordinates.clone() })
    }

    /// A partition that was found elsewhere, at the dimension that suits it.
    pub fn adopt(
        self,
        problem: &Problem,
        (source, labels): (Source, Vec<usize>),
        seed: u64,
    ) -> Result<Flats> {
        let Self { coordinates, columns, .. } = self;
        let points = coordinates.for_flats(problem);
        let chosen = || dimension::choose(points.view(), &labels, problem, seed);
        let dim = problem.dim.map_or_else(chosen, Ok)?.min(columns - 1);
        Ok(Flats {
            name: candidates::name(source),
            labels,
            dim,
            is_unanimous: false,
            source,
            coordinates,
        })
    }
}

impl Flats {
    /// How well flats describe the partition.
    pub fn assess(&self, problem: &Problem, seed: u64) -> Result<Fit> {
        let points = self.coordinates.for_flats(problem);
        dimension::assess(points.view(), &self.labels, problem, self.dim, seed)
    }

    /// How well the winning source finds the partition again on resamples; none if it was given.
    pub fn stability(&self, problem: &Problem, seed: u64) -> Result<Option<f64>> {
        if self.source == Source::Given {
            return Ok(None);
        }
        let most = RESAMPLE_ROWS.0.max(RESAMPLE_ROWS.1 * problem.k);
        let again = |rows: &[usize], seed: u64| -> Result<Vec<usize>> {
            let coordinates = self.coordinates.select(rows);
            match candidates::partition(self.source, &coordinates, problem, seed)? {
                // Round clusters of unequal size are lost, not refined, by the least error.
                Some((_, labels)) if self.dim == 0 || self.source == Source::Spans => Ok(labels),
                Some((_, labels)) => {
                    let points = coordinates.for_flats(problem);
                    Ok(refined(&points, &labels, problem, self.dim, seed)?.1)
                }
                None => Ok(vec![0; rows.len()]),
            }
        };
        let again = |rows: &[usize], seed| Ok(vec![again(rows, seed)?]);
        Ok(support::stabilities(&[&self.labels], (problem.k, most), seed, &again)?.pop())
    }
}

fn refined(
    points: &Array2<f32>,
    labels: &[usize],
    problem: &Problem,
    dim: usize,

    seed: u64,
) -> Result<(f64, Vec<usize>)> {
    // The sample may span fewer dimensions than the data has columns.
    let shape =
        Shape { k: problem.k, dim: dim.min(points.ncols() - 1), is_affine: problem.is_affine };
    let flats = Flat::of_parts(points.view(), labels, shape, seed, problem.backend())?;
    (problem.refine)(points, flats, shape, seed, &problem.context)
}

fn cut_penalty(cut: f64) -> f64 {
    CUT_WEIGHT * (cut + CUT_FLOOR).ln()
}

/// Returns the dimension that suits the most likely candidate, and drops the unlikely ones.
fn shortlist(
    points: ArrayView2<f32>,
    candidates: &mut Vec<Candidate>,
    problem: &Problem,
    seed: u64,
) -> Result<usize> {
    let deviance = |candidate: &Candidate| {
        Ok(dimension::deviance(points, &candidate.labels, problem, seed)?
            + cut_penalty(candidate.typical_cut))
    };
    let deviances = parallel::try_map(candidates.iter(), deviance)?;
    let best = order::least(deviances.iter().copied());
    let dim = dimension::choose(points, &candidates[best].labels, problem, seed)?;
    // Among round clusters the least error is no guide: it halves a large one to merge two small.
    let margin = if dim == 0 { 0.0 } else { DEVIANCE_MARGIN };
    let mut is_kept = (0..deviances.len())
        .map(|index| index == best || deviances[index] < deviances[best] + margin);
    candidates.retain(|_| is_kept.next().unwrap_or(false));
    Ok(dim)
}

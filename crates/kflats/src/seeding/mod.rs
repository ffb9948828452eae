//! The label-free choice of a starting partition, and of the dimension if none is given.
//!
//! Candidates are compared by `ln(error) + 0.05 · ln(cut + 0.003)`. The error is that of flats
//! refined from the candidate; the cut is the least share of any graph's links that it severs. The
//! error alone prefers to split a large curved cluster and merge two small ones.

mod candidates;
mod dimension;
mod merge;
mod shape;
mod views;

use ndarray::{Array1, ArrayView2};
use rayon::prelude::*;
use training::{Context, Frame, Random, Result};

use self::candidates::Candidate;
use self::views::Views;
use crate::Start;
use crate::flat::{Flat, Shape};
use crate::refine::{Limits, refine};

const CUT_WEIGHT: f64 = 0.05;
const CUT_FLOOR: f64 = 0.003;
/// A clear shape graph wins unless another partition has half its error.
const SHAPE_CREDIT: f64 = 0.7;
const REFINEMENT: Limits = Limits { epochs: 6, tolerance: 1e-3 };
/// Without a given dimension, candidates this far behind in held-out misfit are dropped.
const MISFIT_MARGIN: f64 = 0.15;

pub struct Request {
    pub k: usize,
    pub dim: Option<usize>,
    pub is_affine: bool,
    pub start: Start,
    /// Where the data's own origin lies among the rows.
    pub origin: Array1<f64>,
}

pub struct Seeds {
    pub name: String,
    pub labels: Vec<usize>,
    pub dim: usize,
    /// Whether the graphs left no doubt, so that more rows would tell nothing new.
    pub is_clear: bool,
}

/// A partition of `rows`, which are a sample of the data.
pub fn partition(
    rows: ArrayView2<f32>,
    request: &Request,
    seed: u64,
    context: &Context,
) -> Result<Seeds> {
    if let (1, Some(dim)) = (request.k, request.dim) {
        return Ok(Seeds {
            name: "one cluster".into(),
            labels: vec![0; rows.nrows()],
            dim,
            is_clear: true,
        });
    }
    let (quiet, mut random) = (context.silent(), Random::new(seed));
    let report = |done| context.report("seeding", done, 4, None);
    report(0)?;
    let views = Views::new(rows, request, random.seed(), &quiet)?;
    report(1)?;
    let mut candidates = candidates::propose(&views, request, random.seed(), &quiet)?;
    report(2)?;
    let points = views.for_flats(request);
    let dim = match request.dim {
        Some(dim) => dim,
        None => shortlist(points.view(), &mut candidates, request, random.seed(), &quiet)?
            .min(rows.ncols() - 1),
    };
    report(3)?;
    if let [only] = &mut candidates[..] {
        report(4)?;
        return Ok(Seeds {
            name: std::mem::take(&mut only.name),
            labels: std::mem::take(&mut only.labels),
            dim,
            is_clear: only.is_clear(request.k),
        });
    }
    // The sample may span fewer dimensions than the data has columns.
    let shape =
        Shape { k: request.k, dim: dim.min(points.ncols() - 1), is_affine: request.is_affine };
    let (frame, seed) = (Frame::identity(points.ncols()), random.seed());
    let refined = candidates.into_par_iter().map(|candidate| {
        let mut flats = Flat::of_parts(
            points.view(),
            &candidate.labels,
            shape,
            seed,
            context.chosen_backend(),
        )?;
        let (history, membership) =
            refine(&points, &frame, &mut flats, shape, REFINEMENT, seed, &quiet)?;
        let labels = membership.assignments.iter().map(|best| best.label as usize).collect();
        let score = (history.final_error() + 1e-9).ln() + cut_penalty(candidate.least_cut)
            - if candidate.is_by_shape { SHAPE_CREDIT } else { 0.0 };
        Ok((
            score,
            Seeds { is_clear: candidate.is_clear(request.k), name: candidate.name, labels, dim },
        ))
    });
    let best = refined.collect::<Result<Vec<_>>>()?.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
    report(4)?;
    Ok(best.expect("k-means or a random partition is always proposed").1)
}

fn cut_penalty(cut: f64) -> f64 {
    CUT_WEIGHT * (cut + CUT_FLOOR).ln()
}

/// Returns the dimension that suits the most likely candidate, and drops the unlikely ones.
fn shortlist(
    points: ArrayView2<f32>,
    candidates: &mut Vec<Candidate>,
    request: &Request,
    seed: u64,
    context: &Context,
) -> Result<usize> {
    let misfit = |candidate: &Candidate| {
        Ok(dimension::misfit(points, &candidate.labels, request, seed, context)?
            + cut_penalty(candidate.typical_cut))
    };
    let misfits: Vec<f64> = candidates.par_iter().map(misfit).collect::<Result<_>>()?;
    let best = (0..misfits.len()).min_by(|&a, &b| misfits[a].total_cmp(&misfits[b])).unwrap_or(0);
    let dim = dimension::choose(points, &candidates[best].labels, request, seed, context)?;
    // Among round clusters the least error is no guide: it halves a large one to merge two small.
    let margin = if dim == 0 { 0.0 } else { MISFIT_MARGIN };
    let mut is_kept =
        (0..misfits.len()).map(|index| index == best || misfits[index] < misfits[best] + margin);
    candidates.retain(|_| is_kept.next().unwrap_or(false));
    Ok(dim)
}

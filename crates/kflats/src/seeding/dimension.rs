//! What held-out rows say of a partition at every dimension at once.
//!
//! Flats are fitted on two thirds of each part and meet the other third, in turn. Misfit is twice
//! the negative log-likelihood per value under probabilistic PCA with one noise level, which, unlike
//! the error, does not always fall with the dimension.

use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;
use tensor::Backend;
use training::{Context, Random, Result, group_by_label};

use super::Request;
use crate::flat::{Flat, Shape};

const FOLDS: usize = 3;
/// Above this dimension a flat fits much of any curved cluster, and its error stops telling good
/// partitions from bad. Only a clear gap in the spectrum justifies more.
const COMPARED_DIM: usize = 12;
/// At a clear gap, this many dimensions gain [`GAP_RATIO`] times what the next as many do.
const GAP_STEPS: usize = 3;
const GAP_RATIO: f64 = 5.0;
const MAX_DIM: usize = 72;
/// Dimensions may put this share more of the rows into another part than the best one does.
const STRAY_MARGIN: f64 = 0.005;
/// A dimension must lower the misfit by this much to be worth having.
const LEAST_GAIN: f64 = 0.002;

/// The least misfit of a partition over small dimensions, with the cost of naming each row's part.
pub fn misfit(
    points: ArrayView2<f32>,
    labels: &[usize],
    request: &Request,
    seed: u64,
    context: &Context,
) -> Result<f64> {
    let folds = Fold::all(points, labels, request, COMPARED_DIM, seed, context.chosen_backend())?;
    let shares = group_by_label(labels.iter().copied(), request.k)
        .into_iter()
        .map(|part| part.len() as f64 / labels.len() as f64);
    let entropy: f64 = shares.filter(|&share| share > 0.0).map(|share| -share * share.ln()).sum();
    let least = misfits(points, labels, &folds).into_iter().fold(f64::INFINITY, f64::min);
    Ok(least + 2.0 * entropy / points.ncols() as f64)
}

/// The most likely dimension among those whose flats give held-out rows back to their own parts.
pub fn choose(
    points: ArrayView2<f32>,
    labels: &[usize],
    request: &Request,
    seed: u64,
    context: &Context,
) -> Result<usize> {
    let folds = Fold::all(points, labels, request, MAX_DIM, seed, context.chosen_backend())?;
    let misfits = misfits(points, labels, &folds);
    let counts: Vec<Vec<usize>> =
        folds.par_iter().map(|fold| fold.strays(points, labels)).collect();
    let strays = |dim: usize| {
        counts.iter().map(|counts| counts[dim]).sum::<usize>() as f64 / labels.len() as f64
    };
    let least_dim = usize::from(!request.is_affine);
    let cost = |&dim: &usize| misfits[dim] + LEAST_GAIN * dim as f64;
    let likeliest = (0..misfits.len()).min_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap_or(0);
    // A part's rows run out at a dimension of two thirds their number, which looks like a gap too.
    let has_gap = 2 * likeliest * request.k <= labels.len() && is_gap(&misfits, likeliest);
    let dims = least_dim
        ..misfits.len().min(1 + if has_gap { likeliest.max(COMPARED_DIM) } else { COMPARED_DIM });
    let fewest = dims.clone().map(strays).fold(f64::INFINITY, f64::min);
    let faithful = dims.filter(|&dim| strays(dim) <= fewest + STRAY_MARGIN);
    Ok(faithful.min_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap_or(least_dim))
}

fn is_gap(misfits: &[f64], dim: usize) -> bool {
    let before = misfits[dim.saturating_sub(GAP_STEPS)] - misfits[dim];
    let after = misfits[dim] - misfits[(dim + GAP_STEPS).min(misfits.len() - 1)];
    dim + 1 < misfits.len() && before > GAP_RATIO * after.max(LEAST_GAIN * GAP_STEPS as f64)
}

struct Fold {
    held_out: Vec<usize>,
    flats: Vec<Flat>,
    max_dim: usize,
    backend: Backend,
}

impl Fold {
    fn all(
        points: ArrayView2<f32>,
        labels: &[usize],
        request: &Request,
        max_dim: usize,
        seed: u64,
        backend: Backend,
    ) -> Result<Vec<Self>> {
        let max_dim = max_dim.min(points.ncols() - 1);
        let shape = Shape { k: request.k, dim: max_dim, is_affine: request.is_affine };
        let mut order: Vec<usize> = (0..labels.len()).collect();
        Random::new(seed).shuffle(&mut order);
        order.sort_by_key(|&row| labels[row]);
        let fold = |fold: usize| {
            let rows = |is_held: bool| {
                order
                    .iter()
                    .enumerate()
                    .filter(move |(place, _)| (place % FOLDS == fold) == is_held)
                    .map(|(_, &row)| row)
            };
            let (held_out, kept): (Vec<usize>, Vec<usize>) =
                (rows(true).collect(), rows(false).collect());
            let kept_labels: Vec<usize> = kept.iter().map(|&row| labels[row]).collect();
            let flats = Flat::of_parts(
                points.select(Axis(0), &kept).view(),
                &kept_labels,
                shape,
                seed,
                backend,
            )?;
            Ok(Self { held_out, flats, max_dim, backend })
        };
        (0..FOLDS).into_par_iter().map(fold).collect()
    }

    /// Each row's squared distance from the first 0, 1, … `max_dim` dimensions of a flat.
    fn residuals(&self, rows: Array2<f32>, flat: &Flat) -> Array2<f64> {
        let offsets = rows - &flat.anchor;
        let coordinates = self.backend.product(offsets.view(), flat.basis.t());
        let mut residuals = Array2::zeros((offsets.nrows(), self.max_dim + 1));
        for ((mut residuals, offset), along) in
            residuals.rows_mut().into_iter().zip(offsets.rows()).zip(coordinates.rows())
        {
            let mut left = f64::from(offset.dot(&offset));
            // What lies below this is the rounding of f32, and no reason to add dimensions.
            let floor = 1e-5 * left + 1e-12;
            for (dim, residual) in residuals.iter_mut().enumerate() {
                *residual = left.max(floor);
                left -= along.get(dim).map_or(0.0, |&v| f64::from(v).powi(2));
            }
        }
        residuals
    }

    /// For each dimension, the held-out rows that lie nearer to another part's flat than to their own.
    fn strays(&self, points: ArrayView2<f32>, labels: &[usize]) -> Vec<usize> {
        let rows = points.select(Axis(0), &self.held_out);
        let mut own = Array2::zeros((rows.nrows(), self.max_dim + 1));
        let mut others = Array2::from_elem(own.dim(), f64::INFINITY);
        for (part, flat) in self.flats.iter().enumerate() {
            for (place, residuals) in
                self.residuals(rows.clone(), flat).rows().into_iter().enumerate()
            {
                if labels[self.held_out[place]] == part {
                    own.row_mut(place).assign(&residuals);
                } else {
                    others
                        .row_mut(place)
                        .zip_mut_with(&residuals, |least, &residual| *least = least.min(residual));
                }
            }
        }
        let count = |dim: usize| {
            own.column(dim)
                .iter()
                .zip(others.column(dim))
                .filter(|(own, other)| other <= own)
                .count()
        };
        (0..=self.max_dim).map(count).collect()
    }
}

/// The misfit at each dimension.
fn misfits(points: ArrayView2<f32>, labels: &[usize], folds: &[Fold]) -> Vec<f64> {
    // For each fold's parts: the flat, its held-out rows, and their summed residuals by dimension.
    let mut parts = Vec::new();
    for fold in folds {
        for (flat, places) in fold
            .flats
            .iter()
            .zip(group_by_label(fold.held_out.iter().map(|&row| labels[row]), fold.flats.len()))
        {
            let rows: Vec<usize> = places.iter().map(|&place| fold.held_out[place]).collect();
            parts.push((
                flat,
                rows.len() as f64,
                fold.residuals(points.select(Axis(0), &rows), flat).sum_axis(Axis(0)),
            ));
        }
    }
    let (rows, columns) = (points.nrows() as f64, points.ncols() as f64);
    let at = |dim: usize| {
        let free = columns - dim as f64;
        let noise =
            parts.iter().map(|(_, _, residuals)| residuals[dim]).sum::<f64>() / (rows * free);
        let mut total = rows * free * (1.0 + noise.ln());
        for (flat, size, residuals) in &parts {
            for direction in 0..dim {
                // A flat of lower rank has no coordinate here, and none of its residual to explain.
                let variance =
                    flat.variances.get(direction).map_or(noise, |variance| variance.max(noise));
                total += size * variance.ln()
                    + (residuals[direction] - residuals[direction + 1]) / variance;
            }
        }
        total / (rows * columns)
    };
    (0..=folds[0].max_dim).map(at).collect()
}

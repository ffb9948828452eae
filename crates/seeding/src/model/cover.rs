//! Several flats for each cluster, fitted without moving a row, so that a curved cluster keeps its shape.
//!
//! k-means cuts each cluster into pieces. Their number and dimension are those that best give rows,
//! held-out ones above all, back to their own cluster.

use ndarray::{Array1, Array2, ArrayView2};
use tensor::{Matrix, order};
use training::{
    Context, LEAST_SUMMARY_ROWS, Random, Result, group_by_label, parallel, picked, substream,
};

use super::extents::Extents;
use crate::cuts::kmeans;
use crate::flats::flat::Flat;
use crate::flats::margins::Margins;
use crate::sample::thinned;

/// The numbers of pieces that are tried, each with the most clusters that it is tried for. They keep a
/// model below some thousands of flats.
const COUNTS: [(usize, usize); 4] = [(1, usize::MAX), (4, 1024), (16, 256), (48, 4)];
/// The most dimensions of a piece; more gave back no more rows of any real set.
const MAX_DIM: usize = 12;
/// A piece has so many rows on average, or more, so some piece is always large enough to store.
const PIECE_ROWS: usize = 8;
/// The rows of a cluster that the trials use, and that the last fit does.
const TRIAL_ROWS: usize = 800;
const FITTED_ROWS: usize = 4000;
/// One row in so many is held out, up to the second number in all.
const HELD_OUT: (usize, usize) = (5, 1500);
/// The weight of the rows that a trial was fitted on, beside the held-out ones.
const KNOWN_WEIGHT: f64 = 0.5;
/// The weight of the mean error ratio, which decides between trials that misassign equally few.
const MARGIN_WEIGHT: f64 = 0.02;
/// The exponents that are tried are the powers of this step, up to 64.
pub(super) const EXPONENT_STEPS: (f64, i32) = (std::f64::consts::SQRT_2, 12);

/// Flats that cover the clusters.
pub struct Cover {
    /// The flats, in the order of their clusters.
    pub flats: Vec<Flat>,
    /// The cluster of each.
    pub owners: Vec<usize>,
    /// The most flats that a cluster was allowed.
    pub count: usize,
    /// The most dimensions of any.
    pub dim: usize,
    /// The `β` for which odds of `error^−β` best foretold the held-out rows' clusters.
    pub exponent: f64,
    /// How far held-out rows lie from their cluster's flats, which fit their own rows too well to say.
    pub extents: Extents,
}

impl Cover {
    /// Covers the `k` clusters of `points` with up to `count` flats each, of up to `dim` dimensions.
    pub fn fit(
        points: ArrayView2<f32>,
        labels: &[usize],
        k: usize,
        (count, dim): (Option<usize>, Option<usize>),
        seed: u64,
        context: &Context,
    ) -> Result<Self> {
        training::stage!("pieces");
        let clusters = group_by_label(labels.iter().copied(), k);
        let (mut kept, mut held_out) = (Vec::new(), Vec::new());
        for rows in &clusters {
            let mut rows = rows.clone();
            Random::new(seed).shuffle(&mut rows);
            rows.truncate(TRIAL_ROWS);
            held_out.extend(rows.drain(..rows.len() / HELD_OUT.0));
            kept.push(rows);
        }
        let tested = [held_out, kept.concat()].map(|rows| thinned(&rows, HELD_OUT.1, seed));
        // A flat that nearly fills the space passes through other clusters by chance.
        let max_dim = dim.unwrap_or(MAX_DIM.min(points.ncols() / 2)).min(points.ncols() - 1);
        let trial = |count: usize| {
            let (flats, owners) = pieces(points, &kept, (count, 1), max_dim, seed, context)?;
            let [held_out, known] = tested.each_ref().map(|rows| {
                let (flats, tested) =
                    (flats.iter().zip(owners.iter().copied()), points.rows_at(rows));
                let backend = context.chosen_backend();
                Margins::of(tested.view(), &picked(labels, rows), flats, max_dim, backend)
            });
            let loss = |dim: usize| {
                let margin = held_out.ratios(dim).map(|ratio| ratio.min(1.0)).sum::<f64>();
                held_out.misassigned(dim)
                    + KNOWN_WEIGHT * known.misassigned(dim)
                    + MARGIN_WEIGHT * margin / tested[0].len().max(1) as f64
            };
            let dim = (0..=max_dim).min_by(|&a, &b| loss(a).total_cmp(&loss(b))).unwrap_or(0);
            let extents =
                Extents::shared(held_out.own.column(dim).iter().map(|&e| e as f32).collect(), k);
            Ok((loss(dim), count, dim, exponent(held_out.ratios(dim).collect()), extents))
        };
        let counts: Vec<usize> = match count {
            Some(count) => vec![count],
            None => COUNTS.iter().filter(|(_, most)| k <= *most).map(|(count, _)| *count).collect(),
        };
        let trials = parallel::try_map(counts, trial)?;
        let best = trials.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
        let (_, count, dim, exponent, extents) = best.expect("one piece is always tried");
        let rows: Vec<Vec<usize>> =
            clusters.iter().map(|rows| thinned(rows, FITTED_ROWS, seed)).collect();
        let (flats, owners) =
            pieces(points, &rows, (count, LEAST_SUMMARY_ROWS), dim, seed, context)?;
        Ok(Self { flats, owners, count, dim, exponent, extents })
    }
}

/// Up to `count` flats for each of the `clusters`, and at least one, with their clusters. Unless it is its
/// cluster's only one, each is fitted on `least_rows` or more.
fn pieces(
    points: ArrayView2<f32>,
    clusters: &[Vec<usize>],
    (count, least_rows): (usize, usize),
    dim: usize,
    seed: u64,
    context: &Context,
) -> Result<(Vec<Flat>, Vec<usize>)> {
    let cover = |(cluster, rows): (usize, &Vec<usize>)| {
        let (rows, seed): (Array2<f32>, _) =
            (points.rows_at(rows), substream(seed, cluster as u64));
        let count = count.min(rows.nrows() / PIECE_ROWS);
        let parts = match count {
            0 | 1 => vec![(0..rows.nrows()).collect()],
            _ => without_small(
                &rows,
                group_by_label(kmeans::rough(&rows, count, seed, context)?, count),
                least_rows,
            ),
        };
        let fit = |part: &Vec<usize>| {
            Flat::fit(rows.rows_at(part), dim, true, seed, context.chosen_backend())
        };
        parts.iter().map(|part| Ok((fit(part)?, cluster))).collect()
    };
    let covers: Vec<Vec<_>> = parallel::try_map(clusters.iter().enumerate(), cover)?;
    Ok(covers.into_iter().flatten().unzip())
}

/// The `parts` of `rows` that have `least_rows`. Each row of the others joins the one with the nearest mean.
fn without_small(
    rows: &Array2<f32>,
    mut parts: Vec<Vec<usize>>,
    least_rows: usize,
) -> Vec<Vec<usize>> {
    let loose = parts.extract_if(.., |part| part.len() < least_rows).collect::<Vec<_>>().concat();
    if loose.is_empty() {
        return parts;
    }
    let means: Vec<_> = parts.iter().map(|part| rows.rows_at(part).column_means()).collect();
    for row in loose {
        let distance = |mean: &Array1<f32>| {
            mean.iter().zip(rows.row(row)).map(|(a, b)| f64::from(a - b).powi(2)).sum()
        };
        parts[order::least(means.iter().map(distance))].push(row);
    }
    parts
}

/// The exponent of least log-loss, for rows with these `ratios` of their own error to the next cluster's.
fn exponent(ratios: Vec<f64>) -> f64 {
    // One row that is misassigned by a little keeps the exponent finite where all others are right.
    let ratios = || ratios.iter().map(|ratio| ratio.min(100.0)).chain([1.1]);
    let loss = |exponent: &f64| ratios().map(|ratio| ratio.powf(*exponent).ln_1p()).sum::<f64>();
    let tried = (0..=EXPONENT_STEPS.1).map(|step| EXPONENT_STEPS.0.powi(step));
    tried.min_by(|a, b| loss(a).total_cmp(&loss(b))).unwrap_or(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_piece_is_fitted_on_a_lone_row() {
        let mut points = Random::new(0).normal_matrix(120, 3);
        points.row_mut(7).fill(50.0);
        let labels: Vec<usize> = (0..120).map(|row| row % 2).collect();
        let cover =
            Cover::fit(points.view(), &labels, 2, (Some(4), Some(1)), 0, &Context::new()).unwrap();
        assert!(cover.flats.len() > 2);
        // The far row is at most a fifth of its piece.
        assert!(cover.flats.iter().all(|flat| flat.anchor.iter().all(|&value| value < 13.0)));
    }
}

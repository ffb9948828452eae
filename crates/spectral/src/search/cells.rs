//! An inverted file: rows are dealt into cells by k-means, and a query meets only its nearest cells.

use std::ops::Range;

use ndarray::{Array2, ArrayView2};
use tensor::vector::{add_scaled, dot, normalize};
use tensor::{Contiguous, Matrix, vectorize};
use training::{Context, Random, Result, group_by_label, parallel};

use super::lists::{JOB_ROWS, Match, Metric, Query, Targets, point, queries};
use super::offer_all;

/// The rows of an average cell: so many, so many for each link, or the root of all rows.
const CELL_ROWS: (usize, usize) = (200, 4);
/// The cells that a query meets. They hold about 98% of its fifteen nearest among 50 principal
/// components of images.
const PROBES: usize = 10;
/// The centres take so many steps of k-means, on so many rows for each.
const FITTING: (usize, usize) = (3, 32);
/// A cell this many times the average holds copies. It is cut into parts, of which a query meets one.
const OVERFULL: usize = 8;

/// Fills the lists of `count` `links` of these `rows` of the contiguous `points`.
pub fn search(
    (points, metric): (ArrayView2<f32>, Metric),
    rows: Range<usize>,
    (links, count): (&mut [Match], usize),
    seed: u64,
    context: &Context,
) -> Result<()> {
    let (all, backend) = (points.nrows(), context.chosen_backend());
    let size = CELL_ROWS.0.max(CELL_ROWS.1 * count).max(all.isqrt());
    let centres = centres(points, metric, all.div_ceil(size), seed, context)?;
    let probes = PROBES.min(centres.nrows());
    let nearest = nearest(points, 0..all, (&centres, metric), probes, context)?;
    let cell_of = |row: usize, probe: usize| nearest[row * probes + probe].row();

    let mut members = vec![Vec::new(); centres.nrows()];
    (0..all).for_each(|row| members[cell_of(row, 0)].push(row));
    let (mut parts, mut parts_of) = (Vec::new(), Vec::new());
    for members in &members {
        let (first, count) = (parts.len(), members.len().div_ceil(OVERFULL * size).max(1));
        parts.resize(first + count, Vec::new());
        members.iter().for_each(|&row| parts[first + row % count].push(row));
        parts_of.push((first, count));
    }
    let targets = parallel::map(parts, |rows| Targets::rows(points, rows, metric, backend));

    // In a round each query meets one cell, so no two jobs share a list.
    for probe in 0..probes {
        let mut visitors: Vec<Vec<Query>> = Vec::from_iter(targets.iter().map(|_| Vec::new()));
        for (row, links) in rows.clone().zip(links.chunks_mut(count)) {
            let (first, count) = parts_of[cell_of(row, probe)];
            visitors[if count == 1 { first } else { first + row % count }].push((row, links));
        }
        let jobs = targets.iter().zip(&mut visitors).flat_map(|(targets, visitors)| {
            visitors.chunks_mut(2 * JOB_ROWS).map(move |queries| (targets, queries))
        });
        parallel::try_for_each(jobs, |(targets, queries)| {
            targets.offer(points, queries);
            context.check_cancelled()
        })?;
    }
    // A far row's cells may all be nearly empty.
    let mut short = queries(rows, links, count);
    short.retain(|query| query.1[count - 1] == Match::NONE);
    if !short.is_empty() {
        short.iter_mut().for_each(|query| query.1.fill(Match::NONE));
        let targets = Targets::rows(points, (0..all).collect(), metric, backend);
        offer_all(&targets, points, &mut short, context)?;
    }
    Ok(())
}

/// The `count` nearest `centres` of each of these `rows`.
fn nearest(
    points: ArrayView2<f32>,
    rows: impl ExactSizeIterator<Item = usize>,
    (centres, metric): (&Array2<f32>, Metric),
    count: usize,
    context: &Context,
) -> Result<Vec<Match>> {
    let targets = Targets::centres(centres.view(), metric, context.chosen_backend());
    let mut links = vec![Match::NONE; rows.len() * count];
    offer_all(&targets, points, &mut queries(rows, &mut links, count), context)?;
    Ok(links)
}

/// Means of rows; or, where signs do not count, of rows turned to one side, at unit length.
fn centres(
    points: ArrayView2<f32>,
    metric: Metric,
    count: usize,
    seed: u64,
    context: &Context,
) -> Result<Array2<f32>> {
    let (mut random, columns) = (Random::new(seed), points.ncols());
    let mut centres = points.rows_at(&random.subset(points.nrows(), count));
    for _ in 0..FITTING.0 {
        let rows = random.subset(points.nrows(), FITTING.1 * count);
        let won = nearest(points, rows.iter().copied(), (&centres, metric), 1, context)?;
        let groups = group_by_label(won.iter().map(|link| link.row()), count);
        parallel::for_each(centres.contiguous_mut().chunks_mut(columns).zip(groups), |own| {
            let (centre, places) = own;
            let (before, share) = (centre.to_vec(), 1.0 / places.len().max(1) as f32);
            if !places.is_empty() {
                centre.fill(0.0);
            }
            vectorize!(|| {
                for &place in &places {
                    let row = point(&points, rows[place]);
                    let is_turned = metric == Metric::SignFree && dot(row, &before) < 0.0;
                    add_scaled(centre, if is_turned { -share } else { share }, row);
                }
            });
            if metric == Metric::SignFree {
                normalize(centre);
            }
        });
    }
    Ok(centres)
}

//! Greedy k-means++: each new centre is the best of a few rows, drawn with probability
//! proportional to their squared distance from the centres so far.

use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;
use tensor::{Contiguous, LANES, Lane, load_strip, vectorize};
use training::{Context, Random, Result};

/// Below this many values, a job is not worth handing to another thread.
const VALUES_PER_JOB: usize = 1 << 16;

/// `k` of the contiguous `rows`.
pub fn choose_centres(
    rows: ArrayView2<f32>,
    k: usize,
    random: &mut Random,
    context: &Context,
) -> Result<Array2<f32>> {
    let (count, columns) = rows.dim();
    let values = rows.contiguous();
    let mut strips = vec![Lane::ZERO; count.div_ceil(LANES) * columns];
    let origin = vec![0.0; columns];
    for (strip, values) in strips.chunks_mut(columns).zip(values.chunks(LANES * columns)) {
        load_strip(values, &origin, 1.0, strip);
    }
    // The padding of the last strip starts at distance 0, and so is never drawn.
    let start = |strip: usize| {
        Lane(std::array::from_fn(|lane| if strip * LANES + lane < count { f32::MAX } else { 0.0 }))
    };
    let mut nearest: Vec<Lane> = (0..count.div_ceil(LANES)).map(start).collect();
    let mut candidates = vec![random.below(count)];
    let mut chosen = Vec::with_capacity(k);
    let mut trials = Vec::new();
    while chosen.len() < k {
        context.check_cancelled()?;
        trials.resize(nearest.len() * candidates.len(), Lane::ZERO);
        let jobs =
            trials.par_chunks_mut(candidates.len()).zip(strips.par_chunks(columns)).zip(&nearest);
        jobs.with_min_len(VALUES_PER_JOB.div_ceil(LANES * columns)).for_each(
            |((trials, strip), &nearest)| {
                for (trial, &row) in trials.iter_mut().zip(&candidates) {
                    *trial = nearer_of(nearest, strip, &values[row * columns..][..columns]);
                }
            },
        );
        let outcome =
            |candidate: usize| trials[candidate..].iter().step_by(candidates.len()).copied();
        let potentials = (0..candidates.len())
            .map(|candidate| (candidate, outcome(candidate).map(total).sum::<f64>()));
        let best =
            potentials.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(candidate, _)| candidate);
        chosen.push(candidates[best]);
        nearest = outcome(best).collect();
        candidates = draw(&nearest, 2 + (k as f64).ln() as usize, random)
            .map(|row| row.min(count - 1))
            .collect();
    }
    Ok(rows.select(Axis(0), &chosen))
}

fn total(lane: Lane) -> f64 {
    f64::from(lane.sum())
}

fn nearer_of(nearest: Lane, strip: &[Lane], centre: &[f32]) -> Lane {
    vectorize(
        #[inline(always)]
        || {
            // Two chains hide the latency of the additions.
            let (mut even, mut odd) = (Lane::ZERO, Lane::ZERO);
            let ((pairs, rest), (centres, last)) =
                (strip.as_chunks::<2>(), centre.as_chunks::<2>());
            for (x, centre) in pairs.iter().zip(centres) {
                let (a, b) = (x[0] - Lane::splat(centre[0]), x[1] - Lane::splat(centre[1]));
                (even, odd) = (a.mul_add(a, even), b.mul_add(b, odd));
            }
            if let ([x], [centre]) = (rest, last) {
                let a = *x - Lane::splat(*centre);
                even = a.mul_add(a, even);
            }
            (even + odd).zip(nearest, f32::min)
        },
    )
}

/// `count` rows, each drawn with probability proportional to its weight.
fn draw(weights: &[Lane], count: usize, random: &mut Random) -> impl Iterator<Item = usize> {
    let mut sum = 0.0;
    let mut add = |&weight: &f32| {
        sum += f64::from(weight);
        sum
    };
    let running: Vec<f64> = weights.iter().flat_map(|lane| &lane.0).map(&mut add).collect();
    (0..count).map(move |_| {
        let target = random.uniform() * sum;
        running.partition_point(|&reached| reached <= target)
    })
}

//! Greedy k-means++: each new centre is the best of a few rows, drawn with probability
//! proportional to their squared distance from the centres so far.

use ndarray::{Array2, ArrayView2};
use tensor::{
    Backend, Contiguous, LANES, Lane, SparseRows, Tensor, lane_by_lane, load_strips, order,
    vectorize,
};
use training::{Context, Random, Result, parallel};

/// Below this many values, a job is not worth handing to another thread.
const VALUES_PER_JOB: usize = 1 << 13;

/// `k` of the contiguous `rows`.
pub fn among_dense(
    rows: ArrayView2<f32>,
    k: usize,
    random: &mut Random,
    context: &Context,
) -> Result<Vec<usize>> {
    let (count, columns) = rows.dim();
    let values = rows.contiguous();
    let strips = load_strips(values, columns);
    choose(count, k, random, context, |candidates, nearest, trials| {
        let each = VALUES_PER_JOB.div_ceil(LANES * columns);
        parallel::for_each(
            trials.chunks_mut(each * candidates.len()).enumerate(),
            |(job, trials)| {
                vectorize!(|| {
                    for (number, trials) in (job * each..).zip(trials.chunks_mut(candidates.len()))
                    {
                        let strip = &strips[number * columns..][..columns];
                        for (trial, &row) in trials.iter_mut().zip(candidates) {
                            let centre = &values[row * columns..][..columns];
                            *trial = nearer_of(nearest[number], strip, centre);
                        }
                    }
                })
            },
        );
    })
}

/// `k` of the `rows`, whose squares are finite once they are multiplied by `scale`.
pub fn among_sparse(
    rows: &SparseRows,
    scale: f32,
    k: usize,
    random: &mut Random,
    context: &Context,
) -> Result<Vec<usize>> {
    let (count, mut norms) = (rows.nrows(), Vec::new());
    let mut scaled = |first: usize| {
        let mut strip = SparseRows::empty(rows.ncols());
        for row in first..count.min(first + LANES) {
            strip.push_row(rows.entries(row).map(|(column, value)| (column, value * scale)));
            norms.push(strip.row(row - first).1.iter().map(|value| value * value).sum::<f32>());
        }
        Tensor::Sparse(strip)
    };
    let strips: Vec<Tensor> = (0..count).step_by(LANES).map(&mut scaled).collect();
    // The candidates, by column.
    let mut table = Array2::zeros((rows.ncols(), candidate_count(k)));
    choose(count, k, random, context, |candidates, nearest, trials| {
        let cells = || {
            candidates
                .iter()
                .enumerate()
                .flat_map(|(place, &row)| rows.entries(row).map(move |entry| (place, entry)))
        };
        cells()
            .for_each(|(place, (column, value))| table[(column as usize, place)] = value * scale);
        let jobs = trials.chunks_mut(candidates.len()).zip(&strips).zip(nearest).enumerate();
        parallel::for_each(jobs, |(number, ((trials, strip), &nearest))| {
            trials.fill(nearest);
            for (lane, products) in
                strip.product(table.view(), Backend::Auto).outer_iter().enumerate()
            {
                for ((trial, &candidate), product) in
                    trials.iter_mut().zip(candidates).zip(products)
                {
                    let distance = norms[number * LANES + lane] + norms[candidate] - 2.0 * product;
                    trial.0[lane] = trial.0[lane].min(distance.max(0.0));
                }
            }
        });
        cells().for_each(|(place, (column, _))| table[(column as usize, place)] = 0.0);
    })
}

fn candidate_count(k: usize) -> usize {
    2 + (k as f64).ln() as usize
}

/// `try_out` gets candidates and each row's least squared distance so far, and gives for each strip
/// and candidate what those would become.
fn choose(
    count: usize,
    k: usize,
    random: &mut Random,
    context: &Context,
    mut try_out: impl FnMut(&[usize], &[Lane], &mut [Lane]),
) -> Result<Vec<usize>> {
    // The padding of the last strip starts at distance 0, and so is never drawn.
    let start = |strip: usize| {
        Lane(std::array::from_fn(|lane| if strip * LANES + lane < count { f32::MAX } else { 0.0 }))
    };
    let mut nearest: Vec<Lane> = (0..count.div_ceil(LANES)).map(start).collect();
    let (mut candidates, mut chosen, mut trials) =
        (vec![random.below(count)], Vec::with_capacity(k), Vec::new());
    while chosen.len() < k {
        context.check_cancelled()?;
        trials.resize(nearest.len() * candidates.len(), Lane::ZERO);
        try_out(&candidates, &nearest, &mut trials);
        let mut potentials = vec![0.0; candidates.len()];
        vectorize!(|| {
            for trials in trials.chunks_exact(potentials.len()) {
                for (potential, &trial) in potentials.iter_mut().zip(trials) {
                    *potential += total(trial);
                }
            }
        });
        let best = order::least(potentials);
        chosen.push(candidates[best]);
        for (nearest, trials) in nearest.iter_mut().zip(trials.chunks_exact(candidates.len())) {
            *nearest = trials[best];
        }
        candidates =
            draw(&nearest, candidate_count(k), random).map(|row| row.min(count - 1)).collect();
    }
    Ok(chosen)
}

#[inline(always)]
fn total(lane: Lane) -> f64 {
    lane_by_lane();
    f64::from(lane.sum())
}

#[inline(always)]
fn nearer_of(nearest: Lane, strip: &[Lane], centre: &[f32]) -> Lane {
    // Two chains hide the latency of the additions. In one loop, their sums would not stay in registers.
    let (mut even, mut odd) = (Lane::ZERO, Lane::ZERO);
    let ((pairs, rest), (centres, last)) = (strip.as_chunks::<2>(), centre.as_chunks::<2>());
    for (side, sum) in [&mut even, &mut odd].into_iter().enumerate() {
        for (x, centre) in pairs.iter().zip(centres) {
            lane_by_lane();
            let gap = x[side] - Lane::splat(centre[side]);
            *sum = gap.mul_add(gap, *sum);
        }
    }
    if let ([x], [centre]) = (rest, last) {
        let gap = *x - Lane::splat(*centre);
        even = gap.mul_add(gap, even);
    }
    (even + odd).zip(nearest, |own, nearest| if own < nearest { own } else { nearest })
}

/// `count` rows, each drawn with probability proportional to its weight.
fn draw(weights: &[Lane], count: usize, random: &mut Random) -> impl Iterator<Item = usize> {
    let mut sum = 0.0;
    let mut add = |&lane: &Lane| {
        sum += total(lane);
        sum
    };
    let running: Vec<f64> = weights.iter().map(&mut add).collect();
    (0..count).map(move |_| {
        let target = random.uniform() * sum;
        let strip = running.partition_point(|&reached| reached <= target).min(weights.len() - 1);
        let mut left = target - strip.checked_sub(1).map_or(0.0, |before| running[before]);
        let is_passed = |weight: &&f32| {
            left -= f64::from(**weight);
            left >= 0.0
        };
        strip * LANES + weights[strip].0.iter().take_while(is_passed).count()
    })
}

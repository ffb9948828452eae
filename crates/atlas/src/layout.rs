//! Places for a graph's nodes. With `q = 1 / (1 + d²)` for a distance `d` on the map, a link pulls
//! by `w q d` and any pair pushes by `q² d`, as in t-SNE; the pairs are sampled, as in UMAP.
//!
//! A node's step is its force over the sum of its `w q`, which takes it to the weighted mean of its
//! neighbours if nothing pushes. So one rate suits all nodes, and few epochs do. Every node moves
//! against the places of the epoch before, so any number of threads gives one result.

use std::ops::Range;

use ndarray::ArrayView2;
use spectral::Graph;
use tensor::{LANES, Lane, SparseRows, order, vectorize};
use training::{Context, Random, Result, parallel, substream};

use crate::Place;

/// The links that a node keeps.
pub const LINKS: usize = 15;
const EPOCHS: usize = 350;
/// The nodes that push one in an epoch.
const STRANGERS: usize = 96;
/// The push of them all against the pull of a node's links: at first, and in the end for each root of
/// the nodes. A weak push lets a cluster gather in one piece, and a strong one spreads it out.
const PUSH: (f32, f32) = (0.1, 0.5);
/// The share of the epochs in which the push grows. In the rest the steps shrink.
const GROWING: f32 = 0.55;
const MOMENTUM: f32 = 0.8;
/// Added to a node's stiffness, and the most that an epoch adds to its step: a stranger that happens
/// to be near must not throw it out of its cluster.
const SLACK: f32 = 0.01;
const MOST_STEP: f32 = 0.7;
/// Noise in each step, since nodes in one place could not push each other apart.
const JITTER: f32 = 1e-3;
const JOB_NODES: usize = 16 * LANES;

/// Each node's strongest links, whose weights sum to a half, and the same links backwards.
pub fn strongest(links: &SparseRows) -> SparseRows {
    let own = |node: usize| {
        let mut own = Vec::from_iter(links.entries(node));
        own.retain(|&(other, weight)| other as usize != node && weight >= f32::MIN_POSITIVE);
        own.sort_by(|a, b| b.1.total_cmp(&a.1));
        own.truncate(LINKS);
        let total = 2.0 * own.iter().map(|link| link.1).sum::<f32>();
        own.into_iter().map(move |(other, weight)| (node as u32, other, weight / total))
    };
    Graph::symmetric(links.nrows(), (0..links.nrows()).flat_map(own)).links().clone()
}

/// The nodes start along the first two coordinates of their `points`.
pub fn settle(
    links: &SparseRows,
    points: ArrayView2<f32>,
    seed: u64,
    context: &Context,
) -> Result<Vec<Place>> {
    training::stage!("layout");
    let mut places = start(points);
    let mut steps = vec![[0.0; 2]; places.len()];
    let last_push = PUSH.1 * (places.len() as f32).sqrt();
    for epoch in 0..EPOCHS {
        context.check_cancelled()?;
        let (done, seed) = (epoch as f32 / EPOCHS as f32, substream(seed, epoch as u64));
        let push = PUSH.0 * (last_push / PUSH.0).powf((done / GROWING).min(1.0)) / STRANGERS as f32;
        let rate = ((1.0 - done) / (1.0 - GROWING)).min(1.0).powi(2);
        parallel::for_each(steps.chunks_mut(JOB_NODES).enumerate(), |(job, steps)| {
            let mut random = Random::new(substream(seed, job as u64));
            for (first, steps) in (job * JOB_NODES..).step_by(LANES).zip(steps.chunks_mut(LANES)) {
                let pushes = pushes(&places, first..first + steps.len(), random.seed());
                let mut noise = random.seed();
                vectorize!(|| {
                    for (lane, step) in steps.iter_mut().enumerate() {
                        let (pull, stiffness) = pull(links, &places, first + lane);
                        for axis in 0..2 {
                            let force = pull[axis] + push * pushes[axis].0[lane];
                            let way = (force / stiffness).clamp(-MOST_STEP, MOST_STEP);
                            let jitter =
                                JITTER * (draw(&mut noise) as i32 as f32 / i32::MAX as f32);
                            step[axis] = MOMENTUM * step[axis] + rate * (way + jitter);
                        }
                    }
                });
            }
        });
        let moves = places.as_flattened_mut().iter_mut().zip(steps.as_flattened());
        moves.for_each(|(place, step)| *place += step);
    }
    Ok(places)
}

/// Ranks spread the nodes evenly over a small square, whatever the outliers.
fn start(points: ArrayView2<f32>) -> Vec<Place> {
    let mut places = vec![[0.0; 2]; points.nrows()];
    for (axis, values) in points.columns().into_iter().take(2).enumerate() {
        let rising = order::rising(values.iter().map(|&value| f64::from(value)));
        for (rank, node) in rising.into_iter().enumerate() {
            places[node][axis] = (2 * rank + 1) as f32 / values.len() as f32 - 1.0;
        }
    }
    places
}

/// The high bits of Knuth's congruential generator, which are good enough here and inlined.
#[inline(always)]
fn draw(state: &mut u64) -> u64 {
    *state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
    *state >> 32
}

/// The pull of a node's links, and how fast it grows with a move.
#[inline(always)]
fn pull(links: &SparseRows, places: &[Place], node: usize) -> (Place, f32) {
    let ([x, y], mut pull, mut stiffness) = (places[node], [0.0; 2], SLACK);
    for (other, weight) in links.entries(node) {
        let [dx, dy] = [places[other as usize][0] - x, places[other as usize][1] - y];
        let spring = weight / dx.mul_add(dx, dy.mul_add(dy, 1.0));
        pull = [dx.mul_add(spring, pull[0]), dy.mul_add(spring, pull[1])];
        stiffness += spring;
    }
    (pull, stiffness)
}

/// The push on a strip of `nodes`, along each axis, from random strangers that they share.
fn pushes(places: &[Place], nodes: Range<usize>, mut bits: u64) -> [Lane; 2] {
    let (mut own, mut sums) = ([Lane::ZERO; 2], [Lane::ZERO; 2]);
    for (lane, place) in places[nodes].iter().enumerate() {
        [own[0].0[lane], own[1].0[lane]] = *place;
    }
    vectorize!(|| {
        for _ in 0..STRANGERS {
            let [x, y] = places[((draw(&mut bits) * places.len() as u64) >> 32) as usize];
            let (dx, dy) = (own[0].map(|v| v - x), own[1].map(|v| v - y));
            let push = dx.mul_add(dx, dy.mul_add(dy, Lane::splat(1.0))).map(|v| 1.0 / (v * v));
            sums = [dx.mul_add(push, sums[0]), dy.mul_add(push, sums[1])];
        }
    });
    sums
}

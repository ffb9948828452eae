//! A layout in eight dimensions, in which links attract and random pairs repel, under the kernel
//! `1 / (1 + d²)`. Clusters that overlap in the graph draw apart and become round.
//!
//! In an epoch every row moves against the others' places of the epoch before, with a random stream
//! of its job's own, so that any number of threads gives one result.

use ndarray::{Array2, ArrayView2};
use tensor::{ByRow, Matrix, vectorize};
use training::{Context, Random, Result, check, parallel, principal_directions, substream};

use crate::Graph;
use crate::embedding::leading_eigenvectors;
use crate::graph::unit_rows;

const LAYOUT_DIMS: usize = 8;
/// Random rows that repel for each link that attracts, as in UMAP.
const REPULSIONS: usize = 4;
/// The root mean square length of the starting places, and the noise that parts equal ones.
const START_RADIUS: f32 = 5.0;
const START_NOISE: f32 = 0.01;
/// Cycles of the eigenvectors that a layout starts from; more change little.
const START_CYCLES: usize = 3;
/// Added to a squared distance, so that no repulsion is unbounded.
const SOFTENING: f32 = 0.05;
const JOB_ROWS: usize = 512;

type Place = [f32; LAYOUT_DIMS];

impl Graph {
    /// Places for the nodes, with eight coordinates. They start from enough leading eigenvectors to
    /// tell so many `clusters` apart.
    pub fn layout(
        &self,
        clusters: usize,
        epochs: usize,
        seed: u64,
        context: &Context,
    ) -> Result<Array2<f32>> {
        check::not_empty(&self.links)?;
        let count = clusters.max(LAYOUT_DIMS + 1).min(self.nodes());
        let vectors = leading_eigenvectors(&self.links, count, START_CYCLES, seed, context)?.0;
        let mut places = start(vectors.view(), seed, context)?;
        let mut next = places.clone();
        let strongest = self.links.values().iter().copied().fold(f32::MIN_POSITIVE, f32::max);
        for epoch in 0..epochs {
            context.check_cancelled()?;
            let (rate, seed) = (1.0 - epoch as f32 / epochs as f32, substream(seed, epoch as u64));
            parallel::for_each(next.chunks_mut(JOB_ROWS).enumerate(), |(job, next)| {
                let mut random = Random::new(substream(seed, job as u64));
                vectorize!(|| {
                    for (row, next) in (job * JOB_ROWS..).zip(next) {
                        *next = moved(self, &places, row, strongest, rate, &mut random);
                    }
                });
            });
            std::mem::swap(&mut places, &mut next);
        }
        Ok(Array2::from(places))
    }
}

/// A row's next place. A link acts in a share of the epochs that is its share of the `strongest`.
#[inline(always)]
fn moved(
    graph: &Graph,
    places: &[Place],
    row: usize,
    strongest: f32,
    rate: f32,
    random: &mut Random,
) -> Place {
    let (mut place, mut bits) = (places[row], random.seed());
    let mut due = (bits >> 40) as f32 / (1 << 24) as f32 * strongest;
    for (other, weight) in graph.links.entries(row) {
        due += weight;
        if due < strongest {
            continue;
        }
        due -= strongest;
        let (offset, squared) = difference(&place, &places[other as usize]);
        let pull = -rate * 2.0 / (1.0 + squared);
        let mut step = offset.map(|v| v * pull.max(-1.0));
        for _ in 0..REPULSIONS {
            // Knuth's congruential generator: its high bits are good enough to pick a row.
            bits = bits.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let stranger = ((bits >> 32) * places.len() as u64) >> 32;
            let (offset, squared) = difference(&place, &places[stranger as usize]);
            let push = rate / ((SOFTENING + squared) * (1.0 + squared));
            step = std::array::from_fn(|dim| offset[dim].mul_add(push, step[dim]));
        }
        place = std::array::from_fn(|dim| place[dim] + step[dim]);
    }
    place
}

/// `a − b`, and its squared length.
#[inline(always)]
fn difference(a: &Place, b: &Place) -> (Place, f32) {
    let offset: Place = std::array::from_fn(|dim| a[dim] - b[dim]);
    let squares = offset.map(|v| v * v);
    let halves: [f32; 4] = std::array::from_fn(|dim| squares[dim] + squares[dim + 4]);
    (offset, (halves[0] + halves[2]) + (halves[1] + halves[3]))
}

/// The principal coordinates of the eigenvectors' unit rows.
fn start(eigenvectors: ArrayView2<f32>, seed: u64, context: &Context) -> Result<Vec<Place>> {
    let backend = context.chosen_backend();
    let rows = unit_rows(eigenvectors);
    let mean = rows.column_means();
    let rows = rows.minus(mean.view());
    let principal = principal_directions(backend, rows.view(), LAYOUT_DIMS, seed)?;
    let radius = (principal.energies.sum() / rows.nrows() as f64).sqrt().max(1e-12) as f32;
    let along = backend.product(rows.view(), principal.directions.t()) * (START_RADIUS / radius);
    let mut random = Random::new(seed);
    let place = |row: usize| {
        std::array::from_fn(|dim| {
            along.get((row, dim)).unwrap_or(&0.0) + START_NOISE * random.normal()
        })
    };
    Ok((0..rows.nrows()).map(place).collect())
}

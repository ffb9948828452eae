//! Each row's strongest links.

use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;
use tensor::vector::normalize;
use tensor::{Backend, Contiguous, LANES, Lane, Projector, load_strip, vectorize};
use training::{Context, Moments, Pass, Result, check, substream};

use crate::{Graph, forest};

/// Rows compared at a time: their weights stay in cache while a tile's strips go by.
const CHUNK_ROWS: usize = 240;
const TREES: usize = 10;
const LEAF_ROWS: usize = 1024;
/// The neighbour whose distance is a row's own measure of "near".
const SCALE_NEIGHBOUR: usize = 7;

/// What makes two rows alike.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Affinity {
    /// A short Euclidean distance `d`, weighed by `exp(−d² / sᵢsⱼ)`, where `s` is a row's distance to
    /// its seventh neighbour.
    Distance,
    /// A large `|cosine|`: the rows lie near one line through the origin.
    Cosine,
    /// A large cosine: the rows point the same way. Links weigh as distances between unit rows do.
    SignedCosine,
    /// A large entry of `|U(UᵀU + λI)⁻¹Uᵀ|`, for unit rows `U` and this `λ`: one row helps to write
    /// the other as a ridge regression on all rows.
    Ridge(f32),
}

#[derive(Clone, Copy, Debug)]
struct Link {
    row: u32,
    strength: f32,
}

/// Each row's strongest links, the strongest first.
#[derive(Clone, Debug)]
pub struct Neighbours {
    links: Vec<Link>,
    rows: usize,
    count: usize,
}

impl Neighbours {
    /// The `count` others most like each row of `x`, or all others if there are fewer.
    pub fn find(
        x: ArrayView2<f32>,
        affinity: Affinity,
        count: usize,
        context: &Context,
    ) -> Result<Self> {
        Self::by_search(x, affinity, count, context, |neighbours, points, by_distance| {
            neighbours.search(points, by_distance, context)
        })
    }

    /// As [`find`](Self::find) at a cost of `n log n`, missing a few links: rows are compared only
    /// within the leaves of several random trees. Absolute affinities find few links between rows
    /// that point opposite ways.
    pub fn find_approximately(
        x: ArrayView2<f32>,
        affinity: Affinity,
        count: usize,
        seed: u64,
        context: &Context,
    ) -> Result<Self> {
        Self::by_search(x, affinity, count, context, |neighbours, points, by_distance| {
            if points.nrows() <= TREES * LEAF_ROWS {
                return neighbours.search(points, by_distance, context);
            }
            for tree in 0..TREES {
                let leaves = forest::leaves(
                    points.view(),
                    LEAF_ROWS.max(4 * count),
                    substream(seed, tree as u64),
                );
                let search = |leaf: &Vec<usize>| {
                    let mut within = Self::unlinked(leaf.len(), count);
                    within
                        .search(&points.select(Axis(0), leaf), by_distance, context)
                        .map(|()| within)
                };
                for (leaf, within) in
                    leaves.iter().zip(leaves.par_iter().map(search).collect::<Result<Vec<_>>>()?)
                {
                    neighbours.merge(leaf, &within);
                }
            }
            Ok(())
        })
    }

    fn by_search(
        x: ArrayView2<f32>,
        affinity: Affinity,
        count: usize,
        context: &Context,
        search: impl FnOnce(&mut Self, &Array2<f32>, bool) -> Result<()> + Send,
    ) -> Result<Self> {
        check::at_least("links", count, 1)?;
        context.install(|| {
            let frame = Moments::of(&x, context)?.frame(1.0);
            let (points, by_distance) = match affinity {
                Affinity::Distance => (frame.standardise(x), true),
                Affinity::SignedCosine => (unit_rows(x), true),
                Affinity::Cosine => (unit_rows(x), false),
                Affinity::Ridge(penalty) => {
                    (ridge_whitened(unit_rows(x), penalty, context.chosen_backend())?, false)
                }
            };
            let mut neighbours = Self::unlinked(x.nrows(), count);
            if neighbours.count > 0 {
                search(&mut neighbours, &points, by_distance)?;
                if by_distance {
                    neighbours.weigh_distances(&points)
                } else {
                    neighbours.weigh_by_strongest()
                }
            }
            Ok(neighbours)
        })
    }

    fn unlinked(rows: usize, count: usize) -> Self {
        let count = count.min(rows - 1);
        Self {
            links: vec![Link { row: 0, strength: f32::NEG_INFINITY }; rows * count],
            rows,
            count,
        }
    }

    /// Takes in the links that were found `within` the rows of a leaf.
    fn merge(&mut self, leaf: &[usize], within: &Self) {
        for (&row, found) in leaf.iter().zip(within.links.chunks(within.count.max(1))) {
            let links = &mut self.links[row * self.count..][..self.count];
            for link in
                found.iter().map(|link| Link { row: leaf[link.row as usize] as u32, ..*link })
            {
                let is_known =
                    links.iter().any(|known| known.row == link.row && known.strength.is_finite());
                if !is_known && link.strength > links[links.len() - 1].strength {
                    insert(links, link);
                }
            }
        }
    }

    /// The graph of each row's first `count` links, with their strengths.
    pub fn graph(&self, count: usize) -> Graph {
        let lists = (0..).zip(self.links.chunks(self.count.max(1)));
        let links = lists.flat_map(|(from, links)| {
            links.iter().take(count).map(move |to| (from, to.row, to.strength))
        });
        Graph::symmetric(self.rows, links)
    }

    /// The graph of all links, with their strengths to this `power`, which makes weak ones fade.
    pub fn sharpened_graph(&self, power: i32) -> Graph {
        let sharpen = |link: &Link| Link { strength: link.strength.powi(power), ..*link };
        Self { links: self.links.iter().map(sharpen).collect(), ..*self }.graph(self.count)
    }

    /// Ranks by `|a·b|`, or for distances by `a·b − ‖b‖²/2`.
    fn search(&mut self, points: &Array2<f32>, by_distance: bool, context: &Context) -> Result<()> {
        let (count, columns) = (self.count, points.ncols());
        let projector = |chunk: ArrayView2<f32>| {
            let bias = chunk
                .rows()
                .into_iter()
                .map(|row| if by_distance { -0.5 * row.dot(&row) } else { 0.0 });
            Projector::new(context.chosen_backend(), chunk, &bias.collect::<Vec<_>>())
        };
        let chunks: Vec<Projector> =
            points.axis_chunks_iter(Axis(0), CHUNK_ROWS).map(projector).collect();
        let origin = vec![0.0; columns];
        Pass::over(points).within(context).sum_with(&mut self.links, 0, |tile, links, _| {
            let rows = tile.block.into_dense();
            let mut strips = vec![Lane::ZERO; rows.nrows().div_ceil(LANES) * columns];
            for (strip, values) in
                strips.chunks_mut(columns).zip(rows.contiguous().chunks(LANES * columns))
            {
                load_strip(values, &origin, 1.0, strip);
            }
            let mut scores = vec![Lane::ZERO; CHUNK_ROWS];
            for (first_other, chunk) in (0..).step_by(CHUNK_ROWS).zip(&chunks) {
                let scores = &mut scores[..chunk.outputs()];
                for (index, (strip, links)) in
                    strips.chunks(columns).zip(links.chunks_mut(LANES * count)).enumerate()
                {
                    chunk.project(strip, scores);
                    keep_strongest(
                        scores,
                        !by_distance,
                        first_other,
                        tile.first_row + index * LANES,
                        links,
                        count,
                    );
                }
            }
            Ok(())
        })?;
        Ok(())
    }

    fn weigh_by_strongest(&mut self) {
        for links in self.links.chunks_mut(self.count) {
            let strongest = links[0].strength.max(f32::MIN_POSITIVE);
            links.iter_mut().for_each(|link| link.strength /= strongest);
        }
    }

    fn weigh_distances(&mut self, points: &Array2<f32>) {
        let squared =
            |a: usize, b: u32| (&points.row(a) - &points.row(b as usize)).mapv(|v| v * v).sum();
        let scale_of = |(row, links): (usize, &[Link])| {
            squared(row, links[SCALE_NEIGHBOUR.min(self.count) - 1].row).sqrt()
        };
        let scales: Vec<f32> = self.links.chunks(self.count).enumerate().map(scale_of).collect();
        for (row, links) in self.links.chunks_mut(self.count).enumerate() {
            for link in links {
                let near = (scales[row] * scales[link.row as usize]).max(1e-12);
                link.strength = (-(squared(row, link.row) / near).min(30.0)).exp();
            }
        }
    }
}

/// Enters `scores`, one lane for each other row, into the sorted lists of a strip's rows.
fn keep_strongest(
    scores: &[Lane],
    absolute: bool,
    first_other: usize,
    first_row: usize,
    links: &mut [Link],
    count: usize,
) {
    let mut weakest = Lane::splat(f32::INFINITY);
    weakest
        .0
        .iter_mut()
        .zip(links.chunks(count))
        .for_each(|(weakest, links)| *weakest = links[count - 1].strength);
    vectorize(
        #[inline(always)]
        || {
            for (other, &score) in (first_other..).zip(scores) {
                let score = if absolute { score.map(f32::abs) } else { score };
                let mut entering = 0_u32;
                for lane in 0..LANES {
                    entering |= u32::from(score.0[lane] > weakest.0[lane]) << lane;
                }
                while entering != 0 {
                    let lane = entering.trailing_zeros() as usize;
                    entering &= entering - 1;
                    if first_row + lane != other {
                        let links = &mut links[lane * count..][..count];
                        insert(links, Link { row: other as u32, strength: score.0[lane] });
                        weakest.0[lane] = links[count - 1].strength;
                    }
                }
            }
        },
    );
}

/// Puts `link` in its place in a sorted list, whose weakest drops out.
#[inline(always)]
fn insert(links: &mut [Link], link: Link) {
    let mut place = links.len() - 1;
    while place > 0 && links[place - 1].strength < link.strength {
        links[place] = links[place - 1];
        place -= 1;
    }
    links[place] = link;
}

pub(crate) fn unit_rows(x: ArrayView2<f32>) -> Array2<f32> {
    let mut rows = x.as_standard_layout().into_owned();
    rows.rows_mut().into_iter().filter_map(|row| row.into_slice()).for_each(normalize);
    rows
}

/// `U V (Λ + λ)^−½`, where `UᵀU = VΛVᵀ`: rows whose inner products are the ridge affinities.
fn ridge_whitened(unit: Array2<f32>, penalty: f32, backend: Backend) -> Result<Array2<f32>> {
    check::positive("the ridge penalty", penalty)?;
    let exact = unit.mapv(f64::from);
    let eigen = backend.eigh(backend.product(exact.t(), exact.view()).view())?;
    let gains = eigen.values.mapv(|value| (value.max(0.0) + f64::from(penalty)).sqrt().recip());
    let whitening = (&eigen.vectors.t() * &gains).mapv(|v| v as f32);
    Ok(backend.product(unit.view(), whitening.view()))
}

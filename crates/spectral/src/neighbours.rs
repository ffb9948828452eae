//! Each row's strongest links.

use ndarray::{Array2, ArrayView2};
use tensor::Backend;
use training::{Context, Moments, Result, check};

use crate::graph::{Graph, unit_rows};
use crate::search::{self, Link, Lists, Metric};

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
        Self::by_search(x, affinity, count, context, |points, metric| {
            search::exact(points, metric, count, context)
        })
    }

    /// As [`find`](Self::find) at a cost of `n log n`, missing a few links: rows are compared only
    /// within the leaves of several random trees, and with their neighbours' neighbours.
    pub fn find_approximately(
        x: ArrayView2<f32>,
        affinity: Affinity,
        count: usize,
        seed: u64,
        context: &Context,
    ) -> Result<Self> {
        Self::by_search(x, affinity, count, context, |points, metric| {
            search::approximate(points, metric, count, seed, context)
        })
    }

    fn by_search(
        x: ArrayView2<f32>,
        affinity: Affinity,
        count: usize,
        context: &Context,
        search: impl FnOnce(ArrayView2<f32>, Metric) -> Result<Lists> + Send,
    ) -> Result<Self> {
        check::at_least("links", count, 1)?;
        context.install(|| {
            let frame = Moments::of(&x, context)?.frame(1.0);
            let (points, metric) = match affinity {
                Affinity::Distance => (frame.standardise(x), Metric::Euclidean),
                Affinity::SignedCosine => (unit_rows(x), Metric::Euclidean),
                Affinity::Cosine => (unit_rows(x), Metric::SignFree),
                Affinity::Ridge(penalty) => (
                    ridge_whitened(unit_rows(x), penalty, context.chosen_backend())?,
                    Metric::SignFree,
                ),
            };
            let Lists { links, rows, count } = search(points.view(), metric)?;
            let mut neighbours = Self { links, rows, count };
            match metric {
                _ if count == 0 => {}
                Metric::Euclidean => neighbours.weigh_distances(&points),
                Metric::SignFree => neighbours.weigh_by_strongest(),
            }
            Ok(neighbours)
        })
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

/// `U V (Λ + λ)^−½`, where `UᵀU = VΛVᵀ`: rows whose inner products are the ridge affinities.
fn ridge_whitened(unit: Array2<f32>, penalty: f32, backend: Backend) -> Result<Array2<f32>> {
    check::positive("the ridge penalty", penalty)?;
    let exact = unit.mapv(f64::from);
    let eigen = backend.eigh(backend.product(exact.t(), exact.view()).view())?;
    let gains = eigen.values.mapv(|value| (value.max(0.0) + f64::from(penalty)).sqrt().recip());
    let whitening = (&eigen.vectors.t() * &gains).mapv(|v| v as f32);
    Ok(backend.product(unit.view(), whitening.view()))
}

//! Each row's strongest links.

use ndarray::{Array2, ArrayView2, CowArray, Ix2};
use tensor::vector::squared_distance;
use tensor::{Backend, Contiguous, Matrix, Tensor, to_f32, vectorize};
use training::{Context, Moments, Result, check, parallel};

use crate::fuzzy;
use crate::graph::{Graph, JOB_ROWS, unit_rows};
use crate::search::{self, Link, Metric, point};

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
    /// A short Euclidean distance, with UMAP's fuzzy weights: a row's nearest link weighs 1, all its
    /// links sum to `log₂(links + 1)`, and the two directions of a link join as `a + b − ab`.
    Fuzzy,
    /// The same for unit rows, of which each is one point with its negative.
    FuzzySignFree,
}

impl Affinity {
    /// The contiguous points to search among, and by what.
    fn points<'a>(
        self,
        x: ArrayView2<'a, f32>,
        context: &Context,
    ) -> Result<(CowArray<'a, f32, Ix2>, Metric)> {
        let points = match self {
            Self::Distance => Moments::of(&x, context)?.frame(1.0).standardise(x).into(),
            Self::Cosine | Self::SignedCosine => unit_rows(x).into(),
            Self::Ridge(penalty) => {
                ridge_whitened(unit_rows(x), penalty, context.chosen_backend())?.into()
            }
            Self::Fuzzy | Self::FuzzySignFree => Tensor::Dense(x.into()).into_dense(),
        };
        let is_sign_free = matches!(self, Self::Cosine | Self::Ridge(_) | Self::FuzzySignFree);
        Ok((points, if is_sign_free { Metric::SignFree } else { Metric::Euclidean }))
    }
}

/// Each row's strongest links, the strongest first.
#[derive(Clone, Debug)]
pub struct Neighbours {
    links: Vec<Link>,
    rows: usize,
    count: usize,
    is_fuzzy: bool,
}

impl Neighbours {
    /// The `count` others most like each row of `x`, or all others if there are fewer. The ranks of
    /// `context` share the rows, and each gets all the links.
    pub fn find(
        x: ArrayView2<f32>,
        affinity: Affinity,
        count: usize,
        context: &Context,
    ) -> Result<Self> {
        Self::search(x, affinity, count, None, context)
    }

    /// As [`find`](Self::find) at a cost of `n^1.5`, missing a few links: past 8000 rows, each is compared
    /// only with the rows of its nearest k-means cells.
    pub fn find_approximately(
        x: ArrayView2<f32>,
        affinity: Affinity,
        count: usize,
        seed: u64,
        context: &Context,
    ) -> Result<Self> {
        Self::search(x, affinity, count, Some(seed), context)
    }

    /// The search is exact without a `seed`.
    fn search(
        x: ArrayView2<f32>,
        affinity: Affinity,
        count: usize,
        seed: Option<u64>,
        context: &Context,
    ) -> Result<Self> {
        check::at_least("links", count, 1)?;
        check::not_empty(&x)?;
        check::finite(&Tensor::Dense(x.into()), 0)?;
        context.install(|| {
            let (points, metric) = affinity.points(x, context)?;
            let (searched, rows) = ((points.view(), metric), x.nrows());
            let is_fuzzy = matches!(affinity, Affinity::Fuzzy | Affinity::FuzzySignFree);
            let count = count.min(rows - 1);
            if count == 0 {
                return Ok(Self { links: Vec::new(), rows, count, is_fuzzy });
            }
            let mut links = search::own_links(searched, count, seed, context)?;
            if is_fuzzy {
                let firsts = context.share(rows).step_by(JOB_ROWS);
                parallel::for_each(firsts.zip(links.chunks_mut(JOB_ROWS * count)), |job| {
                    fuzzy::weigh((job.1, count), job.0, searched);
                });
            }
            let links = search::gathered(links, context)?;
            let mut neighbours = Self { links, rows, count, is_fuzzy };
            match metric {
                _ if is_fuzzy => {}
                Metric::Euclidean => neighbours.weigh_distances(points.view()),
                Metric::SignFree => neighbours.weigh_by_strongest(),
            }
            Ok(neighbours)
        })
    }

    /// The graph of each row's first `count` links, with their strengths.
    pub fn graph(&self, count: usize) -> Graph {
        let each = |visit: &mut dyn FnMut(u32, u32, f32)| {
            for (from, links) in (0..).zip(self.links.chunks(self.count.max(1))) {
                links.iter().take(count).for_each(|link| visit(from, link.row, link.strength));
            }
        };
        let join: fn(f32, f32) -> f32 =
            if self.is_fuzzy { |a, b| a + b - a * b } else { |a, b| a + b };
        Graph::both_ways(self.rows, &each, join)
    }

    /// The graph of all links, with their strengths to this `power`, which makes weak ones fade.
    pub fn graph_to_power(mut self, power: i32) -> Graph {
        self.links.iter_mut().for_each(|link| link.strength = link.strength.powi(power));
        self.graph(self.count)
    }

    fn weigh_by_strongest(&mut self) {
        for links in self.links.chunks_mut(self.count) {
            let strongest = links[0].strength.max(f32::MIN_POSITIVE);
            links.iter_mut().for_each(|link| link.strength /= strongest);
        }
    }

    fn weigh_distances(&mut self, points: ArrayView2<f32>) {
        let squared = |a: usize, b: u32| {
            vectorize!(|| squared_distance(point(&points, a), point(&points, b as usize)))
        };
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
    let exact = unit.to_f64();
    let eigen = backend.eigh(backend.product(exact.t(), exact.view()).view())?;
    let gains = eigen.values.mapv(|value| (value.max(0.0) + f64::from(penalty)).sqrt().recip());
    let whitening = to_f32(eigen.scaled_vectors(gains.contiguous()).t());
    Ok(backend.product(unit.view(), whitening.view()))
}

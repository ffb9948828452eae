//! Sorted lists of each row's best matches, and the kernel that fills them.

use ndarray::ArrayView2;
use tensor::vector::{dot, prefetch};
use tensor::{
    Backend, Contiguous, LANES, Lane, Matrix, Projector, find_at_most, lane_by_lane, load_strips,
    vectorize,
};
use training::parallel;

/// Rows compared at a time: their weights and a strip's costs stay in cache.
const CHUNK_ROWS: usize = 768;
/// The queries that are worth a job of their own.
pub const JOB_ROWS: usize = 8 * LANES;
/// An empty list's first limit comes from so many groups of costs for each link. It then lets
/// through about a sixth too many.
const GROUPS_PER_LINK: usize = 4;

/// What a search ranks by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metric {
    /// The distance, by way of `a·b − ‖b‖²/2`.
    Euclidean,
    /// `|a·b|`, so that a row and its negative are one point.
    SignFree,
}

#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub row: u32,
    pub strength: f32,
}

/// A cost as an f64, whose 29 spare bits hold the row. So a list is sorted by minima and maxima,
/// without a branch, and equal costs have one order.
#[derive(Clone, Copy, PartialEq)]
pub struct Match(f64);

/// The rows that a [`Match`] can name.
pub const MOST_ROWS: usize = 1 << 29;

impl Match {
    /// What a list is filled with at first.
    pub const NONE: Self = Self(f64::INFINITY);

    fn new(cost: f32, row: usize) -> Self {
        Self(f64::from_bits(f64::from(cost.clamp(f32::MIN, f32::MAX)).to_bits() | row as u64))
    }

    pub fn row(self) -> usize {
        (self.0.to_bits() % MOST_ROWS as u64) as usize
    }

    fn cost(self) -> f32 {
        f64::from_bits(self.0.to_bits() - self.row() as u64) as f32
    }

    pub fn link(self) -> Link {
        Link { row: self.row() as u32, strength: -self.cost() }
    }
}

/// A row, and its matches so far, the best first.
pub type Query<'a> = (usize, &'a mut [Match]);

/// The lists of `count` links that `links` holds for these `rows`.
pub fn queries(
    rows: impl IntoIterator<Item = usize>,
    links: &mut [Match],
    count: usize,
) -> Vec<Query<'_>> {
    rows.into_iter().zip(links.chunks_mut(count)).collect()
}

/// One row of the contiguous `points`.
#[inline(always)]
pub fn point<'a>(points: &'a ArrayView2<f32>, row: usize) -> &'a [f32] {
    &points.contiguous()[row * points.ncols()..][..points.ncols()]
}

/// Points that queries may be linked to, packed for the product.
pub struct Targets {
    names: Vec<usize>,
    chunks: Vec<Projector>,
    metric: Metric,
    /// Whether they are rows of the queries' own matrix, so that one may be the query itself.
    are_rows: bool,
}

impl Targets {
    /// These `rows` of the contiguous `points`, among which the queries lie too.
    pub fn rows(points: ArrayView2<f32>, rows: Vec<usize>, metric: Metric, by: Backend) -> Self {
        // Negated weights give costs: the less, the nearer.
        let chunk = |rows: &[usize]| {
            let half = |&row: &usize| match metric {
                Metric::Euclidean => 0.5 * dot(point(&points, row), point(&points, row)),
                Metric::SignFree => 0.0,
            };
            let mut bias = Vec::with_capacity(rows.len());
            vectorize!(|| {
                for row in rows {
                    bias.push(half(row));
                }
            });
            Projector::new(by, (-points.rows_at(rows)).view(), &bias)
        };
        let chunks = parallel::map(rows.chunks(CHUNK_ROWS), chunk);
        Self { names: rows, chunks, metric, are_rows: true }
    }

    /// All of the contiguous `centres`, which are no rows of the data.
    pub fn centres(centres: ArrayView2<f32>, metric: Metric, backend: Backend) -> Self {
        let all = (0..centres.nrows()).collect();
        Self { are_rows: false, ..Self::rows(centres, all, metric, backend) }
    }

    /// Offers every target to the `queries`, which are rows of `points` and have met none of them.
    pub fn offer(&self, points: ArrayView2<f32>, queries: &mut [Query]) {
        let columns = points.ncols();
        let mut values = Vec::with_capacity(queries.len() * columns);
        queries.iter().for_each(|query| prefetch(point(&points, query.0)));
        for (row, links) in queries.iter() {
            prefetch(links);
            values.extend_from_slice(point(&points, *row));
        }
        let strips = load_strips(&values, columns);
        // For each query, the cost above which no target can enter its list.
        let mut limits = vec![Lane::splat(f32::NEG_INFINITY); queries.len().div_ceil(LANES)];
        let count = queries[0].1.len();
        for (place, query) in queries.iter().enumerate() {
            limits[place / LANES].0[place % LANES] = query.1[count - 1].cost();
        }
        let (mut costs, mut found) = (vec![Lane::ZERO; self.names.len().min(CHUNK_ROWS)], vec![]);
        for (names, chunk) in self.names.chunks(CHUNK_ROWS).zip(&self.chunks) {
            let costs = &mut costs[..names.len()];
            let lists = queries.chunks_mut(LANES).zip(&mut limits);
            for (strip, (queries, limits)) in strips.chunks(columns).zip(lists) {
                chunk.project(strip, costs);
                if self.metric == Metric::SignFree {
                    vectorize!(|| {
                        for cost in costs.iter_mut() {
                            lane_by_lane();
                            *cost = cost.map(|product| -product.abs());
                        }
                    });
                }
                if limits.0.contains(&f32::INFINITY) {
                    // One more, since a query may meet itself.
                    *limits = limits.zip(bound_of_least(costs, count + 1), f32::min);
                }
                found.clear();
                find_at_most(costs, limits, &mut found);
                for &(target, lane) in &found {
                    let ((own, links), cost) = (&mut queries[lane], costs[target].0[lane]);
                    if !self.are_rows || *own != names[target] {
                        insert(links, Match::new(cost, names[target]));
                        limits.0[lane] = links[count - 1].cost();
                    }
                }
            }
        }
    }
}

/// For each row, a value that at least `count` of its `costs` do not exceed. Sorting every cost into a
/// list would mispredict a branch for each; this sorts the least of each group, in all rows at once.
fn bound_of_least(costs: &[Lane], count: usize) -> Lane {
    let mut groups = vec![Lane::splat(f32::INFINITY); GROUPS_PER_LINK * count];
    let mut least = vec![Lane::splat(f32::INFINITY); count];
    vectorize!(|| {
        for costs in costs.chunks(groups.len()) {
            for (group, &cost) in groups.iter_mut().zip(costs) {
                lane_by_lane();
                *group = cost.zip(*group, |a, b| if a < b { a } else { b });
            }
        }
        for &group in &groups {
            let mut carried = group;
            for place in &mut least {
                lane_by_lane();
                let less = carried.zip(*place, |a, b| if a < b { a } else { b });
                carried = carried.zip(*place, |a, b| if a > b { a } else { b });
                *place = less;
            }
        }
    });
    least[count - 1]
}

/// Puts `new` in its place in a sorted list, whose worst drops out.
#[inline(always)]
fn insert(list: &mut [Match], new: Match) {
    let mut before = f64::NEG_INFINITY;
    for Match(own) in list {
        let offered = if before > new.0 { before } else { new.0 };
        before = *own;
        *own = if offered < before { offered } else { before };
    }
}

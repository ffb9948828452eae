//! A row goes among its nearest sites, which are nodes or landmarks.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, aview1};
use tensor::vector::dot;
use tensor::vector::squared_distance;
use tensor::{Backend, Contiguous, Matrix, vectorize};
use training::{Context, Pass, Result, Rows, TILE_ROWS, group_by_label, stored_by_field};

use crate::{Place, squared_gap};

/// The sites that have a say in a row's place.
const NEAREST: usize = 8;
/// The landmarks in whose cells a row's nearest nodes are sought.
const PROBES: usize = 4;
/// The squared distance on the map past which sites are taken to lie in different places.
const REACH: f32 = 6.0;
/// Distances that are tested at once, since few of them enter a list.
const CHUNK: usize = 32;

/// Points with their places on the map, a row for each.
#[derive(Clone, Debug, PartialEq)]
pub struct Sites {
    pub points: Array2<f32>,
    pub places: Array2<f32>,
}

stored_by_field!(Sites { points, places });

/// At most so many sites with their squared distances, the nearest first.
struct Nearest<T> {
    list: Vec<(f32, T)>,
    most: usize,
    /// What a distance must be below to enter.
    limit: f32,
}

impl<T> Nearest<T> {
    fn new(most: usize) -> Self {
        Self { list: Vec::with_capacity(most), most, limit: f32::INFINITY }
    }

    #[inline(always)]
    fn offer(&mut self, distance: f32, site: impl FnOnce() -> T) {
        if distance < self.limit {
            self.list.truncate(self.most - 1);
            let at = self.list.partition_point(|known| known.0 <= distance);
            self.list.insert(at, (distance, site()));
            self.limit = self.list.get(self.most - 1).map_or(f32::INFINITY, |last| last.0);
        }
    }
}

/// Places for the rows of `x`. With `landmarks`, a row is compared only with the `sites` around its
/// nearest landmarks.
pub fn place_rows(
    x: &dyn Rows,
    sites: &Sites,
    landmarks: Option<&Sites>,
    context: &Context,
) -> Result<Array2<f32>> {
    training::stage!("placing");
    let cells = landmarks.map(|landmarks| landmarks.cells(sites, context)).transpose()?;
    let (first, count) = landmarks.map_or((sites, NEAREST), |landmarks| (landmarks, PROBES));
    Pass::over(x).tile_rows(TILE_ROWS).within(context).map(2, |tile, mut out| {
        let points = tile.block.into_dense();
        let lists = first.shortlists(points.view(), count, context.chosen_backend());
        for (row, point) in points.contiguous().chunks(points.ncols()).enumerate() {
            let mut near = Nearest::new(NEAREST);
            for &(_, site) in &lists[row].list {
                match &cells {
                    Some(cells) => {
                        cells[site].offer(0..cells[site].points.nrows(), point, &mut near)
                    }
                    None => sites.offer(site..site + 1, point, &mut near),
                }
            }
            out.row_mut(row).assign(&aview1(&among(&near.list)));
        }
        Ok(())
    })
}

impl Sites {
    pub fn place(&self, site: usize) -> Place {
        [self.places[(site, 0)], self.places[(site, 1)]]
    }

    /// For each of these sites, the `others` that are nearest to it. None is empty: a site that is
    /// nearest to none gets its own nearest.
    fn cells(&self, others: &Self, context: &Context) -> Result<Vec<Self>> {
        let (backend, mut nearest) = (context.chosen_backend(), vec![0; others.points.nrows()]);
        Pass::over(&others.points).within(context).sum_with(&mut nearest, 0, |tile, own, _| {
            let lists = self.shortlists(tile.block.into_dense().view(), 1, backend);
            own.iter_mut().zip(lists).for_each(|(own, near)| *own = near.list[0].1);
            Ok(())
        })?;
        let mut cells = group_by_label(nearest, self.points.nrows());
        for (site, cell) in cells.iter_mut().enumerate().filter(|cell| cell.1.is_empty()) {
            let point = self.points.slice(ndarray::s![site..=site, ..]);
            cell.push(others.shortlists(point, 1, backend)[0].list[0].1);
        }
        let copy = |cell: &Vec<usize>| Self {
            points: others.points.rows_at(cell),
            places: others.places.rows_at(cell),
        };
        Ok(cells.iter().map(copy).collect())
    }

    /// The `count` nearest to each of the `points`, by one product. Its distances only rank.
    fn shortlists(
        &self,
        points: ArrayView2<f32>,
        count: usize,
        backend: Backend,
    ) -> Vec<Nearest<usize>> {
        let own = self.points.contiguous().chunks(self.points.ncols());
        let mut halves = vec![0.0; own.len()];
        vectorize!(|| for (half, site) in halves.iter_mut().zip(own) {
            *half = 0.5 * dot(site, site);
        });
        let list = |products: &[f32]| {
            let mut near = Nearest::new(count);
            vectorize!(|| {
                let chunks = halves.chunks(CHUNK).zip(products.chunks(CHUNK));
                for (first, (halves, products)) in (0..).step_by(CHUNK).zip(chunks) {
                    let distances = halves.iter().zip(products).map(|(half, along)| half - along);
                    if distances.clone().fold(false, |any, own| any | (own < near.limit)) {
                        (first..).zip(distances).for_each(|(site, own)| near.offer(own, || site));
                    }
                }
            });
            near
        };
        backend
            .product(points, self.points.t())
            .contiguous()
            .chunks(halves.len())
            .map(list)
            .collect()
    }

    /// Offers these `sites` to the list of those `near` to `point`.
    fn offer(&self, sites: Range<usize>, point: &[f32], near: &mut Nearest<Place>) {
        let points = &self.points.contiguous()[sites.start * point.len()..];
        vectorize!(|| {
            for (site, own) in sites.zip(points.chunks_exact(point.len())) {
                near.offer(squared_distance(point, own), || self.place(site));
            }
        });
    }
}

/// A weighted mean of the places of those `near` sites that lie together: the mean of all could
/// fall between two clusters. A row that is a site gets its place.
fn among(near: &[(f32, Place)]) -> Place {
    let (least, most) = (near[0].0, near[near.len() - 1].0);
    // Weights like Shepard's, which fade to nothing at the last site, so that places do not jump.
    let weigh = |distance: f32| match distance > least {
        true => (least / distance * ((most - distance) / (most - least))).sqrt(),
        false => 1.0,
    };
    let sites = Vec::from_iter(near.iter().map(|site| (weigh(site.0), site.1)));
    let seen_from = |centre: Place| {
        let fading = move |place| (1.0 + squared_gap(centre, place) / REACH).powi(-2);
        sites.iter().map(move |&(weight, place)| (weight * fading(place), place))
    };
    let support = |centre: Place| seen_from(centre).map(|site| site.0).sum::<f32>();
    let best = tensor::order::least(sites.iter().map(|site| -f64::from(support(site.1))));
    let centre = sites[best].1;
    let shift = |axis: usize| {
        seen_from(centre).map(|(weight, place)| weight * (place[axis] - centre[axis])).sum::<f32>()
    };
    [0, 1].map(|axis| centre[axis] + shift(axis) / support(centre))
}

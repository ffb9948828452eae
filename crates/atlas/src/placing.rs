//! A row goes among its nearest sites, which are nodes or landmarks.

use ndarray::{Array2, ArrayView2, aview1};
use tensor::vector::dot;
use tensor::{Backend, Contiguous, vectorize};
use training::{Context, Pass, Result, Rows, group_by_label, stored_by_field};

use crate::{Place, squared_gap};

/// The sites that have a say in a row's place.
const NEAREST: usize = 8;
/// The landmarks in whose cells a row's nearest nodes are sought.
const PROBES: usize = 4;
/// The squared distance on the map past which sites are taken to lie in different places.
const REACH: f32 = 6.0;

/// Points with their places on the map, a row for each.
#[derive(Clone, Debug, PartialEq)]
pub struct Sites {
    pub points: Array2<f32>,
    pub places: Array2<f32>,
}

stored_by_field!(Sites { points, places });

/// Sites with their squared distances, the nearest first.
type Nearest = Vec<(f32, usize)>;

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
    Pass::over(x).within(context).map(2, |tile, mut out| {
        let points = tile.block.into_dense();
        let lists = first.shortlists(points.view(), count, context.chosen_backend());
        for (row, point) in points.contiguous().chunks(points.ncols()).enumerate() {
            let mut near = Vec::from_iter(lists[row].iter().map(|site| site.1));
            if let Some(cells) = &cells {
                near = near.iter().flat_map(|&cell| &cells[cell]).copied().collect();
            }
            out.row_mut(row).assign(&aview1(&sites.among(&sites.nearest(point, &near))));
        }
        Ok(())
    })
}

/// Enters a site into a list of at most `most`.
#[inline(always)]
fn offer(list: &mut Nearest, most: usize, distance: f32, site: usize) {
    if list.len() < most || distance < list[most - 1].0 {
        list.truncate(most - 1);
        list.insert(list.partition_point(|known| known.0 <= distance), (distance, site));
    }
}

impl Sites {
    pub fn place(&self, site: usize) -> Place {
        [self.places[(site, 0)], self.places[(site, 1)]]
    }

    /// For each of these sites, the `others` that are nearest to it. None is empty: a site that is
    /// nearest to none gets its own nearest.
    fn cells(&self, others: &Self, context: &Context) -> Result<Vec<Vec<usize>>> {
        let (backend, mut nearest) = (context.chosen_backend(), vec![0; others.points.nrows()]);
        Pass::over(&others.points).within(context).sum_with(&mut nearest, 0, |tile, own, _| {
            let lists = self.shortlists(tile.block.into_dense().view(), 1, backend);
            own.iter_mut().zip(lists).for_each(|(own, list)| *own = list[0].1);
            Ok(())
        })?;
        let mut cells = group_by_label(nearest.into_iter(), self.points.nrows());
        for (site, cell) in cells.iter_mut().enumerate().filter(|cell| cell.1.is_empty()) {
            let point = self.points.slice(ndarray::s![site..=site, ..]);
            cell.push(others.shortlists(point, 1, backend)[0][0].1);
        }
        Ok(cells)
    }

    /// The `count` nearest to each of the `points`, by one product. Its distances only rank.
    fn shortlists(&self, points: ArrayView2<f32>, count: usize, backend: Backend) -> Vec<Nearest> {
        let own = self.points.contiguous().chunks(self.points.ncols());
        let mut halves = vec![0.0; own.len()];
        vectorize!(|| for (half, site) in halves.iter_mut().zip(own) {
            *half = 0.5 * dot(site, site);
        });
        let list = |products: &[f32]| {
            let mut list = Vec::with_capacity(count);
            for (site, (half, product)) in halves.iter().zip(products).enumerate() {
                offer(&mut list, count, half - product, site);
            }
            list
        };
        backend
            .product(points, self.points.t())
            .contiguous()
            .chunks(halves.len())
            .map(list)
            .collect()
    }

    /// The nearest to `point` of these `sites`.
    fn nearest(&self, point: &[f32], sites: &[usize]) -> Nearest {
        let (mut list, mut gaps) = (Vec::with_capacity(NEAREST), point.to_vec());
        vectorize!(|| {
            for &site in sites {
                let own = &self.points.contiguous()[site * point.len()..][..point.len()];
                gaps.iter_mut().zip(point.iter().zip(own)).for_each(|(gap, (a, b))| *gap = a - b);
                offer(&mut list, NEAREST, dot(&gaps, &gaps), site);
            }
        });
        list
    }

    /// A weighted mean of the places of those `near` sites that lie together: the mean of all could
    /// fall between two clusters. A row that is a site gets its place.
    fn among(&self, near: &Nearest) -> Place {
        let (least, most) = (near[0].0, near[near.len() - 1].0);
        // Weights like Shepard's, which fade to nothing at the last site, so that places do not jump.
        let weigh = |distance: f32| match distance > least {
            true => (least / distance * ((most - distance) / (most - least))).sqrt(),
            false => 1.0,
        };
        let sites = Vec::from_iter(near.iter().map(|site| (weigh(site.0), self.place(site.1))));
        let seen_from = |centre: Place| {
            let fading = move |place| (1.0 + squared_gap(centre, place) / REACH).powi(-2);
            sites.iter().map(move |&(weight, place)| (weight * fading(place), place))
        };
        let support = |centre: Place| seen_from(centre).map(|site| site.0).sum::<f32>();
        let best = tensor::order::least(sites.iter().map(|site| -f64::from(support(site.1))));
        let centre = sites[best].1;
        let shift = |axis: usize| {
            seen_from(centre)
                .map(|(weight, place)| weight * (place[axis] - centre[axis]))
                .sum::<f32>()
        };
        [0, 1].map(|axis| centre[axis] + shift(axis) / support(centre))
    }
}

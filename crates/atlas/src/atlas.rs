//! The order of a fit, and what is kept of it.

use std::collections::HashSet;

use ndarray::Array2;
use preprocess::Transform;
use spectral::{Affinity, Neighbours};
use tensor::{Contiguous, Matrix};
use training::{
    Context, Pass, Random, Result, RowGraph, Rows, Subset, check, picked, stage, stored_by_field,
};

use crate::placing::{Sites, place_rows};
use crate::{landmarks, layout, reduction};

/// The most rows in a graph that is built here.
const MOST_NODES: usize = 80_000;

/// Places new rows on the map that it was fitted with.
#[derive(Clone, Debug, PartialEq)]
pub struct Atlas {
    /// From rows to the points that the landmarks lie among.
    reduction: Option<Transform>,
    /// Too few rows leave neither.
    landmarks: Option<Sites>,
    columns: usize,
}

stored_by_field!(Atlas { reduction, landmarks, columns }.checked());

impl Atlas {
    /// Maps `points`, and gives the x and the y of each. A `graph` among some of them saves the
    /// search for neighbours. Fails if there is no row, or a value is not finite.
    pub fn fit(
        points: &dyn Rows,
        graph: Option<RowGraph>,
        seed: u64,
        context: &Context,
    ) -> Result<(Self, Array2<f32>)> {
        stage!("map");
        check::not_empty(points)?;
        let count = points.row_count();
        check::parts(graph.as_ref().is_none_or(|graph| is_among(graph, count)), "graph")?;
        context.install(|| {
            let context = &context.silent();
            let reduction = reduction::fit(points, seed, context)?;
            let reduced = |rows: &[usize]| {
                let x = Subset::new(points, rows);
                Pass::over(&reduction::view(&reduction, &x, context)?).within(context).collect()
            };
            let (at_nodes, RowGraph { rows, links }) = match graph {
                Some(graph) => (reduced(&graph.rows)?, graph),
                None => {
                    let drawn = Random::new(seed).subset(count, MOST_NODES);
                    own_graph(reduced(&drawn)?, &drawn, seed, context)?
                }
            };
            let links = layout::strongest(&links);
            let places = layout::settle(&links, at_nodes.view(), seed, context)?;
            let nodes = Sites { points: at_nodes, places: places.into() };
            let landmarks = landmarks::among(&nodes, &links);
            let mut places = Array2::zeros((count, 2));
            let mut put = |rows: &[usize], found: &Array2<f32>| {
                rows.iter().zip(found.rows()).for_each(|(&row, place)| places.set_row(row, place));
            };
            put(&rows, &nodes.places);
            let others = Vec::from_iter((0..count).filter(|row| rows.binary_search(row).is_err()));
            if !others.is_empty() {
                let x = Subset::new(points, &others);
                let x = reduction::view(&reduction, &x, context)?;
                put(&others, &place_rows(&x, &nodes, landmarks.as_ref(), context)?);
            }
            let reduction = landmarks.is_some().then_some(reduction);
            Ok((Self { reduction, landmarks, columns: points.column_count() }, places))
        })
    }

    /// The x and the y of each row, among its nearest landmarks. An atlas of fewer than five
    /// different rows has none, and gives the origin.
    pub fn place(&self, points: &dyn Rows, context: &Context) -> Result<Array2<f32>> {
        check::width(points, self.columns)?;
        let (Some(reduction), Some(landmarks)) = (&self.reduction, &self.landmarks) else {
            return Ok(Array2::zeros((points.row_count(), 2)));
        };
        let reduced = reduction::view(reduction, points, context)?;
        context.install(|| place_rows(&reduced, landmarks, None, context))
    }

    fn checked(self) -> Result<Self> {
        let parts = self.reduction.as_ref().zip(self.landmarks.as_ref());
        let fits = parts.is_none_or(|(reduction, Sites { points, places })| {
            (reduction.columns(), reduction.output_columns()) == (self.columns, points.ncols())
                && !points.is_empty()
                && places.dim() == (points.nrows(), 2)
                && points.iter().chain(places).all(|value| value.abs() <= reduction::LARGEST * 2.0)
        });
        check::parts(fits, "map").map(|()| self)
    }
}

/// Whether it is a graph among so many rows.
fn is_among(RowGraph { rows, links }: &RowGraph, count: usize) -> bool {
    rows.is_sorted_by(|a, b| a < b)
        && rows.last().is_some_and(|&last| last < count)
        && [links.nrows(), links.ncols()] == [rows.len(); 2]
        && links.values().iter().all(|weight| weight.is_finite())
}

/// The different ones of the `points` of the `drawn` rows, and their graph. Copies would be each
/// other's only neighbours.
fn own_graph(
    points: Array2<f32>,
    drawn: &[usize],
    seed: u64,
    context: &Context,
) -> Result<(Array2<f32>, RowGraph)> {
    let mut seen = HashSet::new();
    let bits = |row: &[f32]| Vec::from_iter(row.iter().map(|value| (value + 0.0).to_bits()));
    let rows = points.contiguous().chunks(points.ncols()).enumerate();
    let kept = Vec::from_iter(rows.filter(|row| seen.insert(bits(row.1))).map(|row| row.0));
    let points = points.rows_at(&kept);
    let count = layout::LINKS.min(kept.len().div_ceil(3));
    let found =
        Neighbours::find_approximately(points.view(), Affinity::Fuzzy, count, seed, context);
    let links = found?.graph(count).links().clone();
    Ok((points, RowGraph { rows: picked(drawn, &kept), links }))
}

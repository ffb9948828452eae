//! The order of a fit, and what is kept of it.

use std::collections::HashSet;

use ndarray::Array2;
use preprocess::Transform;
use spectral::{Affinity, Neighbours};
use tensor::{Contiguous, Matrix, stacked};
use training::{
    Context, Pass, Random, Result, RowGraph, Rows, TILE_ROWS, check, parallel, picked, stage,
    stored_by_field,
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
            let view = reduction::view(&reduction, points, context)?;
            let is_held = context.can_hold((4 * count * view.column_count()) as u64);
            let held =
                is_held.then(|| Pass::over(&view).tile_rows(TILE_ROWS).within(context).collect());
            let held = held.transpose()?;
            let x = held.as_ref().map_or(&view as &dyn Rows, |held| held);
            let reduced = |rows: &[usize]| by_tiles(x, rows, context);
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
            let others = Vec::from_iter((0..count).filter(|row| rows.binary_search(row).is_err()));
            let place = |x: &dyn Rows| place_rows(x, &nodes, landmarks.as_ref(), context);
            let put = |mut all: Array2<f32>, rows: &[usize], found: &Array2<f32>| {
                rows.iter().zip(found.rows()).for_each(|(&row, place)| all.set_row(row, place));
                all
            };
            let places = match others.len() {
                0 => Array2::zeros((count, 2)),
                1..=MOST_NODES => {
                    put(Array2::zeros((count, 2)), &others, &place(&reduced(&others)?)?)
                }
                _ => place(x)?,
            };
            let places = put(places, &rows, &nodes.places);
            let reduction = landmarks.is_some().then(|| reduction.clone());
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

/// These rising `rows` of `x`, read by whole tiles: a model's view takes as long for one row as for dozens.
fn by_tiles(x: &dyn Rows, rows: &[usize], context: &Context) -> Result<Array2<f32>> {
    let tiles = Vec::from_iter(rows.chunk_by(|a, b| a / TILE_ROWS == b / TILE_ROWS));
    let parts = parallel::try_map(tiles, |rows| {
        context.check_cancelled()?;
        let first = rows[0] / TILE_ROWS * TILE_ROWS;
        let tile = x.block(first..x.row_count().min(first + TILE_ROWS))?.into_dense();
        Ok(tile.view().rows_at(&Vec::from_iter(rows.iter().map(|row| row - first))))
    })?;
    Ok(stacked(&Vec::from_iter(parts.iter().map(|part| part.view()))))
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

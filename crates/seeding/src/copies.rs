//! Rows that repeat another, exactly or nearly. They would be each other's only neighbours.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};
use ndarray::Array2;
use tensor::{ByRow, Contiguous, Matrix, order};
use training::{Context, Moments, Pass, Random, Result, Rows, Subset, TILE_ROWS, picked};

/// Rows are sketched along random directions, so many for each of two grids.
const GRID_DIMS: usize = 8;
/// The side of a grid's cell, in the sketch's deviations. Rows are near copies if they alone fill a cell
/// and differ by the second number, which chance seldom gives.
const CELL: (f32, f32) = (0.3, 0.03);
/// More rows than this in one spot are a cluster, and so are any if that leaves fewer than so many
/// rows for each cluster.
const MOST_COPIES: usize = 20;
const ROWS_PER_CLUSTER: usize = 10;

/// The `known` rows and `count` random ones, in rising order, and without copies unless too few would
/// be left for `k` clusters.
pub fn distinct(
    x: &dyn Rows,
    known: &[usize],
    count: usize,
    k: usize,
    seed: u64,
    context: &Context,
) -> Result<Vec<usize>> {
    training::stage!("copies");
    let rows = [known, &Random::new(seed).subset(x.row_count(), count)].concat();
    // Beside a column that dwarfs the others, different rows would look alike.
    let few = Subset::new(x, &rows[..rows.len().min(TILE_ROWS)]);
    let mut factors = Moments::of(&few, context)?.unit_factors(0.0);
    let mut varying = Vec::from_iter(factors.iter().copied().filter(|&factor| factor > 0.0));
    let middle = varying.len() / 2;
    let usual = if varying.is_empty() { 1.0 } else { order::nth(&mut varying, middle) };
    factors.mapv_inplace(|factor| if factor > 0.0 { factor.min(usual) } else { usual });
    let directions =
        Random::new(seed).normal_matrix(x.column_count(), 2 * GRID_DIMS).times_rows(factors.view());
    let hasher = FixedState::default();
    let mut marks = vec![(0, [0.0; 2 * GRID_DIMS]); rows.len()];
    let subset = Subset::new(x, &rows);
    Pass::over(&subset).within(context).sum_with(&mut marks, 0, |tile, own, _| {
        let sketches = tile.block.product(directions.view(), context.chosen_backend());
        for (row, (hash, sketch)) in own.iter_mut().enumerate() {
            let (columns, values) = tile.block.stored_row(row);
            // Adding zero makes the two zeros one.
            let bits = Vec::from_iter(values.iter().map(|value| (value + 0.0).to_bits()));
            *hash = hasher.hash_one((columns, bits));
            *sketch = std::array::from_fn(|dim| sketches[(row, dim)]);
        }
        Ok(())
    })?;
    let mut seen = HashSet::default();
    let exact = Vec::from_iter((0..rows.len()).filter(|&place| seen.insert(marks[place].0)));
    let sketches = Array2::from(Vec::from_iter(exact.iter().map(|&place| marks[place].1)));
    let near = picked(&exact, &without_near_copies(&sketches));
    let places = match (near.len() >= ROWS_PER_CLUSTER * k, exact.len() >= k) {
        (true, _) => near,
        (_, true) => exact,
        _ => Vec::from_iter(0..rows.len()),
    };
    let mut rows = [known, &picked(&rows, &places)].concat();
    rows.sort_unstable();
    rows.dedup();
    Ok(rows)
}

/// The places of the `sketches` that are no near copy of an earlier one.
fn without_near_copies(sketches: &Array2<f32>) -> Vec<usize> {
    let variance = sketches.column_variances().sum() / sketches.ncols() as f32;
    let sketch = |place: usize| &sketches.contiguous()[place * 2 * GRID_DIMS..][..2 * GRID_DIMS];
    let are_near = |a: usize, b: usize| {
        let squares = sketch(a).iter().zip(sketch(b)).map(|(a, b)| (a - b).powi(2));
        squares.sum::<f32>() < CELL.1.powi(2) * variance * sketches.ncols() as f32
    };
    let (mut is_copy, side) = (vec![false; sketches.nrows()], CELL.0 * variance.sqrt());
    for grid in [0, GRID_DIMS] {
        let mut cells: HashMap<[i32; GRID_DIMS], Vec<usize>> = HashMap::default();
        for place in 0..sketches.nrows() {
            let cell = std::array::from_fn(|dim| (sketch(place)[grid + dim] / side).floor() as i32);
            cells.entry(cell).or_default().push(place);
        }
        for places in cells.values().filter(|places| places.len() <= MOST_COPIES) {
            if places[1..].iter().all(|&other| are_near(places[0], other)) {
                places[1..].iter().for_each(|&place| is_copy[place] = true);
            }
        }
    }
    let kept = Vec::from_iter((0..is_copy.len()).filter(|&place| !is_copy[place]));
    // A few are chance, or a small and tight cluster.
    if 5 * kept.len() < 4 * is_copy.len() { kept } else { Vec::from_iter(0..is_copy.len()) }
}

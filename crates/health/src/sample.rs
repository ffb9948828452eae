//! A few rows, from which each column's centre and ordinary range are estimated.

use std::collections::BTreeMap;

use training::{Random, Result, Rows, SparseRows, Subset, Tensor};

/// Enough for a median within a tenth of a deviation, and little beside any fit.
const ROWS: usize = 256;
/// Wide data gets fewer rows, down to [`FEWEST_ROWS`], so that the sample stays this small.
const VALUES: usize = 1 << 17;
const FEWEST_ROWS: usize = 64;
/// A sparse column is studied if at least one sampled row in so many has a value there.
const SPARSEST: usize = 8;
/// Values are wild beyond a gap in which the distance from the median grows this many times. No
/// benchmark set has such a gap, though some have heavy tails.
pub const GAP: f32 = 10.0;
/// At most one value in so many of a column is wild. More of them are a part of the data.
pub const RAREST: usize = 10;

/// The sampled values of one column.
pub struct Column {
    pub index: usize,
    /// In the rows' order. Missing values are replaced by the median.
    pub values: Vec<f32>,
    pub median: f32,
    /// The largest distance from the median that is not wild.
    pub reach: f32,
    /// Whether most values are one and the same, so that they give no scale.
    pub is_flat: bool,
    /// Whether all sampled values are missing.
    pub is_empty: bool,
}

pub struct Sample {
    /// The rows' numbers, rising.
    pub numbers: Vec<usize>,
    pub rows: Tensor<'static>,
    /// All columns of dense data, and the well-filled ones of sparse data.
    pub columns: Vec<Column>,
    /// The reach of the whole table, which stands in for that of flat and unstudied columns.
    pub pooled_reach: f32,
}

impl Sample {
    pub fn of(x: &dyn Rows) -> Result<Self> {
        let width = if x.is_sparse() { 1 } else { x.column_count() };
        let count = (VALUES / width).clamp(FEWEST_ROWS, ROWS);
        let numbers = Random::new(0).subset(x.row_count(), count);
        let (rows, columns, mut reaches) = match Subset::with_missing(x, &numbers)
            .block(0..numbers.len())?
        {
            Tensor::Dense(dense) => {
                let columns = dense.columns().into_iter().enumerate();
                let columns =
                    columns.map(|(index, values)| Column::new(index, values.to_vec())).collect();
                (Tensor::Dense(dense.as_standard_layout().into_owned().into()), columns, Vec::new())
            }
            Tensor::Sparse(sparse) => {
                let sizes =
                    sparse.values().iter().map(|value| value.abs()).filter(|size| size.is_finite());
                let (columns, reach) = (filled_columns(&sparse), reach_of(sizes.collect(), 0.0));
                (Tensor::Sparse(sparse), columns, vec![reach])
            }
        };
        let mut columns: Vec<Column> = columns;
        let furthest = |column: &Column| {
            column
                .values
                .iter()
                .fold(0.0, |most: f32, value| most.max((value - column.median).abs()))
        };
        let ordinary = columns
            .iter()
            .filter(|column| !column.is_flat)
            .fold(0.0, |most: f32, column| most.max(column.reach));
        let flat = columns
            .iter()
            .filter(|column| column.is_flat)
            .map(furthest)
            .filter(|&distance| distance > 0.0);
        let flat: Vec<f32> = flat.collect();
        // A few flat columns are judged by the others, and many by one another.
        reaches.extend([
            ordinary,
            if flat.len() < RAREST && ordinary > 0.0 { 0.0 } else { reach_of(flat, ordinary) },
        ]);
        let pooled_reach = reaches.into_iter().fold(0.0, f32::max);
        for column in columns.iter_mut().filter(|column| column.is_flat) {
            column.reach = reach_of(column.distances(), pooled_reach);
        }
        Ok(Self { numbers, rows, columns, pooled_reach })
    }
}

fn filled_columns(sparse: &SparseRows) -> Vec<Column> {
    let mut counts = vec![0_u16; sparse.ncols()];
    let entries =
        || (0..sparse.nrows()).flat_map(|row| sparse.entries(row).map(move |entry| (row, entry)));
    entries().for_each(|(_, (column, _))| counts[column as usize] += 1);
    let mut columns = BTreeMap::new();
    for (row, (column, value)) in entries() {
        if SPARSEST * usize::from(counts[column as usize]) >= sparse.nrows() {
            columns.entry(column as usize).or_insert_with(|| vec![0.0; sparse.nrows()])[row] =
                value;
        }
    }
    columns.into_iter().map(|(index, values)| Column::new(index, values)).collect()
}

impl Column {
    fn new(index: usize, mut values: Vec<f32>) -> Self {
        let mut known: Vec<f32> =
            values.iter().copied().filter(|value| value.is_finite()).collect();
        let middle = known.len() / 2;
        let median = if known.is_empty() {
            0.0
        } else {
            *known.select_nth_unstable_by(middle, f32::total_cmp).1
        };
        let is_flat = 2 * known.iter().filter(|&&value| value == median).count() > known.len()
            || known.is_empty();
        values.iter_mut().filter(|value| !value.is_finite()).for_each(|value| *value = median);
        let column =
            Self { index, values, median, reach: 0.0, is_flat, is_empty: known.is_empty() };
        Self { reach: if is_flat { 0.0 } else { reach_of(column.distances(), 0.0) }, ..column }
    }

    fn distances(&self) -> Vec<f32> {
        self.values.iter().map(|value| (value - self.median).abs()).collect()
    }

    /// The values as distances from the median, with wild ones drawn in to the reach.
    pub fn tamed(&self) -> impl Iterator<Item = f64> {
        self.values
            .iter()
            .map(|value| f64::from((value - self.median).clamp(-self.reach, self.reach)))
    }

    /// The variance of the [tamed](Self::tamed) values.
    pub fn variance(&self) -> f64 {
        let (sum, squares) = self
            .tamed()
            .fold((0.0, 0.0), |(sum, squares), value| (sum + value, squares + value * value));
        let count = self.values.len() as f64;
        (squares / count - (sum / count).powi(2)).max(0.0)
    }
}

/// The largest of `distances` below the first wide gap among the largest few, and at least `floor`.
fn reach_of(mut distances: Vec<f32>, floor: f32) -> f32 {
    // A sample may hold twice its share of the wild values.
    let Some(ordinary) = distances.len().checked_sub(1 + 2 * distances.len() / RAREST) else {
        return floor;
    };
    let (_, &mut bulk, tail) = distances.select_nth_unstable_by(ordinary, f32::total_cmp);
    let (mut reach, most) = (bulk.max(floor), tail.iter().copied().fold(bulk, f32::max));
    if most <= GAP * reach {
        return most.max(reach);
    }
    tail.sort_unstable_by(f32::total_cmp);
    for &mut distance in tail {
        if distance <= GAP * reach {
            reach = reach.max(distance);
        }
    }
    reach
}

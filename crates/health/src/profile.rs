//! What the columns are, as a fixed sample of the rows shows it. Each question about the kind of data
//! has its one rule here.

use std::collections::BTreeMap;
use tensor::order;

use training::{Random, Result, Rows, SparseRows, Subset, Tensor, parallel};

/// Enough for a median within a tenth of a deviation, and little beside any fit.
const ROWS: usize = 256;
/// Wide data gets fewer rows, down to [`FEWEST_ROWS`], so that the sample stays this small.
const VALUES: usize = 1 << 17;
const FEWEST_ROWS: usize = 64;
const JOB_COLUMNS: usize = 1024;
/// A sparse column is studied if at least one sampled row in so many has a value there.
const SPARSEST: usize = 8;
/// Values are outliers beyond a gap in which the distance from the median grows this many times. No
/// benchmark set has such a gap, though some have heavy tails.
pub const GAP: f32 = 10.0;
/// At most one value in so many of a column is an outlier. More of them are a part of the data.
pub const RAREST: usize = 10;

/// Word and gene counts have more zeros than this share, and so do digits on black. Measurements,
/// embeddings and photographs have far fewer.
const MOSTLY_ZEROS: f64 = 0.75;
/// Tallies have so many columns or more, and this share of their values above 0 are 1 or 2.
const TALLIES: (usize, f64) = (100, 0.1);
/// Scales are uneven if the widest column deviates this many times as much as the median one.
const UNEVEN_SCALES: f64 = 1.5;
/// Units are mixed if it deviates this many times as much as the narrowest tenth of the columns. More
/// columns than the second number are pixels, words or an embedding, which share their unit.
const MIXED_UNITS: (f64, usize) = (10.0, 128);

/// The sampled values of one column.
pub struct Column {
    pub index: usize,
    /// In the rows' order. Missing values are replaced by the median.
    pub values: Vec<f32>,
    pub median: f32,
    /// The largest distance from the median that is not an outlier.
    pub radius: f32,
    /// Whether most values are one and the same, so that they give no scale.
    pub is_mostly_constant: bool,
    /// How many of the sampled values are not missing.
    pub known: usize,
}

/// What kind of data some rows are. Every automatic choice that depends on that reads it here.
///
/// It looks at 64 to 256 rows, drawn with a fixed seed, and passes over missing values.
pub struct DataProfile {
    /// The sampled rows' numbers, rising.
    pub(crate) numbers: Vec<usize>,
    pub(crate) rows: Tensor<'static>,
    /// All columns of dense data, and the well-filled ones of sparse data.
    pub(crate) columns: Vec<Column>,
    /// The radius of the whole table, which stands in for that of mostly constant and unstudied columns.
    pub(crate) pooled_radius: f32,
}

impl DataProfile {
    /// Whether three quarters of the values or more are 0, however the rows are stored.
    pub fn is_mostly_zeros(&self) -> bool {
        let ((rows, columns), values) = (self.rows.dim(), self.rows.stored_values());
        let filled = values.iter().filter(|&&value| value != 0.0).count();
        filled as f64 <= (1.0 - MOSTLY_ZEROS) * (rows * columns) as f64
    }

    /// Whether some value is below 0.
    pub fn has_negatives(&self) -> bool {
        self.rows.stored_values().iter().any(|&value| value < 0.0)
    }

    /// Whether the values are like counts of words or genes: mostly zeros, and never negative.
    pub fn are_counts(&self) -> bool {
        self.is_mostly_zeros() && !self.has_negatives()
    }

    /// Whether the values are tallies of words or molecules as they were taken, so that a row's total
    /// is its length or its depth. Unlike pixels, they are whole numbers that grow rarer as they grow.
    pub fn are_raw_counts(&self) -> bool {
        let values = self.rows.stored_values();
        let within =
            |low: f32, high: f32| values.iter().filter(|v| (low..=high).contains(v)).count();
        let (small, filled) = (within(1.0, 2.0), within(1.0, f32::MAX));
        self.rows.dim().1 >= TALLIES.0
            && values.iter().all(|&value| value >= 0.0 && value.fract() == 0.0)
            && small as f64 > TALLIES.1 * filled as f64
            && (self.is_mostly_zeros() || small < filled && 4 * small > 5 * within(4.0, 5.0))
    }

    /// Whether the columns' deviations differ enough for standardising them to matter.
    pub fn has_uneven_scales(&self) -> bool {
        self.widest_over(0.5) > UNEVEN_SCALES
    }

    /// Whether it is a table whose columns are in different units.
    pub fn has_mixed_units(&self) -> bool {
        self.rows.dim().1 <= MIXED_UNITS.1 && self.widest_over(0.1) > MIXED_UNITS.0
    }

    /// The largest deviation over the one at this `quantile`, among the columns that vary.
    fn widest_over(&self, quantile: f64) -> f64 {
        let mut variances: Vec<f64> = self.columns.iter().map(Column::variance).collect();
        variances.retain(|&variance| variance > 0.0);
        order::sort_by(&mut variances, |&variance| variance);
        let Some(last) = variances.len().checked_sub(1) else { return 1.0 };
        (variances[last] / variances[(quantile * last as f64) as usize]).sqrt()
    }

    /// Fails if `x` is empty or cannot be read.
    pub fn of(x: &dyn Rows) -> Result<Self> {
        training::check::not_empty(x)?;
        let width = if x.is_sparse() { 1 } else { x.column_count() };
        let count = (VALUES / width).clamp(FEWEST_ROWS, ROWS);
        let numbers = Random::new(0).subset(x.row_count(), count);
        let rows = Subset::with_missing(x, &numbers).block(0..numbers.len())?.into_owned();
        let (mut columns, mut radii): (Vec<Column>, _) = match &rows {
            Tensor::Dense(dense) => {
                let study = |first: usize| {
                    let some = first..dense.ncols().min(first + JOB_COLUMNS);
                    Vec::from_iter(
                        some.map(|index| Column::new(index, dense.column(index).to_vec())),
                    )
                };
                let parts = parallel::map((0..dense.ncols()).step_by(JOB_COLUMNS), study);
                (parts.into_iter().flatten().collect(), Vec::new())
            }
            Tensor::Sparse(sparse) => {
                let sizes = sparse.values().iter().map(|v| v.abs()).filter(|size| size.is_finite());
                (filled_columns(sparse), vec![radius_of(sizes.collect(), 0.0)])
            }
        };
        let (constant, varied): (Vec<&Column>, Vec<_>) =
            columns.iter().partition(|column| column.is_mostly_constant);
        let ordinary = varied.iter().map(|column| column.radius).fold(0.0, f32::max);
        let furthest =
            constant.iter().map(|column| column.distances().into_iter().fold(0.0, f32::max));
        let furthest: Vec<f32> = furthest.filter(|&distance| distance > 0.0).collect();
        // A few mostly constant columns are judged by the others, and many by one another.
        let are_few = furthest.len() < RAREST && ordinary > 0.0;
        radii.push(if are_few { ordinary } else { radius_of(furthest, ordinary) });
        let pooled_radius = radii.into_iter().fold(0.0, f32::max);
        for column in columns.iter_mut().filter(|column| column.is_mostly_constant) {
            column.radius = radius_of(column.distances(), pooled_radius);
        }
        Ok(Self { numbers, rows, columns, pooled_radius })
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
        let median = if known.is_empty() { 0.0 } else { order::nth(&mut known, middle) };
        let is_mostly_constant = 2 * known.iter().filter(|&&value| value == median).count()
            > known.len()
            || known.is_empty();
        values.iter_mut().filter(|value| !value.is_finite()).for_each(|value| *value = median);
        let column =
            Self { index, values, median, radius: 0.0, is_mostly_constant, known: known.len() };
        Self {
            radius: if is_mostly_constant { 0.0 } else { radius_of(column.distances(), 0.0) },
            ..column
        }
    }

    pub fn is_whole(&self) -> bool {
        self.values.iter().all(|value| value.fract() == 0.0)
    }

    pub fn is_ordered(&self) -> bool {
        self.values.is_sorted() || self.values.iter().rev().is_sorted()
    }

    /// The number of different values.
    pub fn distinct(&self) -> usize {
        let mut values = self.values.clone();
        order::sort(&mut values);
        values.dedup();
        values.len()
    }

    fn distances(&self) -> Vec<f32> {
        self.values.iter().map(|value| (value - self.median).abs()).collect()
    }

    /// The values as distances from the median, with outliers cut to the radius.
    pub fn clipped(&self) -> impl Iterator<Item = f64> {
        self.values
            .iter()
            .map(|value| f64::from((value - self.median).clamp(-self.radius, self.radius)))
    }

    /// The variance of the [clipped](Self::clipped) values.
    pub fn variance(&self) -> f64 {
        let (sum, squares) = self
            .clipped()
            .fold((0.0, 0.0), |(sum, squares), value| (sum + value, squares + value * value));
        let count = self.values.len() as f64;
        (squares / count - (sum / count).powi(2)).max(0.0)
    }
}

/// The largest of `distances` below the first wide gap among the largest few, and at least `floor`.
fn radius_of(mut distances: Vec<f32>, floor: f32) -> f32 {
    // A sample may hold twice its share of the outliers.
    let Some(ordinary) = distances.len().checked_sub(1 + 2 * distances.len() / RAREST) else {
        return floor;
    };
    let (bulk, tail) = (order::nth(&mut distances, ordinary), &mut distances[ordinary + 1..]);
    let (mut radius, most) = (bulk.max(floor), tail.iter().copied().fold(bulk, f32::max));
    if most <= GAP * radius {
        return most.max(radius);
    }
    order::sort(tail);
    for &mut distance in tail {
        if distance <= GAP * radius {
            radius = radius.max(distance);
        }
    }
    radius
}

//! The scales on which counts and amounts are compared.

use ndarray::Array1;
use preprocess::Stage;
use tensor::{Tensor, order};

/// A column is taken by its logarithm if that leaves under half of a skewness of more than this.
const SKEWED: f64 = 1.5;
/// More columns than this are pixels or features, whose tails are their signal.
const MOST_AMOUNTS: usize = 128;

/// `ln(1 + x)` times idf, at unit length, so that large counts do not decide everything.
pub fn log_counts(rows: &Tensor) -> Vec<Stage> {
    let (count, columns) = rows.dim();
    let (mut used, mut log_sum) = (vec![0_usize; columns], 0.0);
    rows.for_each_stored(|_, column, value| {
        if value > 0.0 {
            used[column] += 1;
            log_sum += f64::from(value.ln());
        }
    });
    let filled = used.iter().sum::<usize>() as f64;
    // The typical value counts as one, so that the units do not matter.
    let unit = Array1::from_elem(columns, (-log_sum / filled.max(1.0)).exp().min(1e37) as f32);
    let idf = used.iter().map(|&used| (count as f32 / (1 + used) as f32).ln().max(0.0)).collect();
    vec![Stage::Scale(unit), Stage::Log, Stage::Scale(idf), Stage::Normalize]
}

fn totals(rows: &Tensor) -> Vec<f32> {
    let mut totals = vec![0.0; rows.dim().0];
    rows.for_each_stored(|row, _, value| totals[row] += value);
    totals
}

/// The logarithm of each row's total, less their mean.
pub fn log_totals(rows: &Tensor) -> Array1<f32> {
    let logarithms = Array1::from(totals(rows)).mapv_into(|total| total.clamp(1.0, f32::MAX).ln());
    &logarithms - logarithms.mean().unwrap_or(0.0)
}

/// `ln(1 + x)` of counts that are scaled to the median row's total.
pub fn equal_depth(rows: &Tensor) -> Vec<Stage> {
    let (count, columns) = rows.dim();
    let depth = order::nth(&mut totals(rows), count / 2).clamp(1.0, f32::MAX);
    vec![Stage::Shares, Stage::Scale(Array1::from_elem(columns, depth)), Stage::Log]
}

/// The number of columns that are skewed amounts, and their logarithms. The others are first made so
/// small that `ln(1 + x)` is a straight line.
pub fn logarithms(rows: &Tensor) -> (usize, Vec<Stage>) {
    let Tensor::Dense(rows) = rows else { return (0, Vec::new()) };
    if rows.ncols() > MOST_AMOUNTS {
        return (0, Vec::new());
    }
    let (mut factors, mut amounts) = (Vec::new(), 0);
    for column in rows.columns() {
        let mut sizes = Vec::from_iter(column.iter().map(|v| v.abs()).filter(|&size| size > 1e-30));
        let (largest, low) = (sizes.iter().copied().fold(1e-30, f32::max), sizes.len() / 50);
        let unit = if sizes.is_empty() { 1.0 } else { order::nth(&mut sizes, low) };
        let skew = |scale: &dyn Fn(f64) -> f64| {
            skewness(column.iter().map(|&v| scale(v.into())).collect())
        };
        let own = skew(&|value| value);
        let is_amount = own > SKEWED
            && column.iter().all(|&value| value >= 0.0)
            && skew(&|value| (value / f64::from(unit)).ln_1p()).abs() < own / 2.0;
        factors.push(if is_amount { unit.recip() } else { 0.01 / largest });
        amounts += usize::from(is_amount);
    }
    (amounts, vec![Stage::Scale(factors.into()), Stage::Log])
}

fn skewness(values: Vec<f64>) -> f64 {
    let mean =
        |of: &dyn Fn(f64) -> f64| values.iter().map(|&v| of(v)).sum::<f64>() / values.len() as f64;
    let centre = mean(&|value| value);
    mean(&|value| (value - centre).powi(3)) / mean(&|value| (value - centre).powi(2)).powf(1.5)
}

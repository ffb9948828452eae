//! How a cluster's mean differs from that of all other rows, in deviations of each column.
//!
//! For a word this is the gap between its shares of the rows inside and outside, over
//! `√(p (1 − p))`. So a word that all clusters use alike scores 0, in any language.

use training::{LEAST_SUMMARY_ROWS, Result, Rows, SparseRows, TILE_ROWS, parallel};

/// The sampled rows, with each column's mean and deviation.
pub struct Contrast<'a> {
    tiles: Vec<SparseRows>,
    weights: &'a [f64],
    total: f64,
    means: Vec<f64>,
    /// 0 for a column that cannot tell anything.
    deviations: Vec<f64>,
}

impl<'a> Contrast<'a> {
    /// Each row of `x` stands for as many as its weight says.
    pub fn of(x: &dyn Rows, weights: &'a [f64]) -> Result<Self> {
        let tiles = parallel::try_map((0..weights.len()).step_by(TILE_ROWS), |first| {
            Ok(x.block(first..weights.len().min(first + TILE_ROWS))?.into_sparse())
        })?;
        let total: f64 = weights.iter().sum();
        let mut own = Self { tiles, weights, total, means: Vec::new(), deviations: Vec::new() };
        // The weight that is known, the sums of the values and their squares, and the rows with one.
        let mut sums = vec![(total, 0.0, 0.0, 0); x.column_count()];
        for (row, weight) in weights.iter().enumerate() {
            for (column, value) in own.entries(row) {
                let (known, sum, squares, rows) = &mut sums[column];
                if value.is_finite() {
                    (*sum, *squares) = (*sum + weight * value, *squares + weight * value * value);
                    *rows += usize::from(value != 0.0);
                } else {
                    *known -= weight;
                }
            }
        }
        for (known, sum, squares, rows) in sums {
            let (mean, square) = (sum / known, squares / known);
            let variance = square - mean * mean;
            let varies = rows >= LEAST_SUMMARY_ROWS && variance > 1e-12 * square;
            own.means.push(mean);
            own.deviations.push(if varies { variance.sqrt() } else { 0.0 });
        }
        Ok(own)
    }

    pub fn mean(&self, column: usize) -> f64 {
        self.means[column]
    }

    fn entries(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        let entries = self.tiles[row / TILE_ROWS].entries(row % TILE_ROWS);
        entries.map(|(column, value)| (column as usize, value.into()))
    }

    /// Each column's effect for the cluster of these `members`, and the size that chance gives one.
    pub fn effects(&self, members: &[usize]) -> (Vec<f64>, f64) {
        let (mut sums, mut inside) = (vec![0.0; self.means.len()], 0.0);
        for &row in members {
            inside += self.weights[row];
            for (column, value) in self.entries(row) {
                let value = if value.is_finite() { value } else { self.means[column] };
                sums[column] += self.weights[row] * value;
            }
        }
        let others = self.weights.len() - members.len();
        for ((sum, mean), &deviation) in sums.iter_mut().zip(&self.means).zip(&self.deviations) {
            let gap = (*sum / inside - mean) * self.total / (self.total - inside);
            *sum = if deviation > 0.0 && others > 0 { gap / deviation } else { 0.0 };
        }
        (sums, (1.0 / members.len() as f64 + 1.0 / others as f64).sqrt())
    }
}

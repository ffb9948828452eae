//! How a cluster's mean differs from that of all other rows, in deviations of each column.
//!
//! For a word this is the gap between its shares of the rows inside and outside, over
//! `√(p (1 − p))`. So a word that all clusters use alike scores 0, in any language.

use training::{LEAST_SUMMARY_ROWS, Result, Rows, SparseRows, TILE_ROWS, parallel};

/// The sampled rows, with each column's mean and variance.
pub struct Contrast<'a> {
    tiles: Vec<SparseRows>,
    weights: &'a [f64],
    total: f64,
    means: Vec<f64>,
    /// 0 for a column that cannot tell anything.
    variances: Vec<f64>,
}

impl<'a> Contrast<'a> {
    /// Each row of `x` stands for as many as its weight says.
    pub fn of(x: &dyn Rows, weights: &'a [f64]) -> Result<Self> {
        let tiles = parallel::try_map((0..weights.len()).step_by(TILE_ROWS), |first| {
            Ok(x.block(first..weights.len().min(first + TILE_ROWS))?.into_sparse())
        })?;
        let total: f64 = weights.iter().sum();
        let mut own = Self { tiles, weights, total, means: Vec::new(), variances: Vec::new() };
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
            own.variances.push(if varies { variance } else { 0.0 });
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
    /// With `heeds_spread` half the variance is the cluster's own, so that a gene which few of its
    /// rows have counts for less, as it does by ranks.
    pub fn effects(&self, members: &[usize], heeds_spread: bool) -> (Vec<f64>, f64) {
        let (mut sums, mut inside) = (vec![(0.0, 0.0); self.means.len()], 0.0);
        for &row in members {
            let weight = self.weights[row];
            inside += weight;
            for (column, value) in self.entries(row) {
                let value = if value.is_finite() { value } else { self.means[column] };
                sums[column].0 += weight * value;
                sums[column].1 += weight * value * value;
            }
        }
        let others = self.weights.len() - members.len();
        let effect = |(column, (sum, squares)): (usize, (f64, f64))| {
            let (mean, all) = (sum / inside, self.variances[column]);
            if all == 0.0 || others == 0 {
                return 0.0;
            }
            let own = if heeds_spread { (squares / inside - mean * mean).max(0.0) } else { all };
            (mean - self.means[column]) * self.total
                / (self.total - inside)
                / own.midpoint(all).sqrt()
        };
        let chance = (1.0 / members.len() as f64 + 1.0 / others as f64).sqrt();
        (sums.into_iter().enumerate().map(effect).collect(), chance)
    }
}

//! What a profile says of rows that may be a table.

use tensor::order;

use crate::profile::{Column, DataProfile};

/// Past the first width, only a column in a plainly other unit makes a table; past the second, none.
const WIDTHS: (usize, usize) = (128, 1024);
/// The widest range over the median one: below the first it is common, above the second in another unit.
const COMMON_RANGE: f32 = 1.25;
const OTHER_UNIT: f32 = 100.0;
/// So many far values in the sample of a column are a part of the data, and no slip.
const FAR_VALUES: usize = 2;

fn range(column: &Column) -> f32 {
    let ends = |(low, high): (f32, f32), &value: &f32| (low.min(value), high.max(value));
    let (low, high) = column.values.iter().fold((f32::MAX, f32::MIN), ends);
    high - low
}

impl DataProfile {
    /// Whether each column is a quantity of its own, unlike those of pixels, counts or an embedding.
    ///
    /// That is so where distances between the rows say little: the columns' scales differ tenfold,
    /// or one has values far from all its others. Whole numbers on a common range, counts and
    /// principal components share a unit, however their spreads differ.
    pub fn is_table(&self) -> bool {
        let mut ranges = Vec::from_iter(self.columns.iter().map(range).filter(|&own| own > 0.0));
        order::sort(&mut ranges);
        let Some(widest) = ranges.last() else { return false };
        let (unevenness, width) = (widest / ranges[(ranges.len() - 1) / 2], self.rows.dim().1);
        if width > WIDTHS.0 {
            let are_whole = self.columns.iter().all(Column::is_whole);
            let is_plain = are_whole || self.is_mostly_zeros();
            return width <= WIDTHS.1 && unevenness > OTHER_UNIT && !is_plain;
        }
        let is_on_a_grid = self.columns.iter().all(Column::is_whole)
            && (unevenness < COMMON_RANGE || self.are_counts());
        let is_centred = |column: &Column| f64::from(column.median).powi(2) <= column.variance();
        let are_components =
            self.has_negatives() && unevenness < OTHER_UNIT && self.columns.iter().all(is_centred);
        let has_far_values = |column: &Column| {
            let is_far = |value: &&f32| (*value - column.median).abs() > column.radius;
            column.values.iter().filter(is_far).count() >= FAR_VALUES
        };
        !is_on_a_grid
            && (self.has_mixed_units() && !are_components
                || self.columns.iter().any(has_far_values))
    }

    /// Whether the sample has a value of one of these `sizes`.
    pub fn holds_any(&self, sizes: &[f32]) -> bool {
        self.rows.stored_values().iter().any(|value| sizes.contains(&value.abs()))
    }

    /// Each column's median in the sample.
    pub fn medians(&self) -> Vec<f32> {
        let mut medians = vec![0.0; self.rows.dim().1];
        self.columns.iter().for_each(|column| medians[column.index] = column.median);
        medians
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;
    use training::Random;

    use super::*;

    /// Whether rows are a table, whose cells `make` gives from their row, column and a normal value.
    fn is_table(columns: usize, make: impl Fn(usize, usize, f32) -> f32) -> bool {
        let mut random = Random::new(0);
        let x = Array2::from_shape_fn((600, columns), |(row, at)| make(row, at, random.normal()));
        DataProfile::of(&x).unwrap().is_table()
    }

    #[test]
    fn other_units_and_far_values_make_a_table() {
        let with_income = |_, at, z: f32| if at == 2 { 4e4 + 1e4 * z } else { z };
        assert!(is_table(5, with_income) && is_table(300, with_income));
        assert!(is_table(5, |row, at, z| if at == 0 && row % 25 == 0 { 5000.0 } else { z }));
    }

    #[test]
    fn blobs_components_pixels_and_counts_are_none() {
        assert!(!is_table(4, |row, at, z| z + 6.0 * ((row + at) % 3) as f32));
        assert!(!is_table(50, |_, at, z| z / (1 + at) as f32));
        let is_border = |row: usize, at: usize| at < 16 && row % 200 != at;
        let pixel =
            |row, at, z: f32| if is_border(row, at) { 0.0 } else { (8.0 + 9.0 * z).round() };
        assert!(!is_table(64, |row, at, z| pixel(row, at, z).clamp(0.0, 16.0)));
        assert!(!is_table(100, |_, at, z| ((z - 1.0).max(0.0) * (1 + at) as f32).round()));
        assert!(!is_table(3, |_, _, _| 1.0));
    }
}

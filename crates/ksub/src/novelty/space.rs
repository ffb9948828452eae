//! The coordinates in which rows are compared with the training rows.

use health::DataProfile;
use ndarray::{Array1, Array2, ArrayView1, Axis};
use training::{Contiguous, Result, Rows, TILE_ROWS, Tensor, parallel, stored_by_field};

/// Wider rows are summed into so many columns, with random signs. Squared distances move by about 3%.
const MOST_COLUMNS: usize = 2048;
/// In wider rows of counts, the length says little of what a row is.
const FEW_COLUMNS: usize = 128;
/// Squares of larger values would overflow.
const LARGEST: f32 = 1e12;
/// Values that are worth handing to another thread.
const JOB_VALUES: usize = 1 << 17;

/// Dense coordinates for any rows, in which no column dwarfs the rest and a missing value is ordinary.
#[derive(Clone, Debug)]
pub struct Space {
    /// Whether rows become their square roots, at length 1.
    is_of_counts: bool,
    centre: Array1<f32>,
    scales: Array1<f32>,
}

stored_by_field!(Space { is_of_counts, centre, scales });

impl Space {
    /// Fits the space on at most a tile of `sample`. Each column is scaled on its own if their units
    /// are mixed, or if the model `is_standardized`.
    pub fn fit(sample: &dyn Rows, is_standardized: bool) -> Result<Self> {
        let (rows, columns) = (sample.row_count().min(TILE_ROWS), sample.column_count());
        let (block, profile) = (sample.block(0..rows)?, DataProfile::of(sample)?);
        let is_of_counts = columns > FEW_COLUMNS && profile.are_counts();
        let sketch = sketch(&block, is_of_counts);
        let centre = sketch.map_axis(Axis(0), |column| quantile(column, 0.5));
        let gaps = (sketch - &centre).mapv(f32::abs);
        let spread = |column: ArrayView1<f32>| {
            Some(quantile(column, 0.9))
                .filter(|&spread| spread > 0.0)
                .unwrap_or_else(|| quantile(column, 1.0))
        };
        let spreads = gaps.map_axis(Axis(0), spread);
        let varying: Array1<f32> = spreads.iter().copied().filter(|&spread| spread > 0.0).collect();
        let (usual, is_mixed) =
            (quantile(varying.view(), 0.5), is_standardized || profile.has_mixed_units());
        let usual = if usual > 0.0 { usual } else { 1.0 };
        let scales = spreads
            .mapv(|own| (if is_mixed && own > 0.0 { own } else { usual }).recip().min(f32::MAX));
        Ok(Self { is_of_counts, centre, scales })
    }

    /// The space that knows nothing of any row.
    pub(super) fn plain(columns: usize) -> Self {
        let columns = columns.min(MOST_COLUMNS);
        Self { is_of_counts: false, centre: Array1::zeros(columns), scales: Array1::ones(columns) }
    }

    /// The coordinates of the rows of `x`.
    #[cfg(feature = "report")]
    pub fn view<'a>(&'a self, x: impl Rows + 'a) -> impl Rows + 'a {
        training::Mapped::new(x, (self.columns(), false), |block, _| {
            Ok(Tensor::Dense(self.coordinates(&block).into()))
        })
    }

    pub(super) fn coordinates(&self, block: &Tensor) -> Array2<f32> {
        let mut rows = sketch(block, self.is_of_counts);
        for row in rows.contiguous_mut().chunks_mut(self.columns()) {
            for ((value, centre), scale) in
                row.iter_mut().zip(self.centre.contiguous()).zip(self.scales.contiguous())
            {
                *value = if value.is_nan() {
                    0.0
                } else {
                    ((*value - centre) * scale).clamp(-LARGEST, LARGEST)
                };
            }
        }
        rows
    }

    pub(super) fn columns(&self) -> usize {
        self.centre.len()
    }

    pub(super) fn suits(&self, columns: usize) -> bool {
        [self.centre.len(), self.scales.len()] == [columns.min(MOST_COLUMNS); 2]
    }
}

/// Of the values that are not NaN; 0 without any.
fn quantile(values: ArrayView1<f32>, share: f64) -> f32 {
    let mut values: Vec<f32> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    let Some(last) = values.len().checked_sub(1) else { return 0.0 };
    *values.select_nth_unstable_by((share * last as f64) as usize, f32::total_cmp).1
}

fn sketch(block: &Tensor, is_of_counts: bool) -> Array2<f32> {
    let (rows, columns) = block.dim();
    if let (Tensor::Dense(dense), false, ..=MOST_COLUMNS) = (block, is_of_counts, columns) {
        return dense.as_standard_layout().into_owned();
    }
    let mut sums = Array2::zeros((rows, columns.min(MOST_COLUMNS)));
    for_each_value(block, sums.contiguous_mut(), |sums, column, value| {
        let value = if is_of_counts { value.abs().sqrt().copysign(value) } else { value };
        match mixed(column as u64) {
            _ if value.is_nan() && (is_of_counts || columns > MOST_COLUMNS) => {}
            _ if columns <= MOST_COLUMNS => sums[column] = value,
            bits => {
                sums[(bits >> 1) as usize % MOST_COLUMNS] +=
                    if bits & 1 == 0 { value } else { -value }
            }
        }
    });
    for mut row in sums.outer_iter_mut().filter(|_| is_of_counts) {
        row /= row.dot(&row).sqrt().max(f32::MIN_POSITIVE);
    }
    sums
}

/// The finaliser of SplitMix64. Stored models depend on it.
fn mixed(bits: u64) -> u64 {
    let bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// For each row, 0 or 1 by a hash of its values, whether they are dense or sparse.
pub(super) fn halves(block: &Tensor) -> Vec<usize> {
    let mut sums = vec![0_u64; block.dim().0];
    for_each_value(block, &mut sums, |sum, column, value| {
        let bits = if value.is_nan() { 1 } else { u64::from(value.to_bits()) };
        sum[0] = sum[0].wrapping_add(bits.wrapping_mul(2 * column as u64 + 1));
    });
    sums.into_iter().map(|sum| (mixed(sum) >> 63) as usize).collect()
}

/// Visits the values that are not 0, each with its row's equal part of `out`.
fn for_each_value<T: Send>(
    block: &Tensor,
    out: &mut [T],
    visit: impl Fn(&mut [T], usize, f32) + Sync,
) {
    let (rows, columns) = block.dim();
    let (each, job_rows) = ((out.len() / rows.max(1)).max(1), JOB_VALUES.div_ceil(columns.max(1)));
    parallel::for_each(out.chunks_mut(job_rows * each).enumerate(), |(job, out)| {
        for (row, out) in (job * job_rows..).zip(out.chunks_mut(each)) {
            let mut visit = |column: usize, value: f32| {
                if value != 0.0 {
                    visit(out, column, value)
                }
            };
            match block {
                Tensor::Sparse(sparse) => {
                    sparse.entries(row).for_each(|(column, value)| visit(column as usize, value))
                }
                Tensor::Dense(dense) => dense
                    .row(row)
                    .iter()
                    .enumerate()
                    .for_each(|(column, &value)| visit(column, value)),
            }
        }
    });
}

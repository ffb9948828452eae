//! Kernels for a matrix of 32 outputs that is kept as one [`Lane`] for each input column.
//!
//! Unlike a [`Projector`](crate::Projector), it needs no packing, so it suits weights that change
//! after every few rows, and rows that are sparse.

use pulp::{Simd, WithSimd};

use crate::{LANES, Lane};

/// Dense rows are multiplied in groups of this many: 12 sums in registers, which AVX2 still holds.
pub const GROUP: usize = 6;

/// `out[row] = Σ rows[row][column] · matrix[column]`, for a multiple of [`GROUP`] contiguous rows.
pub fn multiply_dense(rows: &[f32], matrix: &[Lane], out: &mut [Lane]) {
    assert!(
        out.len().is_multiple_of(GROUP) && rows.len() == out.len() * matrix.len(),
        "whole groups of rows"
    );
    pulp::Arch::new().dispatch(Dense { rows, matrix, out });
}

struct Dense<'a> {
    rows: &'a [f32],
    matrix: &'a [Lane],
    out: &'a mut [Lane],
}

impl WithSimd for Dense<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let columns = self.matrix.len();
        for (group, out) in self.out.as_chunks_mut::<GROUP>().0.iter_mut().enumerate() {
            let rows: [&[f32]; GROUP] =
                std::array::from_fn(|row| &self.rows[(group * GROUP + row) * columns..][..columns]);
            for pair in 0..LANES / S::F32_LANES / 2 {
                let mut sums = [[simd.splat_f32s(0.0); 2]; GROUP];
                for column in 0..columns {
                    let weights = S::as_simd_f32s(&self.matrix[column].0).0;
                    let weights = [weights[2 * pair], weights[2 * pair + 1]];
                    for row in 0..GROUP {
                        let value = simd.splat_f32s(rows[row][column]);
                        sums[row][0] = simd.mul_add_e_f32s(value, weights[0], sums[row][0]);
                        sums[row][1] = simd.mul_add_e_f32s(value, weights[1], sums[row][1]);
                    }
                }
                for row in 0..GROUP {
                    S::as_mut_simd_f32s(&mut out[row].0).0[2 * pair..2 * pair + 2]
                        .copy_from_slice(&sums[row]);
                }
            }
        }
    }
}

/// `Σ values[i] · matrix[columns[i]]`. Inline it into [`vectorize`](crate::vectorize), like the next two.
#[inline(always)]
pub fn multiply_sparse(columns: &[u32], values: &[f32], matrix: &[Lane]) -> Lane {
    let mut sum = Lane::ZERO;
    for (&column, &value) in columns.iter().zip(values) {
        sum = matrix[column as usize].mul_add(Lane::splat(value), sum);
    }
    sum
}

/// `matrix[column] += row[column] · step`.
#[inline(always)]
pub fn add_outer_dense(matrix: &mut [Lane], row: &[f32], step: Lane) {
    for (weights, &value) in matrix.iter_mut().zip(row) {
        *weights = step.mul_add(Lane::splat(value), *weights);
    }
}

/// `matrix[columns[i]] += values[i] · step`.
#[inline(always)]
pub fn add_outer_sparse(matrix: &mut [Lane], columns: &[u32], values: &[f32], step: Lane) {
    for (&column, &value) in columns.iter().zip(values) {
        let weights = &mut matrix[column as usize];
        *weights = step.mul_add(Lane::splat(value), *weights);
    }
}

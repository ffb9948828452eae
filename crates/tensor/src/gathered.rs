//! Products of a narrow matrix with rows that lie anywhere, so that a choice of rows needs no copy.

use pulp::{Simd, WithSimd};

/// The narrow matrix's width is a multiple of this.
pub const WIDTH_STEP: usize = 16;
/// Rows of a result that are summed at once: with two vectors each, 12 of AVX2's 16 registers.
pub const BLOCK_ROWS: usize = 6;
/// Terms that are added at a time, so that their rows stay in the nearest cache.
const CACHED_TERMS: usize = 48;

/// `out[i] = rows[i] · weights`, where `weights` and `out` have rows of this `width`.
pub fn multiply(out: &mut [f32], rows: &[&[f32]], weights: &[f32], width: usize) {
    assert_eq!(out.len(), rows.len() * width, "a row of the result for each row");
    pulp::Arch::new().dispatch(Blocks { out, width, product: Forward { rows, weights } });
}

/// `out[i] += Σ x[first + i] · y` over the `terms` (x, y), where `y` and the rows of `out` have this `width`.
pub fn add_outer(out: &mut [f32], first: usize, terms: &[(&[f32], &[f32])], width: usize) {
    for terms in terms.chunks(CACHED_TERMS) {
        pulp::Arch::new().dispatch(Blocks { out, width, product: Outer { first, terms } });
    }
}

/// `out[i] = ‖rows[i]‖²`, where the rows have this `width`.
pub fn squared_lengths(out: &mut [f32], rows: &[f32], width: usize) {
    pulp::Arch::new().dispatch(SquaredLengths { out, rows, width });
}

/// A product that is summed in registers, a block at a time.
trait Product {
    const ADDS: bool;

    /// Adds to `sums` the block that starts at this `row` and `vector` of rows of `stride` vectors.
    fn sum<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        sums: &mut [[S::f32s; VECTORS]; ROWS],
        place: (usize, usize, usize),
    );
}

struct Forward<'a> {
    rows: &'a [&'a [f32]],
    weights: &'a [f32],
}

impl Product for Forward<'_> {
    const ADDS: bool = false;

    #[inline(always)]
    fn sum<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        sums: &mut [[S::f32s; VECTORS]; ROWS],
        (row, vector, stride): (usize, usize, usize),
    ) {
        let depth = self.rows[row].len();
        let weights = S::as_simd_f32s(self.weights).0;
        let mut rows: [&[f32]; ROWS] = [&[]; ROWS];
        for (place, own) in rows.iter_mut().enumerate() {
            *own = &self.rows[row + place][..depth];
        }
        for column in 0..depth {
            let weights = &weights[column * stride + vector..][..VECTORS];
            for place in 0..ROWS {
                add_scaled(simd, &mut sums[place], rows[place][column], weights);
            }
        }
    }
}

struct Outer<'a> {
    first: usize,
    terms: &'a [(&'a [f32], &'a [f32])],
}

impl Product for Outer<'_> {
    const ADDS: bool = true;

    #[inline(always)]
    fn sum<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        sums: &mut [[S::f32s; VECTORS]; ROWS],
        (row, vector, _): (usize, usize, usize),
    ) {
        let (row, offset) = (self.first + row, vector * S::F32_LANES);
        for (x, y) in self.terms {
            let x = &x[row..row + ROWS];
            let y = S::as_simd_f32s(&y[offset..offset + VECTORS * S::F32_LANES]).0;
            for place in 0..ROWS {
                add_scaled(simd, &mut sums[place], x[place], y);
            }
        }
    }
}

#[inline(always)]
fn add_scaled<S: Simd, const VECTORS: usize>(
    simd: S,
    sums: &mut [S::f32s; VECTORS],
    factor: f32,
    terms: &[S::f32s],
) {
    let factor = simd.splat_f32s(factor);
    for vector in 0..VECTORS {
        sums[vector] = simd.mul_add_e_f32s(factor, terms[vector], sums[vector]);
    }
}

struct Blocks<'a, P> {
    out: &'a mut [f32],
    width: usize,
    product: P,
}

impl<P: Product> Blocks<'_, P> {
    #[inline(always)]
    fn all<S: Simd, const VECTORS: usize>(mut self, simd: S) {
        let (height, mut row) = (self.out.len() / self.width, 0);
        while row < height {
            // Blocks of one or two rows would wait on their own sums.
            row += match height - row {
                1 => self.block::<S, 1, VECTORS>(simd, row),
                2 => self.block::<S, 2, VECTORS>(simd, row),
                3 => self.block::<S, 3, VECTORS>(simd, row),
                4 | 7 | 8 => self.block::<S, 4, VECTORS>(simd, row),
                5 | 9 => self.block::<S, 5, VECTORS>(simd, row),
                _ => self.block::<S, BLOCK_ROWS, VECTORS>(simd, row),
            };
        }
    }

    #[inline(always)]
    fn block<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &mut self,
        simd: S,
        row: usize,
    ) -> usize {
        let (out, stride) = (S::as_mut_simd_f32s(self.out).0, self.width / S::F32_LANES);
        for vector in (0..stride / VECTORS).map(|part| part * VECTORS) {
            let mut sums = [[simd.splat_f32s(0.0); VECTORS]; ROWS];
            if P::ADDS {
                for (place, sums) in sums.iter_mut().enumerate() {
                    sums.copy_from_slice(&out[(row + place) * stride + vector..][..VECTORS]);
                }
            }
            self.product.sum(simd, &mut sums, (row, vector, stride));
            for (place, sums) in sums.iter().enumerate() {
                out[(row + place) * stride + vector..][..VECTORS].copy_from_slice(sums);
            }
        }
        ROWS
    }
}

impl<P: Product> WithSimd for Blocks<'_, P> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        assert!(self.width.is_multiple_of(WIDTH_STEP), "whole vectors");
        match self.width.is_multiple_of(2 * S::F32_LANES) {
            true => self.all::<S, 2>(simd),
            false => self.all::<S, 1>(simd),
        }
    }
}

struct SquaredLengths<'a> {
    out: &'a mut [f32],
    rows: &'a [f32],
    width: usize,
}

impl WithSimd for SquaredLengths<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        for (out, row) in self.out.iter_mut().zip(self.rows.chunks_exact(self.width)) {
            let mut squares = simd.splat_f32s(0.0);
            for &value in S::as_simd_f32s(row).0 {
                squares = simd.mul_add_e_f32s(value, value, squares);
            }
            *out = simd.reduce_sum_f32s(squares);
        }
    }
}

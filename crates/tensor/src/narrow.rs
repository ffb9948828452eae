//! Products of a few rows with a narrow matrix, read where they lie. At these sizes a library spends
//! as long on packing its operands as on multiplying them.

use pulp::{Simd, WithSimd};

/// Rows of the result that are summed at once: with two vectors each, 12 of AVX2's 16 registers.
const ROWS: usize = 6;

/// Whether a right operand of this `width` suits the kernel, beside a left one of so many `columns`.
pub fn suits(columns: usize, width: usize) -> bool {
    matches!(width, 16 | 32 | 48 | 64) && columns >= ROWS
}

/// `out += factor · a · b`, or with `aᵀ` if `transposes`. All three lie row by row.
pub struct Product<'a> {
    pub out: &'a mut [f32],
    pub factor: f32,
    pub a: &'a [f32],
    pub transposes: bool,
    pub b: &'a [f32],
    /// The columns of `b` and `out`.
    pub width: usize,
}

impl Product<'_> {
    #[inline(never)]
    pub fn add(self) {
        assert_eq!(
            self.a.len() * self.width * self.width,
            self.out.len() * self.b.len(),
            "the shapes agree"
        );
        pulp::Arch::new().dispatch(self);
    }

    #[inline(always)]
    fn by_blocks<S: Simd, const VECTORS: usize>(self, simd: S) {
        let Self { out, factor, a, transposes, b, width } = self;
        let (height, depth, stride) = (out.len() / width, b.len() / width, width / S::F32_LANES);
        let (out, b) = (S::as_mut_simd_f32s(out).0, S::as_simd_f32s(b).0);
        for first in (0..height).step_by(ROWS) {
            // The last block of a transposed product steps back, so as to be whole.
            let start = if transposes { first.min(height - ROWS) } else { first };
            for offset in (0..stride).step_by(VECTORS) {
                let mut sums = [[simd.splat_f32s(0.0); VECTORS]; ROWS];
                if transposes {
                    for (a, b) in a.chunks_exact(height).zip(b.chunks_exact(stride)) {
                        let a = &a[start..start + ROWS];
                        add_terms(
                            simd,
                            &mut sums,
                            [a[0], a[1], a[2], a[3], a[4], a[5]],
                            &b[offset..offset + VECTORS],
                        );
                    }
                } else {
                    // Spelt out, the rows keep their known length, and the loop needs no bounds checks.
                    let at = |row: usize| &a[(first + row).min(height - 1) * depth..][..depth];
                    let a = [at(0), at(1), at(2), at(3), at(4), at(5)];
                    for (j, b) in (0..depth).zip(b.chunks_exact(stride)) {
                        let a = [a[0][j], a[1][j], a[2][j], a[3][j], a[4][j], a[5][j]];
                        add_terms(simd, &mut sums, a, &b[offset..offset + VECTORS]);
                    }
                }
                for (row, sums) in (start..).zip(sums) {
                    if (first..height).contains(&row) {
                        for (out, sum) in
                            out[row * stride + offset..][..VECTORS].iter_mut().zip(sums)
                        {
                            *out = simd.mul_add_e_f32s(simd.splat_f32s(factor), sum, *out);
                        }
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn add_terms<S: Simd, const VECTORS: usize>(
    simd: S,
    sums: &mut [[S::f32s; VECTORS]; ROWS],
    a: [f32; ROWS],
    b: &[S::f32s],
) {
    for row in 0..ROWS {
        let a = simd.splat_f32s(a[row]);
        for vector in 0..VECTORS {
            sums[row][vector] = simd.mul_add_e_f32s(a, b[vector], sums[row][vector]);
        }
    }
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        match (self.width / S::F32_LANES) % 2 {
            0 => self.by_blocks::<S, 2>(simd),
            _ => self.by_blocks::<S, 1>(simd),
        }
    }
}

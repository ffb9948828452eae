//! Small kernels on slices. They are fast when inlined into [`vectorize!`](crate::vectorize).

use crate::vectorize;

const WIDTH: usize = 16;

/// `a · b`, for slices of one length.
#[inline(always)]
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a_chunks, a_rest), (b_chunks, b_rest)) = (a.as_chunks::<WIDTH>(), b.as_chunks::<WIDTH>());
    // Interleaved sums, whose order is the same on every processor.
    let (mut sums, mut rest) = ([0.0; WIDTH], 0.0);
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        for i in 0..WIDTH {
            sums[i] = a[i].mul_add(b[i], sums[i]);
        }
    }
    for (&a, &b) in a_rest.iter().zip(b_rest) {
        rest = a.mul_add(b, rest);
    }
    // If the compiler sees the tree below, it narrows the loop above to match.
    let sums = std::hint::black_box(sums);
    let four = |i: usize| (sums[i] + sums[i + 8]) + (sums[i + 4] + sums[i + 12]);
    (four(0) + four(2)) + (four(1) + four(3)) + rest
}

/// `‖a − b‖²`, for slices of one length. Unlike a product's, it is exactly 0 between copies.
#[inline(always)]
pub fn squared_distance(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        for at in 0..8 {
            sums[at] = (a[at] - b[at]).mul_add(a[at] - b[at], sums[at]);
        }
    }
    let rest: f32 = a_rest.iter().zip(b_rest).map(|(a, b)| (a - b) * (a - b)).sum();
    sums.iter().sum::<f32>() + rest
}

/// `dst += factor · src`.
#[inline(always)]
pub fn add_scaled(dst: &mut [f32], factor: f32, src: &[f32]) {
    for (dst, src) in dst.iter_mut().zip(src) {
        *dst = src.mul_add(factor, *dst);
    }
}

/// Sets `target` to a sparse row times `weights`, a matrix as wide as `target`. Its sums stay in
/// registers, a block at a time; the last block overlaps the one before it.
#[inline(always)]
pub fn sparse_product(target: &mut [f32], row: (&[u32], &[f32]), weights: &[f32]) {
    #[inline(always)]
    fn by_blocks<const BLOCK: usize>(
        target: &mut [f32],
        (columns, values): (&[u32], &[f32]),
        weights: &[f32],
    ) {
        let width = target.len();
        for first in (0..width).step_by(BLOCK) {
            let (first, mut sums) = (first.min(width - BLOCK), [0.0; BLOCK]);
            for (&column, &value) in columns.iter().zip(values) {
                let weights = &weights[column as usize * width + first..][..BLOCK];
                for place in 0..BLOCK {
                    sums[place] = weights[place].mul_add(value, sums[place]);
                }
            }
            target[first..first + BLOCK].copy_from_slice(&sums);
        }
    }
    match target.len() {
        64.. => by_blocks::<64>(target, row, weights),
        32.. => by_blocks::<32>(target, row, weights),
        16.. => by_blocks::<16>(target, row, weights),
        8.. => by_blocks::<8>(target, row, weights),
        4.. => by_blocks::<4>(target, row, weights),
        _ => by_blocks::<1>(target, row, weights),
    }
}

/// `sums += terms`, in f64.
pub fn accumulate(sums: &mut [f64], terms: &[f32]) {
    vectorize!(|| {
        for (sum, &term) in sums.iter_mut().zip(terms) {
            *sum += f64::from(term);
        }
    });
}

/// Asks for the start of `values` to be brought into cache; the processor's own fetching follows on.
#[inline(always)]
pub fn prefetch<T>(values: &[T]) {
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = pulp::x86::V3::try_new() {
        for line in values.chunks((crate::CACHE_LINE / size_of::<T>()).max(1)).take(5) {
            simd.sse._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(line.as_ptr().cast());
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = values;
}

/// Scales `values` to unit length; all zeros stay so. Safe from overflow at any scale.
pub fn normalize(values: &mut [f32]) {
    vectorize!(|| {
        // Interleaved sums, as in `dot`.
        let ((chunks, rest), mut sums) = (values.as_chunks::<WIDTH>(), [0.0; WIDTH]);
        for chunk in chunks {
            for i in 0..WIDTH {
                sums[i] += f64::from(chunk[i]) * f64::from(chunk[i]);
            }
        }
        let rest = rest.iter().map(|&v| f64::from(v) * f64::from(v));
        let length = sums.into_iter().chain(rest).sum::<f64>().sqrt();
        if length > 0.0 {
            let factor = length.recip();
            for value in values.iter_mut() {
                *value = (f64::from(*value) * factor) as f32;
            }
        }
    });
}

/// `σ(z) − ½`, within 3·10⁻⁷, and with a relative error that stays small near 0.
///
/// It is the minimax fit `z · P(z²) / Q(z²)` on `|z| ≤ 15.6`, and never reaches ±½.
#[inline(always)]
pub fn centred_sigmoid(z: f32) -> f32 {
    let z = if z > 15.6 { 15.6 } else { z };
    let z = if z < -15.6 { -15.6 } else { z };
    let u = z * z;
    let p = u.mul_add(4.542_008_4e-8, 4.639_233_5e-5).mul_add(u, 8.088_997e-3).mul_add(u, 0.25);
    let q = u
        .mul_add(9.858_161e-10, 3.769_462_2e-6)
        .mul_add(u, 1.493_075_3e-3)
        .mul_add(u, 0.115_689_11)
        .mul_add(u, 1.0);
    p * z / q
}

/// `eˣ` for `x ≤ 0`, within 4·10⁻⁶ of itself, and never below `e⁻⁸⁰`. Unlike the library's, it runs in SIMD.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    // Adding 1.5 · 2²³ rounds to a whole number, which then lies in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let x = if x > -80.0 { x } else { -80.0 };
    let shifted = x.mul_add(std::f32::consts::LOG2_E, ROUNDER);
    let r = (shifted - ROUNDER).mul_add(-std::f32::consts::LN_2, x);
    let series = r
        .mul_add(1.0 / 120.0, 1.0 / 24.0)
        .mul_add(r, 1.0 / 6.0)
        .mul_add(r, 0.5)
        .mul_add(r, 1.0)
        .mul_add(r, 1.0);
    f32::from_bits(series.to_bits().wrapping_add(shifted.to_bits() << 23))
}

/// Makes each finite value `ln(1 + |x|)`, with its sign, within 3·10⁻⁷ of itself.
pub fn to_logarithms(values: &mut [f32]) {
    vectorize!(|| {
        for value in values {
            *value = if value.is_finite() { ln_1p(value.abs()).copysign(*value) } else { *value };
        }
    });
}

/// Unlike the library's, it runs in SIMD.
#[inline(always)]
fn ln_1p(x: f32) -> f32 {
    // 1 + x = 2ᵉ · m, with m from √½ to √2.
    const ROOT_HALF: u32 = 0x3F35_04F3;
    let sum = 1.0 + x;
    let shifted = sum.to_bits().wrapping_sub(ROOT_HALF);
    let (e, m) = ((shifted as i32 >> 23) as f32, f32::from_bits((shifted & 0x7F_FFFF) + ROOT_HALF));
    // ln m = 2 artanh s. Below √2, s comes from x itself, whose digits the sum has lost.
    let above = if e == 0.0 { x } else { m - 1.0 };
    let s = above / (2.0 + above);
    let u = s * s;
    let series =
        u.mul_add(2.0 / 9.0, 2.0 / 7.0).mul_add(u, 0.4).mul_add(u, 2.0 / 3.0).mul_add(u, 2.0);
    e.mul_add(std::f32::consts::LN_2, s * series)
}

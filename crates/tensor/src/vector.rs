//! Small kernels on slices. They are fast when inlined into [`vectorize`](crate::vectorize).

use crate::vectorize;

const WIDTH: usize = 16;

/// `Σ term(aᵢ, bᵢ)` in 16 interleaved sums, whose order is the same on every processor.
#[inline(always)]
fn sum_pairs(a: &[f32], b: &[f32], add_term: impl Fn(f32, f32, f32) -> f32) -> f32 {
    let ((a_chunks, a_rest), (b_chunks, b_rest)) = (a.as_chunks::<WIDTH>(), b.as_chunks::<WIDTH>());
    let mut sums = [0.0; WIDTH];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        for i in 0..WIDTH {
            sums[i] = add_term(a[i], b[i], sums[i]);
        }
    }
    let mut total = 0.0;
    for sum in sums {
        total += sum;
    }
    for (&a, &b) in a_rest.iter().zip(b_rest) {
        total = add_term(a, b, total);
    }
    total
}

/// `a · b`, for slices of one length.
#[inline(always)]
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    sum_pairs(a, b, f32::mul_add)
}

/// `‖a − b‖²`, for slices of one length.
#[inline(always)]
pub fn squared_distance(a: &[f32], b: &[f32]) -> f32 {
    sum_pairs(a, b, |a, b, sum| (a - b).mul_add(a - b, sum))
}

/// `dst += factor · src`.
#[inline(always)]
pub fn add_scaled(dst: &mut [f32], factor: f32, src: &[f32]) {
    for (dst, src) in dst.iter_mut().zip(src) {
        *dst = src.mul_add(factor, *dst);
    }
}

/// `sums += terms`, in f64.
pub fn accumulate(sums: &mut [f64], terms: &[f32]) {
    vectorize(
        #[inline(always)]
        || {
            for (sum, &term) in sums.iter_mut().zip(terms) {
                *sum += f64::from(term);
            }
        },
    );
}

/// Asks for the start of `values` to be brought into cache; the processor's own fetching follows on.
#[inline(always)]
pub fn prefetch(values: &[f32]) {
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = pulp::x86::V3::try_new() {
        for line in values.chunks(16).take(5) {
            simd.sse._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(line.as_ptr().cast());
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = values;
}

/// Scales `values` to unit length; all zeros stay so. Safe from overflow at any scale.
pub fn normalize(values: &mut [f32]) {
    let length = values.iter().map(|&v| f64::from(v).powi(2)).sum::<f64>().sqrt();
    if length > 0.0 {
        let factor = length.recip();
        values.iter_mut().for_each(|v| *v = (f64::from(*v) * factor) as f32);
    }
}

/// `σ(z) − ½`, within 2·10⁻⁷, and with a relative error that stays small near 0.
///
/// With `e = exp(z) − 1` this is `e / (2e + 4)`. Writing `z = n ln 2 + r` with `|r| ≤ ½ ln 2`
/// gives `e = 2ⁿ(exp(r) − 1) + 2ⁿ − 1`, where six Taylor terms suffice.
#[inline(always)]
pub fn centred_sigmoid(z: f32) -> f32 {
    // Adding 1.5·2²³ rounds to an integer and leaves it, with the exponent's bias, in the low bits.
    const ROUND: f32 = 12_582_912.0 + 127.0;
    let z = if z > 20.0 { 20.0 } else { z };
    let z = if z < -20.0 { -20.0 } else { z };
    let rounded = z.mul_add(std::f32::consts::LOG2_E, ROUND);
    let r = (rounded - ROUND).mul_add(-std::f32::consts::LN_2, z);
    let power = f32::from_bits(rounded.to_bits() << 23);
    let series = r.mul_add(1.0 / 720.0, 1.0 / 120.0).mul_add(r, 1.0 / 24.0).mul_add(r, 1.0 / 6.0);
    let series = series.mul_add(r, 0.5).mul_add(r, 1.0) * r;
    let e = power.mul_add(series, power - 1.0);
    e / e.mul_add(2.0, 4.0)
}

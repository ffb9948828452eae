//! Turns up to 32 rows into one [`Lane`] per column.

use crate::{LANES, Lane, vectorize};

/// Sets `strip[column].0[row]` to `(rows[row][column] − centre[column]) · scale`.
///
/// `rows` holds at most 32 rows of `strip.len()` values. Missing rows repeat the last one, so
/// that they cannot produce values that the real rows would not.
pub fn load_strip(rows: &[f32], centre: &[f32], scale: f32, strip: &mut [Lane]) {
    let columns = strip.len();
    let Some(last) = rows.len().checked_div(columns).and_then(|count| count.checked_sub(1)) else {
        return;
    };
    let done = if last + 1 == LANES { transpose_by_eights(rows, strip) } else { 0 };
    for (column, lane) in strip.iter_mut().enumerate().skip(done) {
        lane.0 = std::array::from_fn(|row| rows[row.min(last) * columns + column]);
    }
    vectorize(
        #[inline(always)]
        || {
            for (lane, &centre) in strip.iter_mut().zip(centre) {
                *lane = (*lane - Lane::splat(centre)) * Lane::splat(scale);
            }
        },
    );
}

/// Transposes the leading columns of a full strip in 8 × 8 blocks, and returns how many.
#[cfg(target_arch = "x86_64")]
fn transpose_by_eights(rows: &[f32], strip: &mut [Lane]) -> usize {
    use std::arch::x86_64::__m256;

    let Some(simd) = pulp::x86::V3::try_new() else { return 0 };
    let (avx, columns) = (simd.avx, strip.len());
    simd.vectorize(
        #[inline(always)]
        || {
            for (group, rows) in rows.chunks_exact(8 * columns).enumerate() {
                for (block, lanes) in strip.as_chunks_mut::<8>().0.iter_mut().enumerate() {
                    let mut v: [__m256; 8] = bytemuck::Zeroable::zeroed();
                    for (row, v) in v.iter_mut().enumerate() {
                        *v = bytemuck::pod_read_unaligned(bytemuck::cast_slice(
                            &rows[row * columns + 8 * block..][..8],
                        ));
                    }
                    // Interleave single values, then pairs, then halves.
                    for half in [0, 4] {
                        let low = [
                            avx._mm256_unpacklo_ps(v[half], v[half + 1]),
                            avx._mm256_unpacklo_ps(v[half + 2], v[half + 3]),
                        ];
                        let high = [
                            avx._mm256_unpackhi_ps(v[half], v[half + 1]),
                            avx._mm256_unpackhi_ps(v[half + 2], v[half + 3]),
                        ];
                        v[half] = avx._mm256_shuffle_ps::<0x44>(low[0], low[1]);
                        v[half + 1] = avx._mm256_shuffle_ps::<0xEE>(low[0], low[1]);
                        v[half + 2] = avx._mm256_shuffle_ps::<0x44>(high[0], high[1]);
                        v[half + 3] = avx._mm256_shuffle_ps::<0xEE>(high[0], high[1]);
                    }
                    for i in 0..4 {
                        lanes[i].0.as_chunks_mut::<8>().0[group] =
                            bytemuck::cast(avx._mm256_permute2f128_ps::<0x20>(v[i], v[i + 4]));
                        lanes[i + 4].0.as_chunks_mut::<8>().0[group] =
                            bytemuck::cast(avx._mm256_permute2f128_ps::<0x31>(v[i], v[i + 4]));
                    }
                }
            }
        },
    );
    columns / 8 * 8
}

#[cfg(not(target_arch = "x86_64"))]
fn transpose_by_eights(_rows: &[f32], _strip: &mut [Lane]) -> usize {
    0
}

//! Each row's smallest values among many lanes.

use pulp::{Simd, WithSimd};

use crate::{LANES, Lane};

/// The outcome for a strip. NaN never wins.
pub struct Ranking {
    /// The smallest value.
    pub best: Lane,
    /// The next smallest, or infinity.
    pub second: Lane,
    /// The first lane that has the smallest.
    pub label: [u32; LANES],
}

impl Ranking {
    /// Ranks `lanes`, row by row.
    pub fn of(lanes: &[Lane]) -> Self {
        pulp::Arch::new().dispatch(Search(lanes))
    }
}

struct Search<'a>(&'a [Lane]);

impl WithSimd for Search<'_> {
    type Output = Ranking;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Ranking {
        let mut ranking = Ranking { best: Lane::ZERO, second: Lane::ZERO, label: [0; LANES] };
        // Two vectors at a time, so that their chains of comparisons overlap.
        for first in (0..LANES / S::F32_LANES).step_by(2) {
            let (mut best, mut second) =
                ([simd.splat_f32s(f32::INFINITY); 2], [simd.splat_f32s(f32::INFINITY); 2]);
            let (mut label, mut number) = ([simd.splat_u32s(0); 2], simd.splat_u32s(0));
            for lane in self.0 {
                for i in 0..2 {
                    let value = S::as_simd_f32s(&lane.0).0[first + i];
                    let wins = simd.less_than_f32s(value, best[i]);
                    second[i] = simd.min_f32s(simd.select_f32s(wins, best[i], value), second[i]);
                    label[i] = simd.select_u32s(wins, number, label[i]);
                    best[i] = simd.select_f32s(wins, value, best[i]);
                }
                number = simd.add_u32s(number, simd.splat_u32s(1));
            }
            S::as_mut_simd_f32s(&mut ranking.best.0).0[first..first + 2].copy_from_slice(&best);
            S::as_mut_simd_f32s(&mut ranking.second.0).0[first..first + 2].copy_from_slice(&second);
            S::as_mut_simd_u32s(&mut ranking.label).0[first..first + 2].copy_from_slice(&label);
        }
        ranking
    }
}

/// Adds to `found` the lane and the row of each value that is at most its row's limit.
pub fn find_at_most(lanes: &[Lane], limits: &Lane, found: &mut Vec<(usize, usize)>) {
    let mut note = |lane: usize, mut rows: u32| {
        while rows != 0 {
            found.push((lane, rows.trailing_zeros() as usize));
            rows &= rows - 1;
        }
    };
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = pulp::x86::V3::try_new() {
        use std::arch::x86_64::{__m256, _CMP_LE_OQ};
        let limits: [__m256; 4] = bytemuck::cast(*limits);
        return simd.vectorize(
            #[inline(always)]
            || {
                for (number, lane) in lanes.iter().enumerate() {
                    let (values, mut rows): (&[__m256; 4], _) = (bytemuck::cast_ref(lane), 0);
                    for i in 0..4 {
                        let is_within = simd.avx._mm256_cmp_ps::<_CMP_LE_OQ>(values[i], limits[i]);
                        rows |= (simd.avx._mm256_movemask_ps(is_within) as u32) << (8 * i);
                    }
                    note(number, rows);
                }
            },
        );
    }
    for (number, lane) in lanes.iter().enumerate() {
        note(number, (0..LANES).fold(0, |rows, i| rows | u32::from(lane.0[i] <= limits.0[i]) << i));
    }
}

//! Lower bounds on an affine map, from products of 8-bit integers.
//!
//! A row is `x = x̃ + e` and a weight vector `w = w̃ + f`, where `x̃` and `w̃` are multiples of a step.
//! The integers give `x̃·w̃` exactly, and `|x·w − x̃·w̃| ≤ ‖e‖‖w‖ + (‖x‖ + ‖e‖)‖f‖`.

use ndarray::ArrayView2;

use crate::vector::dot;
use crate::{Contiguous, LANES, Lane, lane_by_lane, vectorize};

/// Outputs packed side by side, as in [`Projector`](crate::Projector).
const PANEL: usize = 12;
/// Columns in one 32-bit word.
const QUAD: usize = 4;
/// Sums over more columns could overflow 32 bits.
const MOST_COLUMNS: usize = 1 << 16;
/// Adding 1.5 · 2²³ rounds to a whole number, which then lies in the low bits.
const ROUNDER: f32 = 12_582_912.0;

/// The instructions that multiply bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code, reason = "only x86 has kernels"))]
enum Kernel {
    Vnni,
    Avx2,
}

impl Kernel {
    /// Those that this processor has, the fastest first.
    fn available() -> Vec<Self> {
        cfg_select! {
            target_arch = "x86_64" => {{
                let has_avx2 = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
                let has_vnni = is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512vnni");
                [(Self::Vnni, has_vnni), (Self::Avx2, has_avx2)].into_iter().filter_map(|(kernel, has)| has.then_some(kernel)).collect()
            }}
            _ => { Vec::new() }
        }
    }

    /// The largest integer. AVX2 sums four products in 16 bits, which leaves each factor a bit fewer.
    fn levels(self) -> i32 {
        if self == Self::Vnni { 127 } else { 63 }
    }
}

/// What turns one output's integer sum into its bound.
#[derive(Clone, Copy, Debug, Default)]
struct Output {
    step: f32,
    length: f32,
    residual: f32,
    bias: f32,
}

/// The same for each row of a strip.
struct Rounded {
    step: Lane,
    residual: Lane,
    length: Lane,
}

/// An affine map `x ↦ weights · x + bias`, with its weights rounded to bytes.
#[derive(Clone, Debug)]
pub struct QuantisedProjector {
    kernel: Kernel,
    /// For each panel: what takes the rows' offset out of its sums, then its bytes for each quad.
    packed: Vec<[i32; PANEL]>,
    outputs: Vec<Output>,
}

impl QuantisedProjector {
    /// How many times as fast as f32 the products of so many `columns` are here, if they can be had.
    pub fn speed(columns: usize) -> Option<f64> {
        let kernel = Kernel::available().into_iter().next().filter(|_| columns <= MOST_COLUMNS)?;
        Some(if kernel == Kernel::Vnni { 3.8 } else { 2.3 })
    }

    /// `None` where [`speed`](Self::speed) is.
    pub fn new(weights: ArrayView2<f32>, bias: &[f32]) -> Option<Self> {
        Self::speed(weights.ncols()).map(|_| Self::with(Kernel::available()[0], weights, bias))
    }

    fn with(kernel: Kernel, weights: ArrayView2<f32>, bias: &[f32]) -> Self {
        let (columns, weights) = (weights.ncols(), weights.as_standard_layout());
        let height = quad_count(columns) + 1;
        let mut packed = vec![[0; PANEL]; bias.len().div_ceil(PANEL) * height];
        let (mut bytes, mut rest) = (vec![0_i8; (height - 1) * QUAD], vec![0.0; columns]);
        let mut outputs = Vec::with_capacity(bias.len());
        vectorize!(|| {
            for (output, weights) in weights.contiguous().chunks_exact(columns).enumerate() {
                // The bits of numbers without a sign have their order, and compare in SIMD.
                let top =
                    f32::from_bits(weights.iter().fold(0, |top, w| w.abs().to_bits().max(top)));
                let step = (top / kernel.levels() as f32).max(f32::MIN_POSITIVE);
                for ((byte, rest), &weight) in bytes.iter_mut().zip(&mut rest).zip(weights) {
                    let shifted = weight.mul_add(step.recip(), ROUNDER);
                    *byte = shifted.to_bits() as i8;
                    *rest = (shifted - ROUNDER).mul_add(-step, weight);
                }
                let (panel, place) =
                    (&mut packed[output / PANEL * height..][..height], output % PANEL);
                panel[0][place] =
                    -(kernel.levels() + 1) * bytes.iter().map(|&byte| i32::from(byte)).sum::<i32>();
                for (slot, &quad) in panel[1..].iter_mut().zip(bytes.as_chunks::<QUAD>().0) {
                    slot[place] = bytemuck::cast(quad);
                }
                let (length, residual) = (dot(weights, weights).sqrt(), dot(&rest, &rest).sqrt());
                outputs.push(Output { step, length, residual, bias: bias[output] });
            }
        });
        Self { kernel, packed, outputs }
    }

    /// Sets `out` to values that the map of `strip` is not below, but for the rounding of f32.
    #[allow(unsafe_code, reason = "the kernels need instructions that are found at run time")]
    pub fn lower_bounds(&self, strip: &[Lane], quads: &mut Vec<Lane>, out: &mut [Lane]) {
        assert_eq!(out.len(), self.outputs.len(), "a lane for each output");
        quads.resize(quad_count(strip.len()), Lane::ZERO);
        let rows = round_rows(strip, self.kernel.levels(), quads);
        let panels = self.packed.chunks_exact(quads.len() + 1).zip(self.outputs.chunks(PANEL));
        for ((panel, outputs), out) in panels.zip(out.chunks_mut(PANEL)) {
            // SAFETY: `Kernel::available` found the features that each of these is compiled for.
            #[cfg(target_arch = "x86_64")]
            unsafe {
                match self.kernel {
                    Kernel::Vnni => x86::by_vnni(panel, quads, outputs, &rows, out),
                    Kernel::Avx2 => x86::by_avx2(panel, quads, outputs, &rows, out),
                }
            }
            #[cfg(not(target_arch = "x86_64"))]
            let _ = (panel, outputs, out, &rows, bound);
        }
    }
}

/// Quads come in pairs. One that only fills its pair has weights of 0, so any bytes may stand in it.
fn quad_count(columns: usize) -> usize {
    columns.div_ceil(QUAD).next_multiple_of(2)
}

/// Packs each row's values as bytes above 0, four columns to a word.
fn round_rows(strip: &[Lane], levels: i32, quads: &mut [Lane]) -> Rounded {
    vectorize!(|| {
        let mut top = Lane::splat(1e-30);
        for &lane in strip {
            top = top.zip(lane, |top, value| if value.abs() > top { value.abs() } else { top });
        }
        let step = top * Lane::splat((levels as f32).recip());
        let (factor, back) = (step.map(f32::recip), Lane::ZERO - step);
        let (rounder, mut squares) = (Lane::splat(ROUNDER + (levels + 1) as f32), Lane::ZERO);
        for (quad, lanes) in quads.iter_mut().zip(strip.chunks(QUAD)) {
            let mut words = [0_u32; LANES];
            for (place, &lane) in lanes.iter().enumerate() {
                let shifted = lane.mul_add(factor, rounder);
                let rest = (shifted - rounder).mul_add(back, lane);
                squares = rest.mul_add(rest, squares);
                for (word, value) in words.iter_mut().zip(shifted.0) {
                    *word |= (value.to_bits() & 0xff) << (8 * place);
                }
            }
            *quad = bytemuck::cast(words);
        }
        let residual = squares.map(f32::sqrt);
        Rounded { step, residual, length: Lane::squared_norms(strip).map(f32::sqrt) + residual }
    })
}

#[inline(always)]
fn bound(sums: Lane, output: &Output, rows: &Rounded) -> Lane {
    lane_by_lane();
    let slack = rows.residual.mul_add(Lane::splat(-output.length), Lane::splat(output.bias));
    let slack = rows.length.mul_add(Lane::splat(-output.residual), slack);
    (sums * rows.step).mul_add(Lane::splat(output.step), slack)
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::{cast, cast_ref};

    use super::{Lane, Output, PANEL, Rounded, bound};

    #[target_feature(enable = "avx512f,avx512vnni")]
    pub fn by_vnni(
        panel: &[[i32; PANEL]],
        quads: &[Lane],
        outputs: &[Output],
        rows: &Rounded,
        out: &mut [Lane],
    ) {
        let mut sums = [[_mm512_setzero_si512(); 2]; PANEL];
        for output in 0..PANEL {
            sums[output] = [_mm512_set1_epi32(panel[0][output]); 2];
        }
        for (weights, quad) in panel[1..].iter().zip(quads) {
            let x: &[__m512i; 2] = cast_ref(quad);
            for output in 0..PANEL {
                let weight = _mm512_set1_epi32(weights[output]);
                sums[output][0] = _mm512_dpbusd_epi32(sums[output][0], x[0], weight);
                sums[output][1] = _mm512_dpbusd_epi32(sums[output][1], x[1], weight);
            }
        }
        let mut floats = [Lane::ZERO; PANEL];
        for output in 0..PANEL {
            floats[output] =
                cast([_mm512_cvtepi32_ps(sums[output][0]), _mm512_cvtepi32_ps(sums[output][1])]);
        }
        for ((out, output), &sums) in out.iter_mut().zip(outputs).zip(&floats) {
            *out = bound(sums, output, rows);
        }
    }

    /// Two outputs at a time: with four vectors of rows, their sums take half of the 16 registers.
    #[target_feature(enable = "avx2,fma")]
    pub fn by_avx2(
        panel: &[[i32; PANEL]],
        quads: &[Lane],
        outputs: &[Output],
        rows: &Rounded,
        out: &mut [Lane],
    ) {
        let ones = _mm256_set1_epi16(1);
        for first in (0..out.len().min(PANEL - 1)).step_by(2) {
            let mut sums = [
                [_mm256_set1_epi32(panel[0][first]); 4],
                [_mm256_set1_epi32(panel[0][first + 1]); 4],
            ];
            for (weights, quads) in
                panel[1..].as_chunks::<2>().0.iter().zip(quads.as_chunks::<2>().0)
            {
                let x: &[[__m256i; 4]; 2] = cast_ref(quads);
                for output in 0..2 {
                    let (early, late) = (
                        _mm256_set1_epi32(weights[0][first + output]),
                        _mm256_set1_epi32(weights[1][first + output]),
                    );
                    for vector in 0..4 {
                        let terms = _mm256_add_epi16(
                            _mm256_maddubs_epi16(x[0][vector], early),
                            _mm256_maddubs_epi16(x[1][vector], late),
                        );
                        sums[output][vector] =
                            _mm256_add_epi32(sums[output][vector], _mm256_madd_epi16(terms, ones));
                    }
                }
            }
            let floats: [Lane; 2] =
                cast(cast::<_, [__m256i; 8]>(sums).map(|sums| _mm256_cvtepi32_ps(sums)));
            for ((out, output), sums) in out[first..].iter_mut().zip(&outputs[first..]).zip(floats)
            {
                *out = bound(sums, output, rows);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;

    #[test]
    fn every_kernel_stays_below_the_exact_value_and_near_it() {
        let wave = |a: usize, b: usize| ((a * 31 + b * 17) as f32).sin() * (1 + a % 7) as f32;
        for (kernel, columns) in
            Kernel::available().into_iter().flat_map(|k| [1, 7, 64, 301].map(|c| (k, c)))
        {
            // Equal values at the ends of the range would saturate sums of 16 bits.
            let weights =
                Array2::from_shape_fn(
                    (29, columns),
                    |(i, j)| if i < 2 { i as f32 } else { wave(i, j) },
                );
            let strip: Vec<Lane> = (0..columns)
                .map(|j| {
                    Lane(std::array::from_fn(|i| if i < 2 { i as f32 } else { wave(i + 5, 3 * j) }))
                })
                .collect();
            let mut bounds = vec![Lane::ZERO; 29];
            QuantisedProjector::with(kernel, weights.view(), &[0.5; 29]).lower_bounds(
                &strip,
                &mut Vec::new(),
                &mut bounds,
            );
            for (weights, bounds) in weights.outer_iter().zip(bounds) {
                for row in 0..LANES {
                    let x =
                        ndarray::Array1::from_iter(strip.iter().map(|lane| f64::from(lane.0[row])));
                    let w = weights.mapv(f64::from);
                    let (gap, size) = (
                        x.dot(&w) + 0.5 - f64::from(bounds.0[row]),
                        (x.dot(&x) * w.dot(&w)).sqrt() + 1.0,
                    );
                    assert!(
                        (-1e-5..0.06).contains(&(gap / size)),
                        "{kernel:?} at {columns} columns: {gap} of {size}"
                    );
                }
            }
        }
    }
}

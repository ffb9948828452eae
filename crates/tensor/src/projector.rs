//! The product of fixed weights with a strip of rows: the hot loop of every model.
//!
//! A library packs both operands anew on each call. Weights change once a round but meet thousands
//! of strips, so [`Backend::Auto`] packs them once and keeps a block of results in registers.

use ndarray::{Array2, ArrayView2, ArrayViewMut2};
use pulp::{Simd, WithSimd};

use crate::{Backend, Contiguous, LANES, Lane};

/// Outputs packed side by side: with two vectors of rows they fill 24 of AVX-512's 32 registers.
const PANEL: usize = 12;

/// An affine map `x ↦ weights · x + bias`, laid out for strips of rows.
#[derive(Clone, Debug)]
pub struct Projector {
    bias: Vec<f32>,
    inputs: usize,
    weights: Weights,
}

#[derive(Clone, Debug)]
enum Weights {
    /// For each panel: its biases, then its weights for each input.
    Packed(Vec<[f32; PANEL]>),
    Plain(Backend, Array2<f32>),
}

impl Projector {
    /// `weights` has one row, and `bias` one value, for each output.
    pub fn new(backend: Backend, weights: ArrayView2<f32>, bias: &[f32]) -> Self {
        assert_eq!(weights.nrows(), bias.len(), "one bias for each output");
        let inputs = weights.ncols();
        let weights = weights.as_standard_layout();
        let weights = if backend == Backend::Auto {
            let mut packed = vec![[0.0; PANEL]; bias.len().div_ceil(PANEL) * (inputs + 1)];
            let values = weights.contiguous();
            for (output, &bias) in bias.iter().enumerate() {
                let panel = &mut packed[output / PANEL * (inputs + 1)..][..=inputs];
                let place = output % PANEL;
                panel[0][place] = bias;
                for (slot, &weight) in panel[1..].iter_mut().zip(&values[output * inputs..]) {
                    slot[place] = weight;
                }
            }
            Weights::Packed(packed)
        } else {
            Weights::Plain(backend, weights.into_owned())
        };
        Self { bias: bias.to_vec(), inputs, weights }
    }

    /// The number of outputs.
    pub fn outputs(&self) -> usize {
        self.bias.len()
    }

    /// Maps a strip, with one lane per input, to one lane per output.
    pub fn project(&self, strip: &[Lane], out: &mut [Lane]) {
        self.project_in_parts(strip, out, usize::MAX, |_, _| {});
    }

    /// As [`project`](Self::project), about `part` outputs at a time. After each part, `use_up` gets
    /// all lanes and the number that are done, while the newest are still in cache.
    pub fn project_in_parts(
        &self,
        strip: &[Lane],
        out: &mut [Lane],
        part: usize,
        mut use_up: impl FnMut(&mut [Lane], usize),
    ) {
        assert_eq!((strip.len(), out.len()), (self.inputs, self.outputs()), "lanes in and out");
        match &self.weights {
            Weights::Packed(packed) => {
                let part = part.min(out.len()).next_multiple_of(PANEL).max(PANEL);
                for (first, packed) in
                    (0..).step_by(part).zip(packed.chunks(part / PANEL * (self.inputs + 1)))
                {
                    let end = out.len().min(first + part);
                    project_panels(packed, strip, &mut out[first..end]);
                    use_up(out, end);
                }
            }
            Weights::Plain(backend, weights) => {
                out.iter_mut().zip(&self.bias).for_each(|(lane, &bias)| *lane = Lane::splat(bias));
                let x = ArrayView2::from_shape((strip.len(), LANES), bytemuck::cast_slice(strip));
                let dst =
                    ArrayViewMut2::from_shape((out.len(), LANES), bytemuck::cast_slice_mut(out));
                let (x, dst) = x.ok().zip(dst.ok()).expect("a lane holds LANES values");
                backend.multiply_add(dst, 1.0, weights.view(), x);
                use_up(out, self.outputs());
            }
        }
    }
}

// Not generic, so that the kernel is compiled once, here.
#[inline(never)]
fn project_panels(packed: &[[f32; PANEL]], strip: &[Lane], out: &mut [Lane]) {
    pulp::Arch::new().dispatch(Kernel { packed, strip, out });
}

struct Kernel<'a> {
    packed: &'a [[f32; PANEL]],
    strip: &'a [Lane],
    out: &'a mut [Lane],
}

impl WithSimd for Kernel<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        for (panel, out) in
            self.packed.chunks_exact(self.strip.len() + 1).zip(self.out.chunks_mut(PANEL))
        {
            if S::REGISTER_COUNT >= 32 && out.len() > PANEL / 2 {
                register_block::<S, PANEL, 0>(simd, panel, self.strip, out);
            } else {
                let (first, second) = out.split_at_mut(out.len().min(PANEL / 2));
                register_block::<S, { PANEL / 2 }, 0>(simd, panel, self.strip, first);
                if !second.is_empty() {
                    register_block::<S, { PANEL / 2 }, { PANEL / 2 }>(
                        simd, panel, self.strip, second,
                    );
                }
            }
        }
    }
}

/// Outputs `FIRST..FIRST + COUNT` of a panel, two vectors of rows at a time.
#[inline(always)]
fn register_block<S: Simd, const COUNT: usize, const FIRST: usize>(
    simd: S,
    panel: &[[f32; PANEL]],
    strip: &[Lane],
    out: &mut [Lane],
) {
    for pair in 0..LANES / S::F32_LANES / 2 {
        let mut sums = [[simd.splat_f32s(0.0); 2]; COUNT];
        for (sum, &bias) in sums.iter_mut().zip(&panel[0][FIRST..]) {
            *sum = [simd.splat_f32s(bias); 2];
        }
        for (weights, lane) in panel[1..].iter().zip(strip) {
            let x = S::as_simd_f32s(&lane.0).0;
            let x = [x[2 * pair], x[2 * pair + 1]];
            for output in 0..COUNT {
                let weight = simd.splat_f32s(weights[FIRST + output]);
                sums[output][0] = simd.mul_add_e_f32s(weight, x[0], sums[output][0]);
                sums[output][1] = simd.mul_add_e_f32s(weight, x[1], sums[output][1]);
            }
        }
        for (output, sum) in sums.into_iter().enumerate() {
            if let Some(lane) = out.get_mut(output) {
                S::as_mut_simd_f32s(&mut lane.0).0[2 * pair..2 * pair + 2].copy_from_slice(&sum);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn project_with(simd: impl Simd, projector: &Projector, strip: &[Lane]) -> Vec<Lane> {
        let Weights::Packed(packed) = &projector.weights else { unreachable!() };
        let mut out = vec![Lane::ZERO; projector.outputs()];
        simd.vectorize(Kernel { packed, strip, out: &mut out });
        out
    }

    #[test]
    fn narrower_instruction_sets_agree_with_the_widest() {
        // Small integers keep every sum exact, fused or not.
        let weights = Array2::from_shape_fn((31, 9), |(i, j)| ((i * 7 + j * 3) % 11) as f32 - 5.0);
        let projector = Projector::new(Backend::Auto, weights.view(), &[2.0; 31]);
        let strip: Vec<Lane> =
            (0..9).map(|j| Lane(std::array::from_fn(|i| ((i * j) % 13) as f32))).collect();
        let mut widest = vec![Lane::ZERO; 31];
        projector.project(&strip, &mut widest);
        assert_eq!(project_with(pulp::Scalar::new(), &projector, &strip), widest);
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = pulp::x86::V3::try_new() {
            assert_eq!(project_with(avx2, &projector, &strip), widest);
        }
    }
}

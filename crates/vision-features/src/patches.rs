//! Raw pixels as descriptors.

use ndarray::ArrayView2;
use tensor::{Contiguous, vectorize};
use training::{Result, check};

use crate::Descriptors;
use crate::descriptors::Grid;

/// Added to a patch's variance, in squared grey levels, so that noise is not raised to full contrast.
const VARIANCE_FLOOR: f32 = 10.0;

/// Square patches on a grid, each less its mean and divided by `√(variance + 10)`.
#[derive(Clone, Debug, PartialEq)]
pub struct DensePatches {
    size: usize,
    step: usize,
}

impl DensePatches {
    /// Patches of `size` × `size` pixels, `step` apart. Fails unless the size is from 2 to 64 and
    /// the step from 1 to 1024.
    pub fn new(size: usize, step: usize) -> Result<Self> {
        check::within("the patch size", size, 2..=64, "from 2 to 64 pixels")?;
        check::within("step", step, 1..=1024, "from 1 to 1024 pixels")?;
        Ok(Self { size, step })
    }

    /// The values in a descriptor.
    pub fn columns(&self) -> usize {
        self.size * self.size
    }

    /// The shortest side of an image that has a patch.
    pub fn least_side(&self) -> usize {
        self.size
    }

    /// The patches of an image, each row by row.
    pub fn describe(&self, image: ArrayView2<u8>) -> Descriptors {
        let (size, step, (height, width)) = (self.size, self.step, image.dim());
        let [across, down] = [width, height].map(|side| Grid { side, span: size, step });
        let image = image.as_standard_layout();
        let pixels = image.contiguous();
        let count = across.starts().len() * down.starts().len();
        let (mut values, mut centres) = (Vec::with_capacity(count * size * size), Vec::new());
        let mut patch = Vec::new();
        for (top, left) in
            down.starts().flat_map(|top| across.starts().map(move |left| (top, left)))
        {
            patch.clear();
            (top..top + size).for_each(|y| patch.extend(&pixels[y * width + left..][..size]));
            push_normalized(&patch, &mut values);
            centres.push([across.centre(left), down.centre(top)]);
        }
        Descriptors::new(values, self.columns(), centres)
    }
}

fn push_normalized(patch: &[u8], values: &mut Vec<f32>) {
    let first = values.len();
    values.resize(first + patch.len(), 0.0);
    vectorize(
        #[inline(always)]
        || {
            // Integer sums are exact, so the variance does not cancel.
            let (mut sum, mut squares) = (0, 0);
            for &level in patch {
                sum += u32::from(level);
                squares += u32::from(level) * u32::from(level);
            }
            let mean = f64::from(sum) / patch.len() as f64;
            let variance = (f64::from(squares) / patch.len() as f64 - mean * mean) as f32;
            let gain = (variance + VARIANCE_FLOOR).sqrt().recip();
            for (value, &level) in values[first..].iter_mut().zip(patch) {
                *value = (f32::from(level) - mean as f32) * gain;
            }
        },
    );
}

//! An explicit feature map for the additive χ² kernel `Σ 2xy / (x + y)`.
//!
//! One term of the kernel is `√(xy) · sech(½ ln(y/x))`. Repeating the second factor with period Λ
//! gives it a cosine series `κ₀ + 2 Σⱼ κⱼ cos(jL ln(y/x))` with `L = 2π/Λ`, and each cosine of a
//! difference splits into two products.

use std::f64::consts::TAU;

use training::{Result, check};

/// Points at which one period is sampled for its series.
const SAMPLES: usize = 4096;

/// Turns each bin of a histogram into `2 · order + 1` values, whose dot products approach the χ²
/// kernel. Order 1 is within 0.03 of it for bins in `0..=1`.
#[derive(Clone, Debug, PartialEq)]
pub struct ChiSquaredMap {
    frequency: f32,
    /// `√κ₀`, then each `√(2κⱼ)`.
    amplitudes: Vec<f32>,
}

impl ChiSquaredMap {
    /// Fails on an order above 16.
    pub fn new(order: usize) -> Result<Self> {
        check::within("the χ² order", order, 0..=16, "from 0 to 16")?;
        let period = 8.80 * (order as f64 + 4.44).sqrt() - 12.6;
        let amplitude = |j: usize| {
            let term = |sample: usize| {
                let phase = (sample as f64 + 0.5) / SAMPLES as f64 - 0.5;
                (TAU * j as f64 * phase).cos() / (0.5 * period * phase).cosh()
            };
            let coefficient = (0..SAMPLES).map(term).sum::<f64>() / SAMPLES as f64;
            (coefficient.max(0.0) * if j == 0 { 1.0 } else { 2.0 }).sqrt() as f32
        };
        let amplitudes = (0..=order).map(amplitude).collect();
        Ok(Self { frequency: (TAU / period) as f32, amplitudes })
    }

    /// The values that one bin becomes.
    pub fn terms(&self) -> usize {
        2 * self.amplitudes.len() - 1
    }

    /// The terms of each bin, side by side. A negative bin gives the negated terms of its size.
    pub fn apply(&self, histogram: &[f32]) -> Vec<f32> {
        let mut mapped = vec![0.0; histogram.len() * self.terms()];
        let bins = mapped.chunks_exact_mut(self.terms()).zip(histogram);
        for (terms, &bin) in bins.filter(|(_, bin)| **bin != 0.0) {
            let (root, angle) = (bin.abs().sqrt().copysign(bin), self.frequency * bin.abs().ln());
            terms[0] = root * self.amplitudes[0];
            for (j, amplitude) in self.amplitudes.iter().enumerate().skip(1) {
                let (sin, cos) = (j as f32 * angle).sin_cos();
                terms[2 * j - 1] = root * amplitude * cos;
                terms[2 * j] = root * amplitude * sin;
            }
        }
        mapped
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn worst_gap(order: usize) -> f32 {
        let map = ChiSquaredMap::new(order).unwrap();
        let bins = || (0..=100).map(|i| (i as f32 / 100.0).powi(2));
        let gap = |x: f32, y: f32| {
            let kernel = if x + y > 0.0 { 2.0 * x * y / (x + y) } else { 0.0 };
            (tensor::vector::dot(&map.apply(&[x]), &map.apply(&[y])) - kernel).abs()
        };
        bins().flat_map(|x| bins().map(move |y| gap(x, y))).fold(0.0, f32::max)
    }

    #[test]
    fn dot_products_approach_the_kernel() {
        assert!(worst_gap(1) < 0.03, "{}", worst_gap(1));
        assert!(worst_gap(3) < 0.01, "{}", worst_gap(3));
        assert!(ChiSquaredMap::new(17).is_err());
    }
}

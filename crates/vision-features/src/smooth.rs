//! Gaussian blur.

use tensor::vector::add_scaled;
use tensor::vectorize;

/// Blurs rows of `width` values by a Gaussian cut off at 4σ. The edges repeat outwards.
pub fn smooth(values: &[f32], width: usize, sigma: f32) -> Vec<f32> {
    let radius = (4.0 * sigma).ceil() as usize;
    if radius == 0 || values.is_empty() {
        return values.to_vec();
    }
    let bell = |tap: usize| (-0.5 * ((tap as f32 - radius as f32) / sigma).powi(2)).exp();
    let total: f32 = (0..=2 * radius).map(bell).sum();
    let taps: Vec<f32> = (0..=2 * radius).map(|tap| bell(tap) / total).collect();
    let last_row = values.len() / width - 1;
    let mut smoothed = vec![0.0; values.len()];
    let mut padded = vec![0.0; width + 2 * radius];
    vectorize(
        #[inline(always)]
        || {
            for (y, out) in smoothed.chunks_exact_mut(width).enumerate() {
                padded.fill(0.0);
                for (tap, &weight) in taps.iter().enumerate() {
                    let source = (y + tap).saturating_sub(radius).min(last_row);
                    add_scaled(&mut padded[radius..], weight, &values[source * width..][..width]);
                }
                let (first, last) = (padded[radius], padded[radius + width - 1]);
                padded[..radius].fill(first);
                padded[radius + width..].fill(last);
                for (tap, &weight) in taps.iter().enumerate() {
                    add_scaled(out, weight, &padded[tap..]);
                }
            }
        },
    );
    smoothed
}

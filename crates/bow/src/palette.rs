//! A coarse histogram of an image's colours.
//!
//! A Fisher vector says how descriptors depart from their components, and hardly how many each has. So
//! where every class has colours of its own, it would miss just that.

use ndarray::{ArrayView3, s};

/// The bins along each of red, green and blue.
const SIDE: usize = 5;
pub const COLUMNS: usize = SIDE * SIDE * SIDE;

/// Fills the zeros of `out` with the roots of the bins' shares, at length `gain`. Every second pixel,
/// across and down, is shared trilinearly among the bins around it.
pub fn encode(image: ArrayView3<u8>, gain: f32, out: &mut [f32]) {
    let (pixels, mut count) = (image.slice(s![..;2, ..;2, ..]), 0);
    for pixel in pixels.rows().into_iter().filter(|pixel| !pixel.is_empty()) {
        let [red, green, blue] = [0, 1, 2].map(|channel| {
            let place = f32::from(pixel[if pixel.len() < 3 { 0 } else { channel }]) / 255.0
                * (SIDE - 1) as f32;
            let below = (place as usize).min(SIDE - 2);
            [(below, below as f32 + 1.0 - place), (below + 1, place - below as f32)]
        });
        for (r, first) in red {
            for (g, second) in green {
                for (b, third) in blue {
                    out[(r * SIDE + g) * SIDE + b] += first * second * third;
                }
            }
        }
        count += 1;
    }
    out.iter_mut().for_each(|bin| *bin = gain * (*bin / count.max(1) as f32).sqrt());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_colour_is_shared_between_its_bins() {
        let (image, mut out) = (ndarray::array![[[255, 0, 51]]], [0.0; COLUMNS]);
        encode(image.view(), 2.0, &mut out);
        let squares = out.map(|root| root * root / 4.0);
        assert!((squares[100] - 0.2).abs() < 1e-5 && (squares[101] - 0.8).abs() < 1e-5);
        assert!((squares.iter().sum::<f32>() - 1.0).abs() < 1e-5);
    }
}

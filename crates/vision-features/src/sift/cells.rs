//! The filtered orientation planes, computed only where some descriptor has a bin.

use tensor::vector::add_scaled;
use tensor::vectorize;

use super::gradient::Gradients;
use super::{BINS, ORIENTATIONS};
use crate::descriptors::Grid;

type Histogram = [f32; ORIENTATIONS];

/// A histogram of orientations around each place where a bin is centred.
pub struct Cells {
    histograms: Vec<Histogram>,
    /// For each x, and for each y, its term of the index into `histograms`.
    offsets: [Vec<usize>; 2],
}

impl Cells {
    /// The image is passed once, top to bottom, keeping only the rows that one filter spans. The
    /// vertical filter runs along planes, and the horizontal one along orientations.
    pub fn new(image: &[f32], [across, down]: [Grid; 2], bin: usize) -> Self {
        let (width, height, reach) = (across.side, down.side, bin - 1);
        let (xs, ys) = (bin_centres(across, bin), bin_centres(down, bin));
        let triangle = |tap: usize| 1.0 - tap.abs_diff(reach) as f32 / bin as f32;
        let taps: Vec<f32> = (0..=2 * reach).map(triangle).collect();
        let row_length = ORIENTATIONS * width;
        let mut recent = vec![0.0; taps.len() * row_length];
        let mut planes = vec![0.0; row_length];
        let mut line = vec![[0.0; ORIENTATIONS]; width + 2 * reach];
        let mut histograms = Vec::with_capacity(xs.len() * ys.len());
        let mut gradients = Gradients::new(width);
        vectorize(
            #[inline(always)]
            || {
                let slot =
                    |y: usize| y % taps.len() * row_length..(y % taps.len() + 1) * row_length;
                let mut next_row = 0;
                for &y in &ys {
                    let end = height.min(y + bin);
                    for row in next_row.max(y.saturating_sub(reach))..end {
                        gradients.orient(image, row, &mut recent[slot(row)]);
                    }
                    next_row = end;
                    planes.fill(0.0);
                    for (tap, &weight) in taps.iter().enumerate() {
                        let row = (y + tap).saturating_sub(reach).min(height - 1);
                        add_scaled(&mut planes, weight, &recent[slot(row)]);
                    }
                    interleave(&planes, &mut line, reach);
                    for &x in &xs {
                        let mut histogram = [0.0; ORIENTATIONS];
                        for (&weight, pixel) in taps.iter().zip(&line[x..]) {
                            add_scaled(&mut histogram, weight, pixel);
                        }
                        histograms.push(histogram);
                    }
                }
            },
        );
        Self { histograms, offsets: [offsets(&xs, width, 1), offsets(&ys, height, xs.len())] }
    }

    #[inline(always)]
    pub fn at(&self, x: usize, y: usize) -> Histogram {
        self.histograms[self.offsets[0][x] + self.offsets[1][y]]
    }
}

/// Turns a row of each plane into a histogram for each pixel, repeating both ends `margin` times.
#[inline(always)]
fn interleave(planes: &[f32], line: &mut [Histogram], margin: usize) {
    let width = planes.len() / ORIENTATIONS;
    let planes: [&[f32]; ORIENTATIONS] = std::array::from_fn(|o| &planes[o * width..][..width]);
    let inner = &mut line[margin..][..width];
    for x in 0..width {
        for orientation in 0..ORIENTATIONS {
            inner[x][orientation] = planes[orientation][x];
        }
    }
    let (first, last) = (inner[0], inner[width - 1]);
    line[..margin].fill(first);
    line[margin + width..].fill(last);
}

fn bin_centres(grid: Grid, bin: usize) -> Vec<usize> {
    let of_window = |start| (0..BINS).map(move |index| start + index * bin);
    let mut centres: Vec<usize> = grid.starts().flat_map(of_window).collect();
    centres.sort_unstable();
    centres.dedup();
    centres
}

fn offsets(centres: &[usize], side: usize, stride: usize) -> Vec<usize> {
    let mut offsets = vec![0; side];
    centres.iter().enumerate().for_each(|(index, &centre)| offsets[centre] = index * stride);
    offsets
}

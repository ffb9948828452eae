//! Scores on a grid, read at any resolution.

use ndarray::Array2;
use vision_features::smooth;

use crate::refine::pool_by_colour;

/// The share of a side, at each end, that is margin.
const MARGIN: f32 = 0.1;

/// An image's smoothed scores; higher means object.
#[derive(Clone, Debug, PartialEq)]
pub struct ScoreMap {
    /// One for each point, row by row.
    pub(crate) scores: Vec<f32>,
    across: Side,
    down: Side,
}

/// Points `step` apart, centred along a side of `length` pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Side {
    length: usize,
    step: usize,
}

impl Side {
    fn points(self) -> usize {
        (self.length - 1) / self.step + 1
    }

    /// The points on either side of a share of the length, and the weight of the second.
    fn around(self, share: f32) -> (usize, usize, f32) {
        let (first, last) = ((self.length - 1) % self.step / 2, self.points() - 1);
        let place = (share * self.length as f32 - 0.5 - first as f32) / self.step as f32;
        let place = place.clamp(0.0, last as f32);
        (place as usize, last.min(place as usize + 1), place.fract())
    }
}

/// For each point of an image, row by row, whether it lies in the margin.
pub fn in_margin((height, width): (usize, usize), step: usize) -> Vec<bool> {
    let [across, down] = [width, height].map(|length| Side { length, step }.points());
    let is_outer =
        |at: usize, count: usize| (at.min(count - 1 - at) as f32) < MARGIN * (count - 1) as f32;
    (0..across * down)
        .map(|point| is_outer(point % across, across) || is_outer(point / across, down))
        .collect()
}

impl ScoreMap {
    /// With the points' `colours`, the scores follow those.
    pub(crate) fn new(
        mut raw: Vec<f32>,
        colours: Option<Vec<[f32; 3]>>,
        (height, width): (usize, usize),
        step: usize,
        smoothing: f32,
    ) -> Self {
        let [across, down] = [width, height].map(|length| Side { length, step });
        if let Some(colours) = colours {
            pool_by_colour(&mut raw, &colours, across.points());
        }
        Self { scores: smooth(&raw, across.points(), smoothing / step as f32), across, down }
    }

    /// The score at `(x, y)`, given as shares of the image's width and height.
    pub fn at(&self, x: f32, y: f32) -> f32 {
        let ((left, right, rightwards), (top, bottom, downwards)) =
            (self.across.around(x), self.down.around(y));
        let in_row = |row: usize| {
            let scores = &self.scores[row * self.across.points()..];
            scores[left] + rightwards * (scores[right] - scores[left])
        };
        in_row(top) + downwards * (in_row(bottom) - in_row(top))
    }

    /// What `convert` makes of the score of each pixel, with the image at this height and width.
    pub fn render<T>(
        &self,
        (height, width): (usize, usize),
        convert: impl Fn(f32) -> T,
    ) -> Array2<T> {
        let share = |at: usize, length: usize| (at as f32 + 0.5) / length as f32;
        Array2::from_shape_fn((height, width), |(y, x)| {
            convert(self.at(share(x, width), share(y, height)))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_are_interpolated_between_centred_points() {
        // Seven pixels have points at 1 and 5.
        let map = ScoreMap::new(vec![0.0, 4.0], None, (1, 7), 4, 0.0);
        assert_eq!(
            map.render((1, 7), f32::round),
            ndarray::array![[0.0, 0.0, 1.0, 2.0, 3.0, 4.0, 4.0]]
        );
    }
}

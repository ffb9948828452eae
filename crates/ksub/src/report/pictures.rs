//! Rows as pictures.

use dataio::Format;
use ndarray::{Array2, Array3, ArrayView1, ArrayView2, Axis, s};

use crate::data::samples::Data;
use crate::error::{Result, refuse};
use crate::pipeline::Pipeline;

/// Rows are pictures if values one line apart are at least this alike, and more so than at other distances.
const LEAST_LIKENESS: f32 = 0.25;
const LEAST_SIDE: usize = 6;

/// Whether a report draws rows as pictures. What is left open is guessed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pictures {
    /// Their height and width (`--picture`).
    pub sides: Option<(usize, usize)>,
    /// Whether a row's values run down the picture's columns, as they do in `.mat` files (`--by-columns`).
    pub by_columns: Option<bool>,
}

impl Pictures {
    /// The shape that was given, or else that which the model's `weights` have.
    pub(super) fn shape(
        self,
        pipeline: &Pipeline,
        weights: &[Array2<f32>],
        data: Option<&Data>,
    ) -> Result<Option<PictureShape>> {
        // Arrays of more axes were flattened row by row, whatever their format.
        let layout = data.and_then(|data| data.origin.layout.as_ref());
        let is_matlab =
            layout.is_some_and(|own| own.format == Format::Mat && own.stored_shape.len() == 2);
        let (by_columns, columns) = (self.by_columns.unwrap_or(is_matlab), pipeline.schema.width);
        let Some((height, width)) = self.sides else {
            let all = ndarray::concatenate(
                Axis(0),
                &Vec::from_iter(weights.iter().map(|own| own.view())),
            );
            return Ok(all.ok().and_then(|all| PictureShape::guess(all.view(), by_columns)));
        };
        if height.checked_mul(width) != Some(columns) {
            refuse!("--picture is {height}x{width}, but the model's rows have {columns} values");
        }
        Ok(Some(PictureShape { sides: (height, width), by_columns }))
    }
}

/// How the values of a row make a picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PictureShape {
    /// Its height and width.
    pub sides: (usize, usize),
    /// Whether the values run down each column, as MATLAB stores them.
    pub by_columns: bool,
}

impl PictureShape {
    /// The shape in which neighbouring pixels of `rows` are most alike, if they are alike in any.
    pub(super) fn guess(rows: ArrayView2<f32>, by_columns: bool) -> Option<Self> {
        let columns = rows.ncols();
        let centred = &rows - &rows.mean_axis(Axis(1))?.insert_axis(Axis(1));
        let likeness = |lag: usize| {
            (&centred.slice(s![.., lag..]) * &centred.slice(s![.., ..columns - lag]))
                .mean()
                .unwrap_or(0.0)
        };
        let is_line = |&line: &usize| {
            columns.is_multiple_of(line) && line.max(columns / line) <= 3 * line.min(columns / line)
        };
        let lines = (LEAST_SIDE..=columns / LEAST_SIDE)
            .filter(is_line)
            // Words in the order of their frequency are alike too, but less so at any longer lag.
            .filter(|&line| {
                [line - 2, line + 2, line / 2].iter().all(|&lag| likeness(line) > likeness(lag))
            });
        let line = lines.max_by(|&a, &b| likeness(a).total_cmp(&likeness(b)))?;
        let sides = if by_columns { (line, columns / line) } else { (columns / line, line) };
        (likeness(1).min(likeness(line)) > LEAST_LIKENESS * likeness(0))
            .then_some(Self { sides, by_columns })
    }

    /// `values`, from black at their least to white at their most.
    pub(super) fn draw(self, values: ArrayView1<f32>) -> Array3<u8> {
        let (least, most) =
            values.fold((f32::MAX, f32::MIN), |(least, most), &v| (least.min(v), most.max(v)));
        let (height, width) = self.sides;
        Array3::from_shape_fn((height, width, 1), |(y, x, _)| {
            let value = values[if self.by_columns { x * height + y } else { y * width + x }];
            (255.0 * (value - least) / (most - least)) as u8
        })
    }
}

#[cfg(test)]
mod tests {
    use training::Random;

    use super::*;

    #[test]
    fn blobs_give_their_shape_away_and_noise_has_none() {
        let blob = |(row, pixel): (usize, usize)| {
            let (y, x) =
                ((pixel / 15) as f32 - (row % 9) as f32, (pixel % 15) as f32 - (row % 13) as f32);
            (-(x * x + y * y) / 8.0).exp()
        };
        let guess =
            |rows: Array2<f32>| PictureShape::guess(rows.view(), false).map(|shape| shape.sides);
        assert_eq!(guess(Array2::from_shape_fn((60, 12 * 15), blob)), Some((12, 15)));
        assert_eq!(guess(Random::new(0).normal_matrix(60, 144)), None);
        let mut random = Random::new(0);
        let falling =
            |(_, word): (usize, usize)| (5.0 + random.normal()) * (-(word as f32) / 2000.0).exp();
        assert_eq!(guess(Array2::from_shape_fn((2, 7200), falling)), None);
    }
}

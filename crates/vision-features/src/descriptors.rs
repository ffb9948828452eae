//! What is found in one image.

use std::ops::ControlFlow;
use tensor::{Contiguous, Matrix, matrix};

use ndarray::Array2;
use training::{Record, Result, Stored, check, parallel, picked};

/// Takes the values and the centres of one row of the grid at a time, and says whether to go on.
pub type Sink<'a> = &'a mut dyn FnMut(&[f32], &[[f32; 2]]) -> ControlFlow<()>;

/// The descriptors of one image, scale by scale and then row by row.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Descriptors {
    /// One row for each descriptor.
    pub values: Array2<f32>,
    /// Each one's centre `[x, y]`, as a share of the image's width and height.
    pub centres: Vec<[f32; 2]>,
}

impl Descriptors {
    /// All that `visit` hands to its sink.
    pub fn collect(columns: usize, visit: &dyn Fn(Sink) -> ControlFlow<()>) -> Self {
        let (mut values, mut centres) = (Vec::new(), Vec::new());
        _ = visit(&mut |more, places| {
            values.extend_from_slice(more);
            centres.extend_from_slice(places);
            ControlFlow::Continue(())
        });
        Self { values: matrix(centres.len(), columns, values), centres }
    }

    /// The descriptors of several images, in order; `None` without any, or if their widths differ.
    pub fn join(parts: Vec<Self>) -> Option<Self> {
        let columns = parts.first()?.values.ncols();
        if parts.iter().any(|part| part.values.ncols() != columns) {
            return None;
        }
        let centres = Vec::from_iter(parts.iter().flat_map(|part| &part.centres).copied());
        let mut values =
            Array2::zeros((parts.iter().map(|part| part.values.nrows()).sum(), columns));
        let mut rest = values.contiguous_mut();
        let jobs = parts
            .into_iter()
            .filter_map(|part| Some((rest.split_off_mut(..part.values.len())?, part.values)));
        parallel::for_each(jobs, |(target, part)| {
            target.copy_from_slice(part.as_standard_layout().contiguous())
        });
        Some(Self { values, centres })
    }

    /// The descriptors with these numbers. Like indexing, it panics past the last.
    pub fn select(&self, chosen: &[usize]) -> Self {
        let centres = picked(&self.centres, chosen);
        Self { values: self.values.rows_at(chosen), centres }
    }
}

impl Stored for Descriptors {
    fn put(&self, record: &mut Record, at: &str) {
        record.put_at(at, "values", &self.values);
        record.put_at(at, "centres", &Array2::from(self.centres.clone()));
    }

    fn get(record: &Record, at: &str) -> Result<Self> {
        let (values, centres): (Array2<f32>, Array2<f32>) =
            (record.get_at(at, "values")?, record.get_at(at, "centres")?);
        check::parts(centres.dim() == (values.nrows(), 2), "descriptor")?;
        Ok(Self {
            values,
            centres: centres.outer_iter().map(|centre| [centre[0], centre[1]]).collect(),
        })
    }
}

/// Windows of `span` pixels, `step` apart, centred along a side of an image.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
    pub side: usize,
    pub span: usize,
    pub step: usize,
}

impl Grid {
    /// The first pixel of each window.
    pub fn starts(self) -> impl ExactSizeIterator<Item = usize> + Clone {
        let room = self.side.checked_sub(self.span);
        room.map_or(0..0, |room| room % self.step / 2..room + 1).step_by(self.step)
    }

    pub fn centre(self, start: usize) -> f32 {
        (start as f32 + 0.5 * self.span as f32) / self.side as f32
    }
}

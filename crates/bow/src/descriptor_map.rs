//! From descriptors to the rows that a vocabulary sees.

use ndarray::{Array2, ArrayView2, Axis, s};
use preprocess::{Stage, Step, Transform};
use tensor::{Backend, ByRow, Contiguous, Matrix, vectorize};
use training::{Context, Result, check, parallel};
use vision_features::Descriptors;

use crate::extractor::Extractor;

/// Descriptors that are worth handing to another thread.
const JOB_ROWS: usize = 512;

/// Descriptors, whitened or reduced, with their places appended.
#[derive(Clone, Debug, PartialEq)]
pub struct DescriptorMap {
    pub extractor: Extractor,
    pub transform: Transform,
    /// The factor on a descriptor's offset from the image's centre; 0 appends nothing.
    pub position_scale: f32,
    /// All of the transform as one matrix and one row of offsets, unless it is empty.
    affine: Option<(Array2<f32>, Array2<f32>)>,
}

impl DescriptorMap {
    /// A place counts `position_weight` times as much as the widest column.
    pub fn fit(
        extractor: Extractor,
        steps: &[Step],
        position_weight: f32,
        sample: &Descriptors,
        context: &Context,
    ) -> Result<Self> {
        let transform = Transform::fit_with(steps, &sample.values, context)?;
        let mut position_scale = 0.0;
        if position_weight > 0.0 {
            // A uniform place has deviation 1/√12.
            let rows = transform.apply_with(&sample.values, context)?;
            let deviations = parallel::map(rows.axis_iter(Axis(1)), |column| column.std(0.0));
            let widest = deviations.into_iter().fold(1e-6, f32::max);
            position_scale = position_weight * 12_f32.sqrt() * widest;
        }
        Self::from_parts(extractor, transform, position_scale)
    }

    pub fn from_parts(
        extractor: Extractor,
        transform: Transform,
        position_scale: f32,
    ) -> Result<Self> {
        let is_scale = position_scale >= 0.0 && position_scale.is_finite();
        check::parts(transform.columns() == extractor.columns() && is_scale, "descriptor")?;
        let mut affine: Option<(Array2<f32>, Array2<f32>)> = None;
        for stage in transform.stages() {
            check::parts(matches!(stage, Stage::Project { .. }), "descriptor")?;
            if let Stage::Project { centre, matrix } = stage {
                let times = |left: Array2<f32>| Backend::Auto.product(left.view(), matrix.view());
                let (earlier, offset) = affine.unzip();
                let offset =
                    offset.unwrap_or_else(|| Array2::zeros((1, centre.len()))).minus(centre.view());
                affine = Some((earlier.map_or_else(|| matrix.clone(), times), times(offset)));
            }
        }
        Ok(Self { extractor, transform, position_scale, affine })
    }

    pub fn columns(&self) -> usize {
        self.transform.output_columns() + if self.position_scale > 0.0 { 2 } else { 0 }
    }

    /// The vocabulary's rows for contiguous `descriptors`. They lie in `buffer` if they differ from those.
    pub fn rows<'a>(
        &self,
        (descriptors, centres): (ArrayView2<'a, f32>, &[[f32; 2]]),
        buffer: &'a mut Vec<f32>,
        backend: Backend,
    ) -> ArrayView2<'a, f32> {
        let (shape, width) = ((centres.len(), self.columns()), self.transform.output_columns());
        if self.affine.is_none() && width == shape.1 {
            return descriptors;
        }
        buffer.resize(shape.0 * shape.1, 0.0);
        let mut rows =
            ndarray::ArrayViewMut2::from_shape(shape, &mut buffer[..]).expect("whole rows");
        let mut own = rows.slice_mut(s![.., ..width]);
        match &self.affine {
            Some((matrix, _)) => backend.multiply(own, descriptors, matrix.view()),
            None => own.copy_from(descriptors),
        }
        let offset = self.affine.as_ref().map_or(&[][..], |affine| affine.1.contiguous());
        vectorize!(|| {
            for (row, centre) in buffer.chunks_exact_mut(shape.1).zip(centres) {
                for (value, offset) in row.iter_mut().zip(offset) {
                    *value += offset;
                }
                for (value, at) in row[width..].iter_mut().zip(centre) {
                    *value = (at - 0.5) * self.position_scale;
                }
            }
        });
        ArrayView2::from_shape(shape, buffer).expect("whole rows")
    }

    /// The same as a matrix of its own.
    pub fn prepare(&self, found: Descriptors, context: &Context) -> Array2<f32> {
        if self.affine.is_none() && self.position_scale == 0.0 && found.values.is_standard_layout()
        {
            return found.values;
        }
        let (values, backend) = (found.values.as_standard_layout(), context.chosen_backend());
        let mut rows = Array2::zeros((values.nrows(), self.columns()));
        let batches =
            values.axis_chunks_iter(Axis(0), JOB_ROWS).zip(found.centres.chunks(JOB_ROWS));
        let jobs = batches.zip(rows.axis_chunks_iter_mut(Axis(0), JOB_ROWS));
        parallel::for_each(jobs, |(batch, mut out)| {
            out.copy_from(self.rows(batch, &mut Vec::new(), backend))
        });
        rows
    }
}

//! Matrices of results that are computed a block at a time, as a writer asks for them.

use std::ops::Range;

use ndarray::Array2;
use training::{Context, Rows, Slice, Tensor};

use crate::model::Model;
use crate::{Pipeline, Result};

type Output = fn(&Model, &dyn Rows, &Context) -> Result<Array2<f32>>;

pub struct Outputs<'a> {
    pipeline: &'a Pipeline,
    output: Output,
    x: preprocess::Transformed<'a>,
    columns: usize,
    context: &'a Context,
}

impl<'a> Outputs<'a> {
    pub fn new(
        pipeline: &'a Pipeline,
        output: Output,
        x: &'a dyn Rows,
        context: &'a Context,
    ) -> Result<Self> {
        let x = pipeline.transform.view(x, context)?;
        let columns = output(&pipeline.model, &Slice::new(&x, 0..0), context)?.ncols();
        Ok(Self { pipeline, output, x, columns, context })
    }
}

impl Rows for Outputs<'_> {
    fn row_count(&self) -> usize {
        self.x.row_count()
    }

    fn column_count(&self) -> usize {
        self.columns
    }

    fn block(&self, range: Range<usize>) -> training::Result<Tensor<'_>> {
        Ok(Tensor::Dense(
            (self.output)(&self.pipeline.model, &Slice::new(&self.x, range), self.context)?.into(),
        ))
    }
}

//! Matrices of results that are computed a block at a time, as a writer asks for them.

use std::ops::Range;

use ndarray::Array2;
use training::{Block, Context, Rows};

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
        let columns = output(&pipeline.model, &Slice { x: &x, range: 0..0 }, context)?.ncols();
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

    fn block(&self, range: Range<usize>) -> training::Result<Block<'_>> {
        Ok(Block::Dense(
            (self.output)(&self.pipeline.model, &Slice { x: &self.x, range }, self.context)?.into(),
        ))
    }
}

struct Slice<'a> {
    x: &'a dyn Rows,
    range: Range<usize>,
}

impl Rows for Slice<'_> {
    fn row_count(&self) -> usize {
        self.range.len()
    }

    fn column_count(&self) -> usize {
        self.x.column_count()
    }

    fn block(&self, range: Range<usize>) -> training::Result<Block<'_>> {
        self.x.block(self.range.start + range.start..self.range.start + range.end)
    }

    fn is_sparse(&self) -> bool {
        self.x.is_sparse()
    }
}

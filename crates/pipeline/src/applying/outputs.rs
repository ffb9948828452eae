//! Matrices of results that are computed a block at a time, as a writer asks for them.

use std::ops::Range;

use preprocess::Transformed;
use training::{Context, Model, Output, Result, Rows, Slice, Tensor};

pub struct Outputs<'a> {
    model: &'a dyn Model,
    output: Output,
    x: Transformed<'a>,
    columns: usize,
    context: &'a Context,
}

impl<'a> Outputs<'a> {
    pub fn new(
        model: &'a dyn Model,
        output: Output,
        x: Transformed<'a>,
        context: &'a Context,
    ) -> Result<Self> {
        let columns = model.output(output, &Slice::new(&x, 0..0), context)?.ncols();
        Ok(Self { model, output, x, columns, context })
    }
}

impl Rows for Outputs<'_> {
    fn row_count(&self) -> usize {
        self.x.row_count()
    }

    fn column_count(&self) -> usize {
        self.columns
    }

    fn block(&self, range: Range<usize>) -> Result<Tensor<'_>> {
        let block =
            self.model.output(self.output, &Slice::new(&self.x, range.clone()), self.context);
        Ok(Tensor::Dense(block.map_err(|error| error.after_rows(range.start))?.into()))
    }
}

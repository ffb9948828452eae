//! Data made of other data: some of its rows, or several sets end to end. Sparse rows stay sparse.

use std::ops::Range;

use ndarray::Array2;
use tensor::{Block, SparseRows};

use crate::{Result, Rows, check};

/// Chosen rows of some data, in the order given.
#[derive(Clone, Copy)]
pub struct Subset<'a> {
    x: &'a dyn Rows,
    rows: &'a [usize],
}

impl<'a> Subset<'a> {
    /// Every number in `rows` must be a row of `x`.
    pub fn new(x: &'a dyn Rows, rows: &'a [usize]) -> Self {
        Self { x, rows }
    }
}

impl Rows for Subset<'_> {
    fn row_count(&self) -> usize {
        self.rows.len()
    }

    fn column_count(&self) -> usize {
        self.x.column_count()
    }

    fn block(&self, range: Range<usize>) -> Result<Block<'_>> {
        let runs = self.rows[range].chunk_by(|a, b| a + 1 == *b).map(|run| {
            let block = self.x.block(run[0]..run[0] + run.len())?;
            // Only here is the row's number in the whole data known.
            check::finite(&block, run[0])?;
            Ok(block)
        });
        join(self, runs)
    }

    fn is_sparse(&self) -> bool {
        self.x.is_sparse()
    }
}

/// Several sets of rows as one.
pub struct Stack<R> {
    parts: Vec<R>,
    /// The number of rows before each part, and then in all.
    starts: Vec<usize>,
}

impl<R: Rows> Stack<R> {
    /// Fails if the parts differ in width.
    pub fn new(parts: Vec<R>) -> Result<Self> {
        let mut starts = vec![0];
        for part in &parts {
            check::width(part, parts[0].column_count())?;
            starts.push(starts[starts.len() - 1] + part.row_count());
        }
        Ok(Self { parts, starts })
    }
}

impl<R: Rows> Rows for Stack<R> {
    fn row_count(&self) -> usize {
        self.starts[self.parts.len()]
    }

    fn column_count(&self) -> usize {
        self.parts.first().map_or(0, R::column_count)
    }

    fn block(&self, range: Range<usize>) -> Result<Block<'_>> {
        let first = self.starts[1..].partition_point(|&end| end <= range.start);
        let touched = self
            .parts
            .iter()
            .zip(&self.starts)
            .skip(first)
            .take_while(|&(_, &start)| start < range.end);
        let pieces = touched.map(|(part, &start)| {
            part.block(range.start.saturating_sub(start)..(range.end - start).min(part.row_count()))
        });
        join(self, pieces)
    }

    fn is_sparse(&self) -> bool {
        self.parts.iter().any(R::is_sparse)
    }
}

/// The `pieces` as one block of `whole`.
fn join<'a>(
    whole: &dyn Rows,
    pieces: impl Iterator<Item = Result<Block<'a>>>,
) -> Result<Block<'a>> {
    let (columns, mut pieces) = (whole.column_count(), pieces.collect::<Result<Vec<_>>>()?);
    if matches!(&pieces[..], [only] if matches!(only, Block::Sparse(_)) == whole.is_sparse()) {
        return Ok(pieces.remove(0));
    }
    if whole.is_sparse() {
        let mut joined = SparseRows::empty(columns);
        for piece in pieces.into_iter().map(Block::into_sparse) {
            (0..piece.nrows()).for_each(|row| joined.push_row(piece.entries(row)));
        }
        return Ok(Block::Sparse(joined));
    }
    let rows = pieces.iter().map(|piece| piece.dim().0).sum();
    let mut values = Vec::with_capacity(rows * columns);
    pieces.into_iter().for_each(|piece| {
        values.extend_from_slice(piece.into_dense().as_slice().unwrap_or_default())
    });
    Ok(Block::Dense(
        Array2::from_shape_vec((rows, columns), values)
            .expect("the pieces are equally wide")
            .into(),
    ))
}

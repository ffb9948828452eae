//! Data made of other data: some of its rows, or several sets end to end. Sparse rows stay sparse.

use std::ops::Range;

use tensor::{Contiguous, SparseRows, Tensor, matrix};

use crate::{Result, Rows, check, parallel};

/// A dense row of so many columns is worth a job of its own: it may be an image that is encoded anew.
const JOB_COLUMNS: usize = 1 << 13;

/// Chosen rows of some data, in the order given.
#[derive(Clone, Copy)]
pub struct Subset<'a> {
    x: &'a dyn Rows,
    rows: &'a [usize],
    is_checked: bool,
}

impl<'a> Subset<'a> {
    /// Every number in `rows` must be a row of `x`.
    pub fn new(x: &'a dyn Rows, rows: &'a [usize]) -> Self {
        Self { x, rows, is_checked: true }
    }

    /// The same, but missing values pass, for what comes before they are filled in.
    pub fn with_missing(x: &'a dyn Rows, rows: &'a [usize]) -> Self {
        Self { x, rows, is_checked: false }
    }
}

impl Rows for Subset<'_> {
    fn row_count(&self) -> usize {
        self.rows.len()
    }

    fn column_count(&self) -> usize {
        self.x.column_count()
    }

    fn block(&self, range: Range<usize>) -> Result<Tensor<'_>> {
        let read = |run: Range<usize>| {
            let block = self.x.block(run.clone())?;
            if self.is_checked {
                // Only here is the row's number in the whole data known.
                check::finite(&block, run.start)?;
            }
            Ok(block)
        };
        let runs = runs(&self.rows[range]);
        if self.is_sparse() || self.column_count() < JOB_COLUMNS {
            return join(self, runs.map(read));
        }
        join(self, parallel::try_map(Vec::from_iter(runs), read)?.into_iter().map(Ok))
    }

    fn is_sparse(&self) -> bool {
        self.x.is_sparse()
    }

    fn read_ahead(&self, range: Range<usize>) {
        runs(&self.rows[range]).for_each(|run| self.x.read_ahead(run));
    }
}

/// The stretches of consecutive numbers in `rows`.
fn runs(rows: &[usize]) -> impl Iterator<Item = Range<usize>> {
    rows.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..run[0] + run.len())
}

/// Consecutive rows of some data.
#[derive(Clone)]
pub struct Slice<'a> {
    x: &'a dyn Rows,
    rows: Range<usize>,
}

impl<'a> Slice<'a> {
    /// `rows` must lie within `x`.
    pub fn new(x: &'a dyn Rows, rows: Range<usize>) -> Self {
        Self { x, rows }
    }

    fn outer(&self, range: Range<usize>) -> Range<usize> {
        self.rows.start + range.start..self.rows.start + range.end
    }
}

impl Rows for Slice<'_> {
    fn row_count(&self) -> usize {
        self.rows.len()
    }

    fn column_count(&self) -> usize {
        self.x.column_count()
    }

    fn block(&self, range: Range<usize>) -> Result<Tensor<'_>> {
        self.x.block(self.outer(range))
    }

    fn is_sparse(&self) -> bool {
        self.x.is_sparse()
    }

    fn read_ahead(&self, range: Range<usize>) {
        self.x.read_ahead(self.outer(range));
    }
}

/// Data with a quicker copy of some consecutive rows. The others still come from the whole.
#[derive(Debug)]
pub struct Held<Whole, Copy> {
    whole: Whole,
    first_row: usize,
    copy: Copy,
}

impl<Whole: Rows, Copy: Rows> Held<Whole, Copy> {
    /// `copy` has the rows of `whole` from `first_row` on.
    pub fn new(whole: Whole, first_row: usize, copy: Copy) -> Self {
        Self { whole, first_row, copy }
    }

    fn find(&self, range: Range<usize>) -> (&dyn Rows, Range<usize>) {
        match range.start >= self.first_row && range.end <= self.first_row + self.copy.row_count() {
            true => (&self.copy, range.start - self.first_row..range.end - self.first_row),
            false => (&self.whole, range),
        }
    }
}

impl<Whole: Rows, Copy: Rows> Rows for Held<Whole, Copy> {
    fn row_count(&self) -> usize {
        self.whole.row_count()
    }

    fn column_count(&self) -> usize {
        self.whole.column_count()
    }

    fn block(&self, range: Range<usize>) -> Result<Tensor<'_>> {
        let (source, range) = self.find(range);
        source.block(range)
    }

    fn read_ahead(&self, range: Range<usize>) {
        let (source, range) = self.find(range);
        source.read_ahead(range);
    }
}

/// Several sets of rows as one.
#[derive(Debug)]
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

    /// The sets, in order.
    pub fn parts(&self) -> &[R] {
        &self.parts
    }

    /// The parts that `range` touches, each with its own numbers for those rows.
    fn pieces(&self, range: Range<usize>) -> impl Iterator<Item = (&R, Range<usize>)> {
        let first = self.starts[1..].partition_point(|&end| end <= range.start);
        let touched = self
            .parts
            .iter()
            .zip(&self.starts)
            .skip(first)
            .take_while(move |&(_, &start)| start < range.end);
        touched.map(move |(part, &start)| {
            (part, range.start.saturating_sub(start)..(range.end - start).min(part.row_count()))
        })
    }
}

impl<R: Rows> Rows for Stack<R> {
    fn row_count(&self) -> usize {
        self.starts[self.parts.len()]
    }

    fn column_count(&self) -> usize {
        self.parts.first().map_or(0, R::column_count)
    }

    fn block(&self, range: Range<usize>) -> Result<Tensor<'_>> {
        join(self, self.pieces(range).map(|(part, rows)| part.block(rows)))
    }

    fn is_sparse(&self) -> bool {
        self.parts.iter().any(R::is_sparse)
    }

    fn read_ahead(&self, range: Range<usize>) {
        self.pieces(range).for_each(|(part, rows)| part.read_ahead(rows));
    }
}

/// The `pieces` as one block of `whole`.
fn join<'a>(
    whole: &dyn Rows,
    pieces: impl Iterator<Item = Result<Tensor<'a>>>,
) -> Result<Tensor<'a>> {
    let (columns, mut pieces) = (whole.column_count(), pieces.collect::<Result<Vec<_>>>()?);
    if matches!(&pieces[..], [only] if matches!(only, Tensor::Sparse(_)) == whole.is_sparse()) {
        let only = pieces.remove(0);
        return Ok(if whole.is_sparse() { only } else { Tensor::Dense(only.into_dense()) });
    }
    if whole.is_sparse() {
        let mut joined = SparseRows::empty(columns);
        for piece in pieces.into_iter().map(Tensor::into_sparse) {
            (0..piece.nrows()).for_each(|row| joined.push_row(piece.entries(row)));
        }
        return Ok(Tensor::Sparse(joined));
    }
    let rows = pieces.iter().map(|piece| piece.dim().0).sum();
    let mut values = Vec::with_capacity(rows * columns);
    pieces.into_iter().for_each(|piece| values.extend_from_slice(piece.into_dense().contiguous()));
    Ok(Tensor::Dense(matrix(rows, columns, values).into()))
}

//! Compressed sparse rows.

use std::ops::Range;

use ndarray::{Array2, ArrayView2};

use crate::Error;

/// A matrix that stores only its non-zero values, row by row (CSR).
#[derive(Clone, Debug, PartialEq)]
pub struct SparseRows {
    columns: usize,
    offsets: Vec<usize>,
    indices: Vec<u32>,
    values: Vec<f32>,
}

impl SparseRows {
    /// Row `i` holds `values[offsets[i]..offsets[i + 1]]`, in the columns that `indices` gives.
    ///
    /// Fails unless each row's indices rise strictly and stay below `columns`.
    pub fn new(
        columns: usize,
        offsets: Vec<usize>,
        indices: Vec<u32>,
        values: Vec<f32>,
    ) -> Result<Self, Error> {
        let malformed = |reason: String| Err(Error::MalformedSparse(reason));
        if indices.len() != values.len() {
            return malformed(format!("{} indices for {} values", indices.len(), values.len()));
        }
        if offsets.first() != Some(&0)
            || offsets.last() != Some(&values.len())
            || !offsets.is_sorted()
        {
            return malformed(format!("row offsets must rise from 0 to {}", values.len()));
        }
        for (row, ends) in offsets.windows(2).enumerate() {
            let indices = &indices[ends[0]..ends[1]];
            if !indices.is_sorted_by(|a, b| a < b) {
                return malformed(format!("the indices of row {row} repeat or are out of order"));
            }
            if let Some(last) = indices.last().filter(|&&last| last as usize >= columns) {
                return malformed(format!(
                    "row {row} has index {last}, but there are {columns} columns"
                ));
            }
        }
        Ok(Self { columns, offsets, indices, values })
    }

    /// A matrix with no rows yet.
    pub fn empty(columns: usize) -> Self {
        Self { columns, offsets: vec![0], indices: Vec::new(), values: Vec::new() }
    }

    /// The non-zero values of `dense`.
    pub fn from_dense(dense: ArrayView2<f32>) -> Self {
        let mut sparse = Self::empty(dense.ncols());
        let (mut indices, mut values) = (vec![0; dense.ncols()], vec![0.0; dense.ncols()]);
        for row in dense.rows() {
            // Every value is written, and a zero is written over, since a branch would be mispredicted.
            let mut kept = 0;
            for (column, &value) in (0..).zip(row) {
                (indices[kept], values[kept]) = (column, value);
                kept += usize::from(value != 0.0);
            }
            sparse.indices.extend_from_slice(&indices[..kept]);
            sparse.values.extend_from_slice(&values[..kept]);
            sparse.offsets.push(sparse.values.len());
        }
        sparse
    }

    /// Appends a row whose indices the caller knows to be rising and in range.
    pub fn push_row(&mut self, entries: impl IntoIterator<Item = (u32, f32)>) {
        for (index, value) in entries {
            debug_assert!((index as usize) < self.columns);
            self.indices.push(index);
            self.values.push(value);
        }
        self.offsets.push(self.values.len());
    }

    /// The rows of all `parts`, which have so many `columns`, in turn.
    pub fn stacked(columns: usize, parts: Vec<Self>) -> Self {
        let stored = parts.iter().map(|part| part.values.len()).sum();
        let (indices, values) = (Vec::with_capacity(stored), Vec::with_capacity(stored));
        let mut all = Self { columns, offsets: vec![0], indices, values };
        for mut part in parts {
            let before = all.values.len();
            all.offsets.extend(part.offsets[1..].iter().map(|offset| before + offset));
            all.indices.append(&mut part.indices);
            all.values.append(&mut part.values);
        }
        all
    }

    /// The number of rows.
    pub fn nrows(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The number of columns.
    pub fn ncols(&self) -> usize {
        self.columns
    }

    /// The stored values of all rows, in order.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// The columns and values of one row. Like indexing, it panics past the last row.
    #[inline]
    pub fn row(&self, row: usize) -> (&[u32], &[f32]) {
        let span = self.offsets[row]..self.offsets[row + 1];
        (&self.indices[span.clone()], &self.values[span])
    }

    /// One row as (column, value) pairs. Like indexing, it panics past the last row.
    #[inline]
    pub fn entries(&self, row: usize) -> impl Iterator<Item = (u32, f32)> + '_ {
        let (indices, values) = self.row(row);
        indices.iter().copied().zip(values.iter().copied())
    }

    /// The same rows, after `change` has had the columns and the values of each.
    pub fn changed(mut self, change: impl Fn(&[u32], &mut [f32])) -> Self {
        for ends in self.offsets.windows(2) {
            change(&self.indices[ends[0]..ends[1]], &mut self.values[ends[0]..ends[1]]);
        }
        self
    }

    /// A copy of consecutive rows.
    pub fn slice(&self, rows: Range<usize>) -> Self {
        let span = self.offsets[rows.start]..self.offsets[rows.end];
        Self {
            columns: self.columns,
            offsets: self.offsets[rows.start..=rows.end]
                .iter()
                .map(|offset| offset - span.start)
                .collect(),
            indices: self.indices[span.clone()].to_vec(),
            values: self.values[span].to_vec(),
        }
    }

    /// The inner products of all pairs of rows.
    pub fn gram(&self) -> Array2<f32> {
        let mut gram = Array2::zeros((self.nrows(), self.nrows()));
        let mut dense = vec![0.0; self.columns];
        for row in 0..self.nrows() {
            self.entries(row).for_each(|(column, value)| dense[column as usize] = value);
            for other in 0..=row {
                let product =
                    self.entries(other).map(|(column, value)| value * dense[column as usize]).sum();
                (gram[(row, other)], gram[(other, row)]) = (product, product);
            }
            self.entries(row).for_each(|(column, _)| dense[column as usize] = 0.0);
        }
        gram
    }

    /// The same matrix with its zeros written out.
    pub fn to_dense(&self) -> Array2<f32> {
        let mut dense = Array2::zeros((self.nrows(), self.columns));
        for (row, mut target) in dense.rows_mut().into_iter().enumerate() {
            self.entries(row).for_each(|(column, value)| target[column as usize] = value);
        }
        dense
    }
}

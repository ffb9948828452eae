//! Sparse matrices as MATLAB, SciPy and Matrix Market store them.

use tensor::SparseRows;

use super::margins::Margins;
use super::options::ReadOptions;
use super::plan::ColumnPlan;
use crate::array::not_finite;
use crate::data::{Matrix, Samples};
use crate::error::{Fault, Outcome, refuse};
use crate::limits;
use crate::memory::{make_room, zeros};

/// Entries in any order. Those that share a place add up.
pub(crate) struct SparseArray {
    pub shape: [usize; 2],
    pub rows: Vec<u64>,
    pub columns: Vec<u64>,
    pub values: Vec<f32>,
}

/// Column `j` holds the entries `starts[j]..starts[j + 1]`. Spare entries may follow the last column.
pub(crate) struct Compressed {
    pub shape: [usize; 2],
    pub starts: Vec<u64>,
    pub rows: Vec<u64>,
    pub values: Vec<f32>,
}

impl Compressed {
    pub fn expand(mut self) -> Outcome<SparseArray> {
        let count = self.starts.last().map_or(0, |&end| end as usize);
        let sound = self.starts.first() == Some(&0)
            && self.starts.len() - 1 == self.shape[1]
            && self.starts.is_sorted();
        if !sound || count > self.rows.len().min(self.values.len()) {
            return Err(Fault::damaged(
                "the offsets of its sparse matrix do not match the entries",
            ));
        }
        self.rows.truncate(count);
        self.values.truncate(count);
        let mut columns = zeros(count)?;
        for (ends, column) in self.starts.windows(2).zip(0..) {
            columns[ends[0] as usize..ends[1] as usize].fill(column);
        }
        Ok(SparseArray { shape: self.shape, rows: self.rows, columns, values: self.values })
    }
}

impl SparseArray {
    pub fn transposed(self) -> Self {
        Self {
            shape: [self.shape[1], self.shape[0]],
            rows: self.columns,
            columns: self.rows,
            values: self.values,
        }
    }

    pub fn read(
        self,
        margins: Margins,
        options: &ReadOptions,
        notes: &mut Vec<String>,
    ) -> Outcome<Samples> {
        if options.label_column.is_some() || options.id_column.is_some() {
            refuse!(
                "--label-column and --id-column need a dense matrix, and this one is sparse; use --labels"
            );
        }
        let mut array = if options.transpose { self.transposed() } else { self };
        array.check(options)?;
        let plan = ColumnPlan::new(margins.columns(array.shape[1]), options, notes)?;
        if !plan.keeps_all(array.shape[1]) {
            array.keep_columns(&plan.kept)?;
        }
        let rows = Matrix::Sparse(array.into_rows(options)?);
        Ok(Samples { rows, labels: None, ids: margins.ids, kept: plan.kept, schema: plan.schema })
    }

    fn keep_columns(&mut self, kept: &[usize]) -> Outcome<()> {
        // One more than each column's new place, or 0 if it is left out.
        let mut places: Vec<u64> = zeros(self.shape[1])?;
        kept.iter().zip(1..).for_each(|(&column, place)| places[column] = place);
        let mut count = 0;
        for entry in 0..self.values.len() {
            if let Some(place) = places[self.columns[entry] as usize].checked_sub(1) {
                (self.rows[count], self.columns[count]) = (self.rows[entry], place);
                self.values[count] = self.values[entry];
                count += 1;
            }
        }
        self.rows.truncate(count);
        self.columns.truncate(count);
        self.values.truncate(count);
        self.shape[1] = kept.len();
        Ok(())
    }

    fn check(&self, options: &ReadOptions) -> Outcome<()> {
        let ([rows, columns], count) = (self.shape, self.values.len());
        if rows == 0 || columns == 0 {
            refuse!("it is empty: {rows} rows of {columns} columns");
        }
        limits::check_columns(columns)?;
        let within = |places: &[u64], end: usize| {
            places.len() == count && places.iter().all(|&at| at < end as u64)
        };
        if !within(&self.rows, rows) || !within(&self.columns, columns) {
            return Err(Fault::damaged("an entry lies outside its sparse matrix"));
        }
        // Empty rows take no room in the file, so only this bounds their number.
        if rows as u64 > limits::expanded(count as u64, limits::ARRAY_EXPANSION) / 8 {
            return Err(Fault::damaged(format!(
                "its header promises {rows} rows for {count} entries"
            )));
        }
        options.budget().check(rows + 4 * count, 8)
    }

    fn into_rows(self, options: &ReadOptions) -> Outcome<SparseRows> {
        let mut ends: Vec<usize> = zeros(self.shape[0] + 1)?;
        self.rows.iter().for_each(|&row| ends[row as usize + 1] += 1);
        (1..ends.len()).for_each(|row| ends[row] += ends[row - 1]);
        // Placing a row's entries moves its offset from the row's start to its end.
        let mut entries: Vec<(u32, f32)> = zeros(self.values.len())?;
        for ((row, column), value) in self.rows.into_iter().zip(self.columns).zip(self.values) {
            entries[ends[row as usize]] = (column as u32, value);
            ends[row as usize] += 1;
        }
        let (mut indices, mut values, mut start) = (Vec::new(), Vec::new(), 0);
        make_room(&mut indices, entries.len())?;
        make_room(&mut values, entries.len())?;
        for (row, slot) in ends.iter_mut().enumerate().take(self.shape[0]) {
            let (end, offset) = (*slot, values.len());
            entries[start..end].sort_by_key(|&(column, _)| column);
            for repeats in entries[start..end].chunk_by(|a, b| a.0 == b.0) {
                indices.push(repeats[0].0);
                values.push(repeats.iter().map(|&(_, value)| value).sum());
            }
            if let Some(at) = options.tolerance.first_refused(&values[offset..]) {
                return Err(not_finite(
                    row,
                    indices[offset + at] as usize,
                    &values[offset + at].to_string(),
                ));
            }
            (*slot, start) = (offset, end);
        }
        ends[self.shape[0]] = values.len();
        SparseRows::new(self.shape[1], ends, indices, values).map_err(Fault::damaged)
    }
}

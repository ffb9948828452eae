//! Columns become rows, a row group and a band of columns at a time.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use ndarray::{Array2, ArrayView2, s};
use rayon::prelude::*;
use tensor::Contiguous;

use super::cells::Cursor;
use super::file::ParquetFile;
use crate::array::{Banded, RowDecoder, Streamed, Tolerance, runs, why_not_finite};
use crate::data::Matrix;
use crate::error::{Fault, Outcome, quoted, refuse};
use crate::memory::zeros;
use crate::read::options::ReadOptions;

/// Columns that are decoded together: a cache line of each row.
const BAND_COLUMNS: usize = 16;
/// Values that are decoded at a time.
const PIECE_VALUES: usize = 1 << 16;
/// What one thread holds: a page and a dictionary, of 1 MB each as a rule, for each column of a band.
const JOB_BYTES: u64 = 48 << 20;
/// The width of a list is looked for in so many rows.
const LEADING_ROWS: usize = 256;

/// Where the columns of the data are.
pub enum Values {
    Columns(Vec<usize>),
    /// A column of lists of this width, and which of their places are kept.
    List {
        leaf: usize,
        width: usize,
        kept: Vec<usize>,
    },
}

/// The usual length of the first lists in the column `leaf`.
pub fn list_width(file: &ParquetFile, leaf: usize) -> Outcome<usize> {
    let group = file.groups.iter().position(|rows| !rows.is_empty()).unwrap_or(0);
    let (mut cursor, mut lengths) = (file.cursor(group, leaf)?, Vec::new());
    for _ in 0..LEADING_ROWS.min(file.groups[group].len()) {
        cursor.read::<f32>(1)?;
        lengths.extend(cursor.lengths().filter(|&length| length > 1));
    }
    lengths.sort_unstable();
    Ok(lengths.get(lengths.len() / 2).copied().unwrap_or(1))
}

/// The rows in memory, or in a temporary file if they may be streamed and take over half the budget.
pub fn read_rows(
    file: &ParquetFile,
    values: &Values,
    subject: &str,
    options: &ReadOptions,
) -> Outcome<Matrix> {
    let (width, band) = match values {
        Values::Columns(leaves) => (leaves.len(), BAND_COLUMNS),
        Values::List { kept, .. } => (kept.len(), kept.len()),
    };
    file.check_expansion(width)?;
    let (budget, decoder) =
        (options.budget(), Decoder { file, values, tolerance: options.tolerance });
    let at_once = (budget.0 / 4 / JOB_BYTES).clamp(1, 1024) as usize;
    if (options.stream || options.spill)
        && budget.check(2 * file.rows * width, size_of::<f32>()).is_err()
    {
        let copy = Banded::new([file.rows, width], band, size_of::<f32>())?;
        let jobs: Vec<_> = (0..file.groups.len())
            .flat_map(|group| copy.bands().map(move |band| (group, band)))
            .collect();
        in_order(&jobs, at_once, |(group, band)| {
            decoder.decode(*group, band.clone(), |row, piece| {
                copy.write(
                    file.groups[*group].start + row,
                    band,
                    bytemuck::cast_slice(piece.as_standard_layout().contiguous()),
                )
            })
        })?;
        return Ok(Matrix::Streamed(Streamed::new(
            subject,
            Box::new(copy),
            file.rows,
            RowDecoder::trusting(width),
            budget,
        )));
    }
    budget.check(file.rows * width, size_of::<f32>())?;
    let mut matrix = Array2::from_shape_vec((file.rows, width), zeros(file.rows * width)?)
        .map_err(Fault::damaged)?;
    let (mut jobs, mut below) = (Vec::new(), matrix.view_mut());
    for (group, rows) in file.groups.iter().enumerate() {
        let mut right;
        (right, below) = below.split_at(ndarray::Axis(0), rows.len());
        for columns in runs(width, band) {
            let part;
            (part, right) = right.split_at(ndarray::Axis(1), columns.len());
            jobs.push((group, columns, Mutex::new(part)));
        }
    }
    in_order(&jobs, at_once, |(group, columns, part)| {
        let mut part = part.lock().unwrap_or_else(PoisonError::into_inner);
        decoder.decode(*group, columns.clone(), |row, piece| {
            part.slice_mut(s![row..row + piece.nrows(), ..]).assign(&piece);
            Ok(())
        })
    })?;
    Ok(Matrix::Dense(matrix))
}

/// Runs so many `jobs` at once. The fault is the first job's that has one, on any number of threads.
fn in_order<J: Sync>(
    jobs: &[J],
    at_once: usize,
    run: impl Fn(&J) -> Outcome<()> + Sync,
) -> Outcome<()> {
    jobs.chunks(at_once).try_for_each(|jobs| {
        jobs.par_iter().with_max_len(1).map(&run).find_first(Result::is_err).unwrap_or(Ok(()))
    })
}

struct Decoder<'a> {
    file: &'a ParquetFile,
    values: &'a Values,
    tolerance: Tolerance,
}

impl Decoder<'_> {
    /// Hands `take` these `columns` of a row group in pieces, each after its first row within the group.
    fn decode(
        &self,
        group: usize,
        columns: Range<usize>,
        mut take: impl FnMut(usize, ArrayView2<f32>) -> Outcome<()>,
    ) -> Outcome<()> {
        let rows = &self.file.groups[group];
        let (leaves, width) = match self.values {
            _ if rows.is_empty() => return Ok(()),
            Values::Columns(leaves) => (&leaves[columns.clone()], columns.len()),
            Values::List { leaf, width, .. } => (std::slice::from_ref(leaf), *width),
        };
        let mut cursors: Vec<Cursor> =
            leaves.iter().map(|&leaf| self.file.cursor(group, leaf)).collect::<Outcome<_>>()?;
        for run in runs(rows.len(), PIECE_VALUES.div_ceil(width)) {
            let (first, mut piece) = (rows.start + run.start, Vec::new());
            if let Values::List { leaf, kept, .. } = self.values {
                piece = self.lists(&mut cursors[0], *leaf, first..first + run.len(), width)?;
                if !kept.iter().copied().eq(0..width) {
                    piece = piece
                        .chunks(width)
                        .flat_map(|row| kept.iter().map(|&place| row[place]))
                        .collect();
                }
                self.check(&piece, *leaf, first, kept.len())?;
            } else {
                piece.resize(run.len() * width, 0.0);
                for (place, (cursor, &leaf)) in cursors.iter_mut().zip(leaves).enumerate() {
                    let cells = cursor.read::<f32>(run.len())?;
                    self.check(&cells, leaf, first, 1)?;
                    piece
                        .chunks_exact_mut(width)
                        .zip(cells)
                        .for_each(|(row, cell)| row[place] = cell);
                }
            }
            take(
                run.start,
                ArrayView2::from_shape((run.len(), columns.len()), &piece)
                    .map_err(Fault::damaged)?,
            )?;
        }
        Ok(())
    }

    /// The next `rows` of a column of lists. A null stands for a whole list of them.
    fn lists(
        &self,
        cursor: &mut Cursor,
        leaf: usize,
        rows: Range<usize>,
        width: usize,
    ) -> Outcome<Vec<f32>> {
        let cells = cursor.read::<f32>(rows.len())?;
        if cursor.are_lists_of(rows.len(), width) {
            return Ok(cells);
        }
        let (mut cells, mut filled) = (cells.into_iter(), Vec::new());
        for (row, length) in rows.zip(cursor.lengths()) {
            let list: Vec<f32> = cells.by_ref().take(length).collect();
            match list[..] {
                _ if length == width => filled.extend(list),
                [only] if only.is_nan() => filled.resize(filled.len() + width, only),
                _ => refuse!(
                    "{}: its list has {length} values, but others have {width}; give all one length",
                    self.place(row, leaf)
                ),
            }
        }
        Ok(filled)
    }

    fn check(&self, values: &[f32], leaf: usize, first_row: usize, width: usize) -> Outcome<()> {
        let Some(index) = self.tolerance.first_refused(values) else { return Ok(()) };
        let cause = match values[index].is_nan() {
            true => {
                "a value is null or NaN; remove the row, fill in a number, or give --impute".into()
            }
            false => why_not_finite(&values[index].to_string()),
        };
        refuse!("{}: {cause}", self.place(first_row + index / width, leaf))
    }

    fn place(&self, row: usize, leaf: usize) -> String {
        format!("row {}, column {}", row + 1, quoted(&self.file.leaves[leaf].name))
    }
}

//! Columns become rows, a row group and a band of columns at a time.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use ndarray::{Array2, ArrayView2, ArrayViewMut2, s};
use rayon::prelude::*;
use tensor::vector::prefetch;
use tensor::{Contiguous, LANES, Lane, load_strip};

use super::field::Vector;
use super::file::{FieldCursor, ParquetFile};
use crate::array::{Banded, RowDecoder, SparseDecoder, Streamed, Tolerance, runs, why_not_finite};
use crate::data::stored::{StoredLeaf, StoredValues};
use crate::data::{ColumnKind, Matrix, Schema};
use crate::error::{Fault, Outcome, quoted};
use crate::labels::is_code;
use crate::memory::{Budget, keep_freed_pages, make_room, zeros};
use crate::offset::{OFFSET_ROWS, column_offset};
use crate::read::coder::{Coder, is_mostly_text, lock};
use crate::read::options::ReadOptions;
use crate::read::text::is_missing;

/// Columns that are decoded together, which become one lane for each row.
const BAND_COLUMNS: usize = LANES;
/// Rows of one column that are decoded while its dictionary is in cache, and those that are turned
/// at a time. That is no power of two, so that a block's columns fall into different cache sets.
const COLUMN_ROWS: usize = 256 * BLOCK_ROWS;
const BLOCK_ROWS: usize = 272;
/// Values that are decoded at a time.
const PIECE_VALUES: usize = 16 * BLOCK_ROWS;
const LIST_VALUES: usize = 1 << 15;
/// Rows of a band lie too far apart for the processor to fetch them ahead by itself.
const ROWS_AHEAD: usize = 12;
/// What one thread holds: a band's values and one column's pages. In longer groups it holds a page
/// and a dictionary, of 1 MB each as a rule, for each column of the band.
const JOB_BYTES: (u64, u64) = (24 << 20, 96 << 20);
/// Vectors stay sparse if the first ones store less than one in so many of their values.
const SPARSE_RATIO: usize = 4;

/// Where the columns of the data are.
pub enum Values {
    Columns(Vec<usize>),
    /// A column of lists of this width, which of their places are kept, and the first lists.
    List {
        field: usize,
        width: usize,
        kept: Vec<usize>,
        leading: Vec<Vector>,
    },
}

impl Values {
    fn is_sparse(&self) -> bool {
        matches!(self, Self::List { width, leading, .. }
            if SPARSE_RATIO * leading.iter().map(|vector| vector.values.len()).sum::<usize>() < width * leading.len())
    }

    /// The offset of each column of the data.
    pub fn offsets(
        &self,
        file: &ParquetFile,
        schema: &Schema,
        is_table: bool,
    ) -> Outcome<Vec<f64>> {
        let is_single = |field: usize| {
            file.fields[field].leaves.last().is_some_and(|leaf| leaf.kind() == ColumnKind::Float)
        };
        let of_column = |(place, &field): (usize, &usize)| {
            let mut values = Vec::new();
            if !is_single(field) && !schema.text_columns.contains(&place) {
                file.scan(
                    &[field],
                    |_| OFFSET_ROWS,
                    |rows, stored| {
                        let (leaf, stored) = (&file.fields[field].leaves[0], &stored[0][0]);
                        match is_table && !leaf.meaning.is_number() {
                            true => values
                                .extend(leaf.cells(stored).iter().flatten().filter_map(number_in)),
                            false => values.extend(numbers(file, field, rows.start, stored)?),
                        }
                        Ok(rows.end < OFFSET_ROWS)
                    },
                )?;
            }
            Ok(column_offset(values))
        };
        match self {
            Self::Columns(fields) => fields.iter().enumerate().map(of_column).collect(),
            Self::List { field, .. } if is_single(*field) || self.is_sparse() => Ok(Vec::new()),
            Self::List { width, kept, leading, .. } => {
                let mut rows = Vec::new();
                // A list of another length is refused later, by its row.
                leading.iter().for_each(|vector| _ = vector.append_dense(*width, &mut rows));
                Ok(kept
                    .iter()
                    .map(|&place| column_offset(rows.iter().copied().skip(place).step_by(*width)))
                    .collect())
            }
        }
    }
}

/// The number that a cell of text spells, as it would in CSV. NaN stands for a missing one.
fn number_in(cell: &str) -> Option<f64> {
    let cell = cell.trim();
    let truth = ["false", "true"].iter().position(|word| word.eq_ignore_ascii_case(cell));
    let missing = || is_missing(cell.as_bytes()).then_some(f64::NAN);
    fast_float2::parse(cell).ok().or(truth.map(|truth| truth as f64)).or_else(missing)
}

/// Whether the type or the first cells of a column show it to be text.
pub fn seems_text(file: &ParquetFile, field: usize) -> Outcome<bool> {
    let leaf = &file.fields[field].leaves[0];
    let mut is_text = leaf.kind() == ColumnKind::Time;
    if leaf.kind() == ColumnKind::Text {
        file.scan(
            &[field],
            |_| OFFSET_ROWS,
            |_, stored| {
                let cells = leaf.cells(&stored[0][0]);
                let numbers = cells
                    .iter()
                    .flatten()
                    .map(number_in)
                    .filter(|number| !number.is_some_and(f64::is_nan));
                is_text = is_mostly_text(numbers.map(|number| number.is_some()));
                Ok(false)
            },
        )?;
    }
    Ok(is_text)
}

/// The numbers of a column from the row `first` on.
fn numbers(
    file: &ParquetFile,
    field: usize,
    first: usize,
    stored: &StoredLeaf,
) -> Outcome<Vec<f64>> {
    let leaf = &file.fields[field].leaves[0];
    leaf.numbers(stored).map_err(|row| {
        let (place, cell) = (file.place(first + row, field), quoted(leaf.cells(stored).get(row).unwrap_or_default()));
        Fault::Invalid(format!("{place}: {cell} is not a number, though the column is data; correct it, or give --drop-column"))
    })
}

/// The rows in memory, or in a temporary file if they may be streamed and take over half the budget.
pub fn read_rows(
    file: &ParquetFile,
    values: &Values,
    schema: &Schema,
    is_table: bool,
    subject: &str,
    options: &ReadOptions,
) -> Outcome<Matrix> {
    let (width, band) = match values {
        Values::Columns(leaves) => (leaves.len(), BAND_COLUMNS),
        Values::List { kept, .. } => (kept.len(), kept.len()),
    };
    let (budget, decoder) = (
        options.budget(),
        Decoder {
            file,
            values,
            schema,
            coder: is_table.then_some((&*options.coder, subject)),
            tolerance: options.tolerance_of(is_table),
            spare_blocks: Mutex::default(),
        },
    );
    if let Values::List { field, width, kept, .. } = values
        && values.is_sparse()
        && schema.offsets.is_empty()
    {
        return decoder.sparse(*field, *width, kept, budget);
    }
    file.check_expansion(width)?;
    keep_freed_pages();
    // Codes, and the first word among numbers, must not depend on which thread comes first.
    let is_text = |&field: &usize| !file.fields[field].leaves[0].meaning.is_number();
    let has_text = !schema.text_columns.is_empty()
        || matches!(values, Values::Columns(fields) if is_table && fields.iter().any(is_text));
    let is_long = matches!(values, Values::Columns(_))
        && file.groups.iter().any(|rows| rows.len() > COLUMN_ROWS);
    let job_bytes = if is_long { JOB_BYTES.1 } else { JOB_BYTES.0 };
    let at_once = (budget.0 / 4 / job_bytes).clamp(1, if has_text { 1 } else { 1024 }) as usize;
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
            copy_rows(piece, part.slice_mut(s![row.., ..]));
            Ok(())
        })
    })?;
    Ok(Matrix::Dense(matrix))
}

/// Copies `rows` to the top of `target`.
fn copy_rows(rows: ArrayView2<f32>, mut target: ArrayViewMut2<f32>) {
    for (place, row) in rows.outer_iter().enumerate() {
        if place + ROWS_AHEAD < target.nrows() {
            let later = target.row(place + ROWS_AHEAD);
            prefetch(later.contiguous());
            prefetch(&later.contiguous()[row.len() - 1..]);
        }
        target.row_mut(place).contiguous_mut().copy_from_slice(row.contiguous());
    }
}

/// The values of a leaf of `f32` without nulls, which need no conversion.
fn singles(stored: &StoredLeaf) -> Option<&[f32]> {
    match &stored.values {
        StoredValues::Float(values) if values.len() >= stored.definitions.len() => Some(values),
        _ => None,
    }
}

/// Whether `stored` has so many lists, each of this `width`.
fn is_regular(stored: &StoredLeaf, rows: usize, width: usize) -> bool {
    stored.repetitions.len() == rows * width
        && stored.repetitions.iter().step_by(width).all(|&level| level == 0)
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
    schema: &'a Schema,
    /// For a table that keeps its text: the coder, and the file as its messages name it.
    coder: Option<(&'a Mutex<Coder>, &'a str)>,
    tolerance: Tolerance,
    /// Kept from job to job, since fresh pages cost more than filling them does.
    spare_blocks: Mutex<Vec<Vec<f32>>>,
}

/// Takes some rows, after the number of the first within its group.
type Take<'a> = &'a mut dyn FnMut(usize, ArrayView2<f32>) -> Outcome<()>;

impl Decoder<'_> {
    /// Hands `take` these `columns` of a row group in pieces, each after its first row within the group.
    fn decode(
        &self,
        group: usize,
        columns: Range<usize>,
        mut take: impl FnMut(usize, ArrayView2<f32>) -> Outcome<()>,
    ) -> Outcome<()> {
        match self.values {
            _ if self.file.groups[group].is_empty() => Ok(()),
            Values::Columns(fields) => self.decode_band(group, fields, columns, &mut take),
            Values::List { field, width, kept, .. } => {
                self.decode_lists(group, (*field, *width), kept, &mut take)
            }
        }
    }

    fn decode_lists(
        &self,
        group: usize,
        (field, width): (usize, usize),
        kept: &[usize],
        take: Take,
    ) -> Outcome<()> {
        let (rows, mut cursor) = (&self.file.groups[group], self.file.cursor(group, field)?);
        let offsets = Vec::from_iter((0..kept.len()).map(|column| self.schema.offset(column)));
        let is_as_stored =
            kept.iter().copied().eq(0..width) && offsets.iter().all(|&offset| offset == 0.0);
        for run in runs(rows.len(), LIST_VALUES.div_ceil(width)) {
            let (first, stored) = (rows.start + run.start, cursor.read(run.len())?);
            let piece: Cow<[f32]> = match singles(&stored[0]) {
                Some(values) if is_as_stored && is_regular(&stored[0], run.len(), width) => {
                    values.into()
                }
                _ => {
                    let lists = self.lists(&stored, field, first..first + run.len(), width)?;
                    let mut piece = Vec::with_capacity(run.len() * kept.len());
                    for list in lists.chunks(width) {
                        let places = kept.iter().zip(&offsets);
                        piece.extend(places.map(|(&place, offset)| (list[place] - offset) as f32));
                    }
                    piece.into()
                }
            };
            self.check(&piece, field, first, kept.len())?;
            let piece = ArrayView2::from_shape((run.len(), kept.len()), &piece);
            take(run.start, piece.map_err(Fault::damaged)?)?;
        }
        Ok(())
    }

    /// Columns go one by one into blocks, each of which has [`BLOCK_ROWS`] values of every column in turn.
    fn decode_band(
        &self,
        group: usize,
        fields: &[usize],
        columns: Range<usize>,
        take: Take,
    ) -> Outcome<()> {
        const BLOCK: usize = BAND_COLUMNS * BLOCK_ROWS;
        let spare_blocks = || self.spare_blocks.lock().unwrap_or_else(PoisonError::into_inner);
        let (rows, mut blocks) =
            (&self.file.groups[group], spare_blocks().pop().unwrap_or_default());
        blocks.resize(rows.len().min(COLUMN_ROWS).div_ceil(BLOCK_ROWS) * BLOCK, 0.0);
        let mut cursors: Vec<Option<FieldCursor>> = columns.clone().map(|_| None).collect();
        let mut lanes = vec![Lane::ZERO; BLOCK_ROWS];
        for run in runs(rows.len(), COLUMN_ROWS) {
            for (place, column) in columns.clone().enumerate() {
                let (field, offset) = (fields[column], self.schema.offset(column));
                let open = || self.file.cursor(group, field);
                let mut cursor = cursors[place].take().map_or_else(open, Ok)?;
                let is_as_stored = offset == 0.0 && !self.schema.text_columns.contains(&column);
                let mut targets = blocks.chunks_mut(BLOCK);
                for piece in runs(run.len(), PIECE_VALUES) {
                    let first = rows.start + run.start + piece.start;
                    let stored = cursor.read(piece.len())?;
                    let cells: Cow<[f32]> = match singles(&stored[0]).filter(|_| is_as_stored) {
                        Some(values) => values.into(),
                        None => {
                            let cells = self.column(column, field, first, &stored[0])?;
                            cells.iter().map(|cell| (cell - offset) as f32).collect()
                        }
                    };
                    self.check(&cells, field, first, 1)?;
                    for (cells, block) in cells.chunks(BLOCK_ROWS).zip(&mut targets) {
                        block[place * BLOCK_ROWS..][..cells.len()].copy_from_slice(cells);
                    }
                }
                // A finished column's pages are freed at once, for the next column to use.
                cursors[place] = (run.end < rows.len()).then_some(cursor);
            }
            for (own, block) in runs(run.len(), BLOCK_ROWS).zip(blocks.chunks(BLOCK)) {
                block.chunks(2 * LANES).for_each(prefetch);
                load_strip(block, &[0.0; BLOCK_ROWS], 1.0, &mut lanes);
                let turned =
                    ArrayView2::from_shape((BLOCK_ROWS, LANES), bytemuck::cast_slice(&lanes));
                let turned = turned.map_err(Fault::damaged)?;
                take(run.start + own.start, turned.slice(s![..own.len(), ..columns.len()]))?;
            }
        }
        spare_blocks().push(blocks);
        Ok(())
    }

    /// The numbers or codes of a `column` of the data, from the row `first` on.
    fn column(
        &self,
        column: usize,
        field: usize,
        first: usize,
        stored: &StoredLeaf,
    ) -> Outcome<Vec<f64>> {
        let (leaf, is_coded) =
            (&self.file.fields[field].leaves[0], self.schema.text_columns.contains(&column));
        let Some((coder, subject)) = self.coder.filter(|_| is_coded || !leaf.meaning.is_number())
        else {
            return numbers(self.file, field, first, stored);
        };
        let (mut coder, cells) = (lock(coder), leaf.cells(stored));
        let value = |(cell, row): (Option<&str>, usize)| {
            let cell = cell
                .filter(|&cell| !(leaf.meaning.is_number() && cell == "NaN"))
                .unwrap_or_default();
            if is_coded {
                return coder.code(column, cell.as_bytes());
            }
            let number = number_in(cell);
            if number.is_none() || is_code(cell.as_bytes()) {
                coder.add_word(column, cell, || {
                    format!("{subject}: {}", self.file.place(row, field))
                });
            }
            Ok(number.unwrap_or(f64::NAN))
        };
        cells.iter().zip(first..).map(value).collect()
    }

    /// These `rows` of a column of lists, end to end.
    fn lists(
        &self,
        stored: &[StoredLeaf],
        field: usize,
        rows: Range<usize>,
        width: usize,
    ) -> Outcome<Vec<f64>> {
        if is_regular(&stored[0], rows.len(), width) {
            return numbers(self.file, field, rows.start, &stored[0]);
        }
        let mut values = Vec::new();
        for (vector, row) in self.file.fields[field].vectors(stored, rows.len()).iter().zip(rows) {
            vector.append_dense(width, &mut values).map_err(|why| self.refusal(row, field, why))?;
        }
        Ok(values)
    }

    fn sparse(
        &self,
        field: usize,
        width: usize,
        kept: &[usize],
        budget: Budget,
    ) -> Outcome<Matrix> {
        let (mut starts, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
        self.file.scan(
            &[field],
            |_| OFFSET_ROWS,
            |rows, stored| {
                for (vector, row) in
                    self.file.fields[field].vectors(&stored[0], rows.len()).iter().zip(rows)
                {
                    let entries =
                        vector.entries(width).map_err(|why| self.refusal(row, field, why))?;
                    budget.check(starts.len() + values.len() + entries.len(), 8)?;
                    make_room(&mut indices, entries.len())?;
                    make_room(&mut values, entries.len())?;
                    indices.extend(entries.iter().map(|entry| entry.0 as u32));
                    values.extend(entries.iter().map(|entry| entry.1 as f32));
                    self.check(&values[values.len() - entries.len()..], field, row, usize::MAX)?;
                    starts.push(values.len());
                }
                Ok(true)
            },
        )?;
        SparseDecoder::new(width, kept, self.tolerance)?
            .rows(0, starts, indices, values)
            .map(Matrix::Sparse)
    }

    fn check(&self, values: &[f32], field: usize, first_row: usize, width: usize) -> Outcome<()> {
        let Some(index) = self.tolerance.first_refused(values) else { return Ok(()) };
        let cause = match values[index].is_nan() {
            true => {
                "a value is null or NaN; remove the row, fill in a number, or give --impute".into()
            }
            false => why_not_finite(&values[index].to_string()),
        };
        Err(self.refusal(first_row + index / width, field, cause))
    }

    fn refusal(&self, row: usize, field: usize, cause: String) -> Fault {
        Fault::Invalid(format!("{}: {cause}", self.file.place(row, field)))
    }
}

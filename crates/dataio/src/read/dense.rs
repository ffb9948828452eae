//! Turns a stored array into rows, a piece at a time, so that the peak stays near the matrix's size.

use ndarray::Array2;

use super::columns::{ColumnPlan, FileColumns};
use super::options::ReadOptions;
use crate::array::{
    PIECE_BYTES, RowDecoder, StoredArray, Streamed, Values, first_not_finite, not_finite,
};
use crate::data::{Matrix, RowSink, Samples};
use crate::error::{Fault, Outcome, refuse};
use crate::labels::Collector;
use crate::limits;
use crate::memory::zeros;

/// Enough columns at a time that the writes to each row share a cache line.
const COLUMN_PIECE_BYTES: usize = 8 << 20;

/// Reads `array` with its first axis as the rows. `subject` names it in the errors of later block reads.
pub(crate) fn read_dense(
    array: StoredArray,
    subject: &str,
    options: &ReadOptions,
    notes: &mut Vec<String>,
) -> Outcome<Samples> {
    let mut array = if options.transpose { array.transposed() } else { array };
    let (rows, columns) = match array.shape.as_slice() {
        [] => refuse!("it is a single number, not a matrix; name another array"),
        &[length] if options.transpose => {
            refuse!("it is a vector of {length} values; leave out --transpose")
        }
        [rows, rest @ ..] => (*rows, rest.iter().product()),
    };
    if rows == 0 || columns == 0 {
        refuse!("it is empty: {rows} rows of {columns} columns");
    }
    limits::check_columns(columns)?;
    array.column_major &= array.shape.len() > 1;

    let plan = ColumnPlan::new(FileColumns::unnamed(columns), options, notes)?;
    let mut labels = plan.collector(options);
    let decoder = RowDecoder {
        element: array.element,
        columns,
        kept: (!plan.keeps_all(columns)).then(|| plan.kept.clone()),
        label: plan.label,
        allow_missing: options.allow_missing,
    };
    let fits = options.budget().check(rows * decoder.width(), size_of::<f32>());
    let matrix =
        if options.stream && !array.column_major && matches!(array.values, Values::Slabs(_)) {
            stream(array, decoder, &mut labels, subject, options)?
        } else if options.spill && !array.column_major && fits.is_err() {
            spill(array, &decoder, &mut labels, subject, options)?
        } else {
            fits?;
            let mut values = zeros(rows * decoder.width())?;
            let load = if array.column_major { load_columns } else { load_rows };
            load(array, &decoder, &mut labels, &mut values)?;
            Matrix::Dense(
                Array2::from_shape_vec((rows, decoder.width()), values).map_err(Fault::damaged)?,
            )
        };
    Ok(Samples { rows: matrix, labels: labels.finish(), schema: plan.schema })
}

fn load_rows(
    mut array: StoredArray,
    decoder: &RowDecoder,
    labels: &mut Collector,
    values: &mut [f32],
) -> Outcome<()> {
    for rows in array.pieces(PIECE_BYTES) {
        let out = &mut values[rows.start * decoder.width()..rows.end * decoder.width()];
        let bytes = decoder.read(rows.start, out, |bytes| array.fill(rows.clone(), bytes))?;
        decoder.collect(rows.start, &bytes, labels)?;
    }
    Ok(())
}

fn load_columns(
    mut array: StoredArray,
    decoder: &RowDecoder,
    labels: &mut Collector,
    values: &mut [f32],
) -> Outcome<()> {
    let (element, width, rows, inner_shape) =
        (array.element, decoder.width(), array.shape[0], array.shape[1..].to_vec());
    // One more than the place of each of the file's columns in the data, or 0 if it is left out.
    let mut places: Vec<usize> = zeros(decoder.columns)?;
    (0..width).for_each(|place| places[decoder.file_column(place)] = place + 1);
    let (mut decoded, mut text) = (Vec::new(), String::new());
    array.for_each_piece(COLUMN_PIECE_BYTES, |start, bytes| {
        let count = bytes.len() / element.size();
        if decoded.len() < count {
            decoded = zeros(count)?;
        }
        element.decode(bytes, &mut decoded);
        let mut moves = Vec::new();
        for offset in (0..count).step_by(rows) {
            let column = row_major_index((start + offset) / rows, &inner_shape);
            if decoder.label == Some(column) {
                for row in 0..rows {
                    element.format_value(bytes, offset + row, &mut text);
                    labels.push(&text, || format!("row {}, column {}", row + 1, column + 1))?;
                }
            }
            let Some(place) = places[column].checked_sub(1) else { continue };
            if let Some(row) =
                first_not_finite(&decoded[offset..][..rows]).filter(|_| !decoder.allow_missing)
            {
                element.format_value(bytes, offset + row, &mut text);
                return Err(not_finite(row, column, &text));
            }
            moves.push((offset, place));
        }
        for (row, out) in values.chunks_mut(width).enumerate() {
            moves.iter().for_each(|&(offset, place)| out[place] = decoded[offset + row]);
        }
        Ok(())
    })
}

/// Where the value at column-major position `index` of an array stands in row-major order.
fn row_major_index(mut index: usize, shape: &[usize]) -> usize {
    shape.iter().fold(0, |position, &length| {
        let along = index % length;
        index /= length;
        position * length + along
    })
}

fn stream(
    mut array: StoredArray,
    decoder: RowDecoder,
    labels: &mut Collector,
    subject: &str,
    options: &ReadOptions,
) -> Outcome<Matrix> {
    if decoder.label.is_some() {
        array.for_each_piece(PIECE_BYTES, |start, bytes| {
            decoder.collect(start / decoder.columns, bytes, labels)
        })?;
    }
    let Values::Slabs(slabs) = array.values else { refuse!("it cannot be streamed") };
    Ok(Matrix::Streamed(Streamed::new(subject, slabs, array.shape[0], decoder, options.budget())))
}

fn spill(
    mut array: StoredArray,
    decoder: &RowDecoder,
    labels: &mut Collector,
    subject: &str,
    options: &ReadOptions,
) -> Outcome<Matrix> {
    let mut sink = RowSink::new(decoder.width(), options.budget(), true);
    for rows in array.pieces(PIECE_BYTES) {
        let mut out = zeros(rows.len() * decoder.width())?;
        let bytes = decoder.read(rows.start, &mut out, |bytes| array.fill(rows.clone(), bytes))?;
        decoder.collect(rows.start, &bytes, labels)?;
        sink.push(&out)?;
    }
    sink.finish(subject)
}

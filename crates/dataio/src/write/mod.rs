//! Writes labels and rows, in the format that the file's extension names.

pub(crate) mod hdf5;
mod npy;
mod text;
pub(crate) mod whole;

use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

use tensor::Block;
use training::Rows;

pub use self::text::csv_cell;
use self::whole::{check_output, is_device, write_stream};
use crate::Labels;
use crate::error::{Fault, Outcome, Result, refuse};

/// A format that results are written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OutputFormat {
    /// `.txt`: values separated by spaces, without a header.
    Text,
    /// `.csv`, with a header.
    Csv,
    /// `.npy`: one array.
    Npy,
    /// `.h5` or `.hdf5`.
    Hdf5,
    /// `.svm`: svmlight text, counting from 1.
    Svmlight,
}

impl OutputFormat {
    fn of(path: &Path) -> Outcome<Self> {
        Ok(match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("txt") => Self::Text,
            Some("") if is_device(path) => Self::Text,
            Some("csv") => Self::Csv,
            Some("npy") => Self::Npy,
            Some("h5" | "hdf5") => Self::Hdf5,
            Some("svm") => Self::Svmlight,
            _ => refuse!(
                "its extension names no output format; end it in .txt, .csv, .npy, .h5 or .svm"
            ),
        })
    }

    /// Whether labels can be stored beside the rows.
    pub fn holds_labels(self) -> bool {
        !matches!(self, Self::Text | Self::Npy)
    }
}

/// [`check_output`] for labels or rows, which also refuses an extension that names no format.
pub fn check_table_output(
    path: &Path,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<OutputFormat> {
    check_output(path, inputs)?;
    OutputFormat::of(path).map_err(|fault| fault.of(path.display()))
}

/// Writes one label for each row: lines of text, a CSV column `label`, a `.npy` vector or an HDF5
/// dataset `labels`. The last two hold integers if every class is one.
pub fn write_labels(path: &Path, labels: &Labels) -> Result<()> {
    let stream = |write: fn(&mut dyn Write, &Labels) -> io::Result<()>| {
        write_stream(path, |out| write(out, labels).map_err(Fault::Write))
    };
    let written = OutputFormat::of(path).and_then(|format| match format {
        OutputFormat::Text | OutputFormat::Svmlight => stream(print_labels),
        OutputFormat::Csv => stream(text::write_csv_labels),
        OutputFormat::Npy => stream(npy::write_labels),
        OutputFormat::Hdf5 => {
            hdf5::write_file(path, |file| hdf5::put_labels(file, "labels", labels))
        }
    });
    written.map_err(|fault| fault.of(path.display()))
}

/// Writes one label on each line, as a `.txt` file has them. Only a label that spans lines is quoted.
pub fn print_labels(out: &mut dyn Write, labels: &Labels) -> io::Result<()> {
    let mut out = io::BufWriter::new(out);
    text::write_label_lines(&mut out, labels, text::line_cell)?;
    out.flush()
}

/// Writes `rows` a block at a time, with their `labels` where the format
/// [holds them](OutputFormat::holds_labels). Returns the format.
///
/// Each is paired with its name, which is the HDF5 dataset's. In CSV, the labels are the last column,
/// and columns without `column_names` are called `NAME_0`, `NAME_1` and so on.
pub fn write_rows(
    path: &Path,
    (name, rows): (&str, &dyn Rows),
    labels: Option<(&str, &Labels)>,
    column_names: Option<&[String]>,
) -> Result<OutputFormat> {
    let table = Table { name, rows, labels, column_names };
    let write = || -> Outcome<OutputFormat> {
        table.check()?;
        let format = OutputFormat::of(path)?;
        match format {
            OutputFormat::Text => write_stream(path, |out| text::write_plain(out, &table)),
            OutputFormat::Csv => write_stream(path, |out| text::write_csv(out, &table)),
            OutputFormat::Svmlight => write_stream(path, |out| text::write_svmlight(out, &table)),
            OutputFormat::Npy => write_stream(path, |out| npy::write_rows(out, &table)),
            OutputFormat::Hdf5 => hdf5::write_file(path, |file| hdf5::put_table(file, &table)),
        }?;
        Ok(format)
    };
    write().map_err(|fault| fault.of(path.display()))
}

struct Table<'a> {
    name: &'a str,
    rows: &'a dyn Rows,
    labels: Option<(&'a str, &'a Labels)>,
    column_names: Option<&'a [String]>,
}

impl Table<'_> {
    fn check(&self) -> Outcome<()> {
        let (rows, columns) = (self.rows.row_count(), self.rows.column_count());
        match (self.labels.map(|(_, labels)| labels.ids().len()), self.column_names.map(<[_]>::len))
        {
            (Some(count), _) if count != rows => {
                refuse!("there are {count} labels for {rows} rows")
            }
            (_, Some(count)) if count != columns => {
                refuse!("there are {count} names for {columns} columns")
            }
            _ if columns == 0 => refuse!("there are no columns to write"),
            _ => Ok(()),
        }
    }

    /// Visits all rows in order, in blocks of about 4 MB when dense.
    fn for_each_block(
        &self,
        mut visit: impl FnMut(Range<usize>, Block) -> Outcome<()>,
    ) -> Outcome<()> {
        let (count, step) = (self.rows.row_count(), ((1 << 20) / self.rows.column_count()).max(1));
        for start in (0..count).step_by(step) {
            let range = start..count.min(start + step);
            let block = self.rows.block(range.clone()).map_err(Fault::Rows)?;
            if block.dim() != (range.len(), self.rows.column_count()) {
                return Err(Fault::Rows(training::Error::Compute(
                    "a block of rows has the wrong shape".into(),
                )));
            }
            visit(range, block)?;
        }
        Ok(())
    }

    /// The same, with each block's values row by row.
    fn for_each_dense(
        &self,
        mut visit: impl FnMut(Range<usize>, &[f32]) -> Outcome<()>,
    ) -> Outcome<()> {
        self.for_each_block(|range, block| {
            visit(range, block.into_dense().as_slice().unwrap_or_default())
        })
    }
}

//! Writes labels and rows, in the format that the file's extension names.

use std::io::{self, Write};
use std::path::Path;

use training::Rows;

use super::table::Table;
use super::whole::{check_output, is_device, write_stream};
use super::{hdf5, npy, parquet, text};
use crate::data::Dataset;
use crate::error::{Fault, Outcome, Result, refuse};
use crate::labels::{Labels, RowIds, is_number};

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
    /// `.parquet`, with a column for each of the data's.
    Parquet,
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
            Some("parquet") => Self::Parquet,
            _ => refuse!(
                "its extension names no output format; end it in .txt, .csv, .npy, .h5, .parquet or .svm"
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
    let _span = tracing::info_span!("write_labels", path = %path.display()).entered();
    let stream = |write: fn(&mut dyn Write, &Labels) -> io::Result<()>| {
        write_stream(path, |out| write(out, labels).map_err(Fault::Write))
    };
    let written = OutputFormat::of(path).and_then(|format| match format {
        OutputFormat::Text | OutputFormat::Svmlight => stream(print_labels),
        OutputFormat::Csv => stream(text::write_csv_labels),
        OutputFormat::Parquet => {
            let rows = &ndarray::Array2::<f32>::zeros((labels.ids().len(), 0));
            let table = Table { labels: Some(("label", labels)), ..Table::of("", rows) };
            write_stream(path, |out| parquet::write(out, &table))
        }
        OutputFormat::Npy => stream(npy::write_vector),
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
    write_any(path, Table { labels, column_names, ..Table::of(name, rows) })
}

/// As [`write_rows`], for results that keep the `ids` of their rows: in HDF5 and Parquet, and in CSV if the ids
/// have a heading.
pub fn write_results(
    path: &Path,
    (name, rows): (&str, &dyn Rows),
    labels: Option<(&str, &Labels)>,
    column_names: Option<&[String]>,
    ids: Option<&RowIds>,
) -> Result<OutputFormat> {
    let is_binary =
        matches!(OutputFormat::of(path), Ok(OutputFormat::Hdf5 | OutputFormat::Parquet));
    let ids = ids.filter(|ids| is_binary || !ids.heading().is_empty());
    write_any(path, Table { labels, column_names, ids, ..Table::of(name, rows) })
}

/// Writes `rows`, which are those of `dataset` or stand in for them, as `data`, with its `labels`,
/// ids and column names. Returns a warning for each of these that the format changes or cannot hold.
pub fn write_dataset(path: &Path, dataset: &Dataset, rows: &dyn Rows) -> Result<Vec<String>> {
    let format = OutputFormat::of(path).map_err(|fault| fault.of(path.display()))?;
    let (mut labels, mut warnings) = (dataset.labels.as_ref(), Vec::new());
    let is_text = |labels: &&Labels| !labels.names().iter().all(|name| is_number(name));
    let numbered;
    if let Some(text) = labels.filter(is_text).filter(|_| format == OutputFormat::Svmlight) {
        let pairs: Vec<_> = text
            .names()
            .iter()
            .zip(0..)
            .map(|(name, number)| format!("{number} = {name}"))
            .collect();
        warnings.push(format!(
            "svmlight's labels are numbers, so the classes are numbered: {}",
            pairs.join(", ")
        ));
        numbered = Labels::numbered(text.names().len(), text.ids().to_vec())?;
        labels = Some(&numbered);
    }
    // pandas' default index says no more than the order of the lines.
    let ids = dataset.ids.as_ref().filter(|ids| {
        !(ids.heading().is_empty() && ids.count_from(0) && format != OutputFormat::Hdf5)
    });
    let column_names = dataset.schema.names.as_deref();
    if ids.is_some()
        && !matches!(format, OutputFormat::Csv | OutputFormat::Hdf5 | OutputFormat::Parquet)
    {
        warnings.push("this format has no room for the rows' ids, so they are left out; .h5, .parquet and .csv hold them".into());
    }
    write_any(
        path,
        Table {
            labels: labels.map(|labels| ("labels", labels)),
            column_names,
            ids,
            ..Table::of("data", rows)
        },
    )?;
    Ok(warnings.into_iter().map(|warning| format!("{}: {warning}", path.display())).collect())
}

/// Writes a `.csv` or `.parquet` table with the columns `id` if there are any `ids`, `label`, and
/// those of `measures` under their `names`. In Parquet an empty label is null.
pub fn write_table(
    path: &Path,
    ids: Option<&RowIds>,
    labels: &Labels,
    (names, measures): (&[String], &dyn Rows),
) -> Result<()> {
    if !matches!(OutputFormat::of(path), Ok(OutputFormat::Csv | OutputFormat::Parquet)) {
        return Err(Fault::Invalid("a table ends in .csv or .parquet".into()).of(path.display()));
    }
    let table = Table {
        labels: Some(("label", labels)),
        column_names: Some(names),
        ids,
        is_answer: true,
        ..Table::of("", measures)
    };
    write_any(path, table).map(drop)
}

fn write_any(path: &Path, table: Table) -> Result<OutputFormat> {
    let _span = tracing::info_span!("write_rows", path = %path.display()).entered();
    let write = || -> Outcome<OutputFormat> {
        table.check()?;
        let format = OutputFormat::of(path)?;
        match format {
            OutputFormat::Text => write_stream(path, |out| text::write_plain(out, &table)),
            OutputFormat::Csv => write_stream(path, |out| text::write_csv(out, &table)),
            OutputFormat::Svmlight => write_stream(path, |out| text::write_svmlight(out, &table)),
            OutputFormat::Parquet => write_stream(path, |out| parquet::write(out, &table)),
            OutputFormat::Npy => write_stream(path, |out| npy::write_matrix(out, &table)),
            OutputFormat::Hdf5 => hdf5::write_file(path, |file| hdf5::put_table(file, &table)),
        }?;
        Ok(format)
    };
    write().map_err(|fault| fault.of(path.display()))
}

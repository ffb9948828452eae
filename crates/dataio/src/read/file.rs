//! The entry points for reading: each opens its source and hands it to the format's reader.

use std::path::Path;

use super::binary::{ArrayInfo, is_container, list_container, read_array, read_label_array};
use super::detect::detect;
use super::input::Input;
use super::options::ReadOptions;
use super::parquet::{read_label_column, read_parquet};
use super::source::Source;
use super::text::{read_label_list, read_svmlight, read_table, read_text_cells};
use crate::data::{Dataset, Format, Separator};
use crate::error::{Outcome, Result, quoted, refuse};
use crate::labels::{Labels, RowIds};

/// Reads samples as rows of `f32`. The format is recognised by content, not by extension.
///
/// Without a name in `source`, a file of several arrays gives its only matrix. Arrays of more than
/// two axes are flattened after the first, with the last axis varying fastest.
pub fn read_data(source: &Source, options: &ReadOptions) -> Result<Dataset> {
    let _span = tracing::info_span!("read_data", %source).entered();
    let read = || -> Outcome<Dataset> {
        let input = Input::open(source)?;
        let (format, gzip) = (options.format.map_or_else(|| detect(&input), Ok)?, input.gzip);
        let mut dataset = match (format, source.name()) {
            (Format::Table | Format::Svmlight, Some(name)) => {
                refuse!(
                    "text holds one matrix, without a name; leave out {}",
                    quoted(&format!(":{name}"))
                )
            }
            (Format::Table, None) => read_table(input.into_reader(), &source.to_string(), options)?,
            (Format::Svmlight, None) => read_svmlight(input.into_reader(), options)?,
            (Format::Parquet, _) => read_parquet(input, source, options)?,
            _ => read_array(input, format, source, options)?,
        };
        dataset.layout.gzip = gzip;
        dataset.warnings.extend(foreign_flags(format, options));
        Ok(dataset)
    };
    read().map_err(|fault| fault.of(source))
}

/// A warning for each flag that describes another format.
fn foreign_flags(format: Format, options: &ReadOptions) -> Vec<String> {
    let flags = [
        ("--separator", options.separator.is_some(), Format::Table),
        ("--header", options.header.is_some(), Format::Table),
        ("--decimal", options.decimal.is_some(), Format::Table),
        ("--index-column", options.index_column.is_some(), Format::Table),
        ("--index-base", options.index_base.is_some(), Format::Svmlight),
    ];
    let foreign = flags.into_iter().filter(|&(_, is_given, owner)| is_given && owner != format);
    let warning = |(flag, _, owner)| {
        format!("{flag} has no effect: it is for the format {owner}, and this file is {format}")
    };
    foreign.map(warning).collect()
}

/// Reads a vector of labels from any format. For a table, the name in `source` picks the column.
///
/// `rows` is the number of rows that they label, if known. It tells a header from a first label and
/// picks among several vectors, and any other count is refused.
pub fn read_labels(source: &Source, rows: Option<usize>) -> Result<Labels> {
    let paired = |labels: Labels| labels.paired_by_position(rows);
    read_unpaired_labels(source, rows, None).and_then(paired).map_err(|fault| fault.of(source))
}

/// As [`read_labels`], in the order of the rows' `ids` if the labels carry ids too.
pub fn read_labels_by_id(source: &Source, ids: &RowIds) -> Result<Labels> {
    let (rows, mut warnings) = (ids.iter().count(), Vec::new());
    let labels = read_unpaired_labels(source, Some(rows), Some(ids))
        .and_then(|labels| labels.paired(rows, Some(ids), &mut warnings));
    Ok(labels.map_err(|fault| fault.of(source))?.with_notes(warnings))
}

/// The labels in their file's order, with its ids. The rows' `ids` show which column holds those.
pub(super) fn read_unpaired_labels(
    source: &Source,
    rows: Option<usize>,
    ids: Option<&RowIds>,
) -> Outcome<Labels> {
    let _span = tracing::info_span!("read_labels", %source).entered();
    let input = Input::open(source)?;
    let labels = match detect(&input)? {
        Format::Table => read_label_list(input.into_reader(), source.name(), rows, ids)?,
        Format::Svmlight => {
            match read_svmlight(input.into_reader(), &ReadOptions::default())?.labels {
                Some(labels) => labels,
                None => refuse!("its rows have no labels; start each line with one"),
            }
        }
        Format::Parquet => read_label_column(input, source.name(), ids)?,
        format => read_label_array(input, format, source.name(), rows)?,
    };
    if labels.ids().is_empty() {
        refuse!("it has no labels; export it again");
    }
    Ok(labels)
}

/// The cells of a table of text, line by line, each line with its number. It finds the separator as
/// [`read_data`] does, and leaves out blank lines and comments, but knows nothing of headers.
#[doc(hidden)]
pub fn read_cells(path: &Path, separator: Option<Separator>) -> Result<Vec<(usize, Vec<String>)>> {
    let read =
        || -> Outcome<_> { read_text_cells(Input::open_path(path)?.into_reader(), separator) };
    read().map_err(|fault| fault.of(path.display()))
}

/// What an HDF5, `.npz` or `.mat` file holds. Other formats name nothing, and give an empty list;
/// so does a pipe, which is left unread.
pub fn list_arrays(path: &Path) -> Result<Vec<ArrayInfo>> {
    let list = || -> Outcome<Vec<ArrayInfo>> {
        if path.as_os_str() == "-" || !path.metadata()?.is_file() {
            return Ok(Vec::new());
        }
        let input = Input::open_path(path)?;
        match detect(&input) {
            Ok(format) if is_container(format) => list_container(input, format),
            _ => Ok(Vec::new()),
        }
    };
    list().map_err(|fault| fault.of(path.display()))
}

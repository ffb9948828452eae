//! Tells an earlier output from a file of the user's, by what it holds. Each function says why the
//! file is none, if it is none.

use std::io::Read;
use std::path::{Path, PathBuf};

use dataio::{Dataset, OutputFormat, ReadOptions, Source};
use training::{Rows, Tensor};

/// The columns of the tables of answers, but for the levels and the reasons.
const TABLE_COLUMNS: [&str; 10] =
    ["id", "label", "confidence", "novelty", "x", "y", "name", "stray", "given", "suspect"];
const MARKER_COLUMNS: [&str; 5] = ["label", "column", "effect", "share_in", "share_out"];

/// Rows that are about to be written.
pub struct Matrix<'a> {
    /// That of the HDF5 dataset, and the stem of the columns' names unless they have their own.
    pub name: &'a str,
    pub rows: &'a dyn Rows,
    pub column_names: Option<&'a [String]>,
    /// The names of the labels and ids that go with them.
    pub beside: Vec<&'a str>,
    /// The files that they are made from, and the width of those.
    pub inputs: (&'a [PathBuf], usize),
}

pub fn foreign_to_labels(path: &Path, format: OutputFormat, names: &[String]) -> Option<String> {
    let is_vector = match format {
        OutputFormat::Hdf5 => return foreign_arrays(path, &["labels"]),
        OutputFormat::Csv | OutputFormat::Parquet => {
            return foreign_columns(path, |name| ["label", "path"].contains(&name));
        }
        OutputFormat::Npy => match read(path) {
            Some(Dataset { layout, .. }) => {
                layout.stored_shape.len() == 1 && layout.stored_type == "int64"
            }
            None => is_text_vector(path),
        },
        _ => {
            // A name may have spaces, and an image may have several names.
            let is_label = |line: &str| {
                !line.contains([' ', '\t', ',', ';', '\0'])
                    || names.iter().any(|name| name == line)
                    || line.split(' ').all(|word| names.iter().any(|name| name == word))
            };
            let head = String::from_utf8_lossy(&head_of(path)).into_owned();
            let lines =
                Vec::from_iter(head.split_inclusive('\n').map(|line| line.trim_end_matches('\n')));
            // The last may be cut short.
            let whole = lines[..lines.len().saturating_sub(1).max(1).min(lines.len())].iter();
            let filled = Vec::from_iter(whole.filter(|line| !line.is_empty()));
            2 * filled.iter().filter(|line| is_label(line)).count() >= filled.len()
        }
    };
    (!is_vector).then(|| "it holds more than a label for each row".into())
}

pub fn foreign_to_table(path: &Path) -> Option<String> {
    let headings = dataio::table_headings(path).unwrap_or_default();
    let has = |name: &str| headings.iter().any(|heading| heading == name);
    if has("label") && !has("confidence") && headings.len() > 1 {
        return Some("it holds labels, and no answers".into());
    }
    // A user's own table may well have only an id, a name, x and y.
    let own = &TABLE_COLUMNS[..if has("confidence") { TABLE_COLUMNS.len() } else { 2 }];
    foreign_columns(path, |name| {
        own.contains(&name)
            || ["level", "reason"].iter().any(|stem| has("confidence") && is_numbered(name, stem))
    })
}

pub fn foreign_to_markers(path: &Path) -> Option<String> {
    let is_own = dataio::table_headings(path).is_ok_and(|headings| headings == MARKER_COLUMNS);
    (!is_own).then(|| "it is no table of markers".into())
}

fn is_numbered(heading: &str, stem: &str) -> bool {
    let number = heading.strip_prefix(stem).and_then(|rest| rest.strip_prefix('_'));
    number.is_some_and(|number| number.parse::<usize>().is_ok())
}

pub fn foreign_to_matrix(path: &Path, format: OutputFormat, matrix: &Matrix) -> Option<String> {
    let Matrix { name, rows, column_names, beside, inputs: (inputs, input_width) } = matrix;
    match format {
        OutputFormat::Csv | OutputFormat::Parquet => {
            let is_class = |heading: &str| {
                let mut names = column_names.iter().copied().flatten();
                names.any(|name| name == heading || heading.strip_prefix('\'') == Some(name))
            };
            // A model that was trained again may have lost a class.
            let headings = dataio::table_headings(path).unwrap_or_default();
            let are_scores =
                2 * headings.iter().filter(|name| is_class(name)).count() > headings.len();
            return foreign_columns(path, |heading| {
                are_scores
                    || is_class(heading)
                    || is_numbered(heading, name)
                    || heading == "id"
                    || beside.contains(&heading)
            });
        }
        OutputFormat::Hdf5 => {
            let own = [&[*name, "columns", "ids"][..], beside].concat();
            if let Some(cause) = foreign_arrays(path, &own) {
                return Some(cause);
            }
        }
        _ => {}
    }
    let is_like_an_input = inputs.iter().any(|input| input.extension() == path.extension());
    let Some(Dataset { rows: held, layout, .. }) = read(path) else {
        return (format != OutputFormat::Hdf5).then(|| "it holds no matrix of numbers".into());
    };
    let (is_as_long, width) = (held.row_count() == rows.row_count(), held.column_count());
    let is_as_written =
        is_as_long && width == rows.column_count() && !is_named_as_shard(path, inputs);
    if is_like_an_input && width == *input_width && !is_as_written {
        return Some(SHARD.into());
    }
    let is_own_type = format != OutputFormat::Npy || layout.stored_type == "float32";
    let sums_to_one = |row: Tensor| (row.stored_values().iter().sum::<f32>() - 1.0).abs() < 1e-4;
    let are_shares = *name == "probabilities" && held.block(0..1).is_ok_and(sums_to_one);
    let is_alike = width <= rows.column_count() || is_as_long || are_shares;
    (!is_own_type || !is_alike).then(|| "it holds another matrix".into())
}

pub const SHARD: &str = "it reads as a shard of the inputs";

/// Whether `path` lies beside one of `inputs`, under the same name but for its digits.
pub fn is_named_as_shard(path: &Path, inputs: &[PathBuf]) -> bool {
    let pattern = |path: &Path| {
        let path = path.canonicalize().ok()?;
        let name = path.file_name()?.to_string_lossy().replace(|c: char| c.is_ascii_digit(), "");
        Some((path.parent()?.to_owned(), name))
    };
    pattern(path)
        .is_some_and(|own| inputs.iter().any(|input| pattern(input).as_ref() == Some(&own)))
}

pub fn foreign_arrays(path: &Path, own: &[&str]) -> Option<String> {
    let Ok(arrays) = dataio::list_arrays(path) else { return Some("it cannot be read".into()) };
    if arrays.is_empty() {
        return Some("it holds something else".into());
    }
    let foreign = arrays.iter().find(|array| !own.contains(&array.name.trim_start_matches('/')))?;
    Some(format!("it holds `{}`", foreign.name))
}

fn foreign_columns(path: &Path, is_own: impl Fn(&str) -> bool) -> Option<String> {
    let Ok(headings) = dataio::table_headings(path) else { return Some("it is no table".into()) };
    let foreign = headings.iter().find(|heading| !is_own(heading))?;
    Some(format!("it has the column `{foreign}`"))
}

/// By its header, since labels that were withheld are empty, which no reader takes.
fn is_text_vector(path: &Path) -> bool {
    let head = String::from_utf8_lossy(&head_of(path)).into_owned();
    head.contains("NUMPY") && head.contains("'descr': '<U") && head.contains(",), }")
}

/// The matrix in `path`, which stays in its file if it can.
pub fn read(path: &Path) -> Option<Dataset> {
    let options = ReadOptions::default().keep_missing(true).stream(true).spill(true);
    dataio::read_data(&source(path), &options.find_offsets(false)).ok()
}

fn source(path: &Path) -> Source {
    Source::parse(path.as_os_str())
}

pub fn head_of(path: &Path) -> Vec<u8> {
    let mut head = Vec::new();
    // What cannot be read is no output of ours.
    _ = std::fs::File::open(path).and_then(|file| file.take(1 << 12).read_to_end(&mut head));
    head
}

//! Binary formats. Each finds its arrays and says how they are stored; `array` does the rest.

mod choice;
mod hdf5;
mod idx;
#[cfg(feature = "libhdf5")]
mod libhdf5;
mod mat5;
mod mat73;
mod npy;
mod npz;

use std::io::Read;

use serde::Serialize;

use self::choice::Wanted;
pub(crate) use self::hdf5::open_file as open_hdf5;
use crate::array::{
    Contiguous, Element, SparseArray, StoredArray, Values, promised_bytes, read_dense, shape_text,
    surplus,
};
use crate::error::{Outcome, guarded, quoted, refuse};
use crate::input::Input;
use crate::labels::Collector;
use crate::memory::Budget;
use crate::{Dataset, Format, Labels, Layout, ReadOptions, Source};

/// One array, or other variable, in a file that can hold several.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ArrayInfo {
    /// What follows the colon in `FILE:NAME`.
    pub name: String,
    /// Its shape, as the program that wrote it shows it.
    pub shape: Vec<usize>,
    /// Its type, such as `float64`, `sparse float64`, `text` or `struct`.
    pub stored_type: String,
    #[serde(skip)]
    kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Numbers,
    Text,
    Other,
}

impl ArrayInfo {
    fn new(name: &str, shape: Vec<usize>, stored_type: impl ToString, kind: Kind) -> Self {
        Self { name: name.to_owned(), shape, stored_type: stored_type.to_string(), kind }
    }

    /// Whether it holds numbers and is neither a vector nor a scalar, so that it is read without a name.
    pub fn is_matrix(&self) -> bool {
        self.kind == Kind::Numbers && !crate::array::is_vector(&self.shape)
    }

    fn summary(&self) -> String {
        format!("{} ({} {})", quoted(&self.name), shape_text(&self.shape), self.stored_type)
    }
}

enum Contents {
    Dense(StoredArray),
    Sparse(SparseArray),
    Texts(Vec<String>),
}

/// A file of named arrays.
trait Container {
    fn arrays(&self) -> &[ArrayInfo];

    /// An array that a name leads to although the list lacks it, as through a link.
    fn unlisted(&self, _name: &str) -> Option<ArrayInfo> {
        None
    }

    fn open(self: Box<Self>, array: &ArrayInfo, budget: Budget) -> Outcome<Contents>;
}

fn container(input: Input, format: Format) -> Outcome<Box<dyn Container>> {
    Ok(match format {
        Format::Npz => Box::new(npz::Npz::new(input.into_seekable()?)?),
        Format::Mat if input.holds_hdf5() => Box::new(mat73::Mat73::new(input.into_seekable()?)?),
        Format::Mat => Box::new(mat5::Mat5::new(input.into_seekable()?)?),
        _ => Box::new(hdf5::Hdf5::new(input.into_seekable()?)?),
    })
}

pub(crate) fn is_container(format: Format) -> bool {
    matches!(format, Format::Hdf5 | Format::Npz | Format::Mat)
}

pub(crate) fn list(input: Input, format: Format) -> Outcome<Vec<ArrayInfo>> {
    guarded(|| Ok(container(input, format)?.arrays().to_vec()))
}

fn open(
    input: Input,
    format: Format,
    name: Option<&str>,
    wanted: Wanted,
    budget: Budget,
    notes: &mut Vec<String>,
) -> Outcome<(ArrayInfo, Contents)> {
    if is_container(format) {
        let container = container(input, format)?;
        let array = choice::choose(container.as_ref(), name, wanted, notes)?;
        let contents = container.open(&array, budget)?;
        return Ok((array, contents));
    }
    if let Some(name) = name {
        refuse!(
            "a file of format {format} holds one array, without a name; leave out {}",
            quoted(&format!(":{name}"))
        );
    }
    if format == Format::Idx { idx::open(input) } else { npy::open(input, budget) }
}

pub(crate) fn read_data(
    input: Input,
    format: Format,
    source: &Source,
    options: &ReadOptions,
) -> Outcome<Dataset> {
    guarded(|| {
        let mut notes = Vec::new();
        let (array, contents) =
            open(input, format, source.name(), Wanted::Data, options.budget(), &mut notes)?;
        let samples = match contents {
            Contents::Dense(dense) => read_dense(dense, &source.to_string(), options, &mut notes)?,
            Contents::Sparse(sparse) => sparse.read(options)?,
            Contents::Texts(_) => {
                refuse!("it holds text, which can be labels but not data; name an array of numbers")
            }
        };
        let name = is_container(format).then_some(array.name);
        Ok(samples.described(
            Layout { array: name, ..Layout::new(format, array.stored_type, array.shape) },
            notes,
        ))
    })
}

pub(crate) fn read_labels(
    input: Input,
    format: Format,
    name: Option<&str>,
    rows: Option<usize>,
) -> Outcome<Labels> {
    guarded(|| {
        let (budget, mut notes) = (Budget::new(None), Vec::new());
        let (array, contents) =
            open(input, format, name, Wanted::Labels { rows }, budget, &mut notes)?;
        let labels = match contents {
            Contents::Dense(dense) => dense.into_labels(budget)?,
            Contents::Texts(texts) if crate::array::is_vector(&array.shape) => {
                Collector::gather(texts)?
            }
            _ => refuse!(
                "it is {} {}; labels must be one dense row or column",
                shape_text(&array.shape),
                array.stored_type
            ),
        };
        Ok(labels.with_notes(notes))
    })
}

/// The array that fills `input` after a header of `start` bytes.
fn array_after_header(
    input: Input,
    start: u64,
    shape: Vec<usize>,
    column_major: bool,
    element: Element,
) -> Outcome<StoredArray> {
    let room = input.most_bytes.map(|bytes| bytes.saturating_sub(start));
    let values = if input.is_plain_file() {
        if Some(promised_bytes(&shape, element.size(), room)?) != room {
            return Err(surplus());
        }
        Values::Slabs(Box::new(Contiguous { file: input.into_seekable()?.file, start }))
    } else {
        let mut reader = input.into_reader();
        skip(&mut reader, start)?;
        Values::Sequence(reader)
    };
    StoredArray::new(shape, column_major, element, values, room)
}

fn skip(reader: &mut dyn Read, bytes: u64) -> std::io::Result<()> {
    std::io::copy(&mut reader.take(bytes), &mut std::io::sink()).map(drop)
}

fn read_bytes<const N: usize>(reader: &mut dyn Read) -> Outcome<[u8; N]> {
    let mut bytes = [0; N];
    reader.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// The rows of a column-major matrix of UTF-16 codes, which is how MATLAB holds text.
fn rows_of_characters(codes: &[u64], rows: usize) -> Vec<String> {
    let row_text = |row: usize| {
        let mut units = Vec::new();
        for &code in codes.iter().skip(row).step_by(rows) {
            // SciPy writes whole code points.
            match char::from_u32(code as u32) {
                Some(character) => units.extend_from_slice(character.encode_utf16(&mut [0; 2])),
                None => units.push(code as u16),
            }
        }
        String::from_utf16_lossy(&units)
    };
    (0..rows.min(codes.len())).map(row_text).collect()
}

//! Opens the array that a source names, as data or as labels.

use super::choice::{Wanted, choose};
use super::container::{ArrayInfo, Container, Contents};
use super::hdf5::Hdf5;
use super::mat5::Mat5;
use super::mat73::Mat73;
use super::npz::Npz;
use super::{idx, npy};
use crate::array::{is_vector, shape_text};
use crate::data::{Dataset, Format, Layout};
use crate::error::{Outcome, quoted, refuse};
use crate::labels::{Collector, Labels};
use crate::memory::Budget;
use crate::read::dense::read_dense;
use crate::read::input::Input;
use crate::read::options::ReadOptions;
use crate::read::source::Source;

fn container(input: Input, format: Format) -> Outcome<Box<dyn Container>> {
    Ok(match format {
        Format::Npz => Box::new(Npz::new(input.into_seekable()?)?),
        Format::Mat if input.holds_hdf5() => Box::new(Mat73::new(input.into_seekable()?)?),
        Format::Mat => Box::new(Mat5::new(input.into_seekable()?)?),
        _ => Box::new(Hdf5::new(input.into_seekable()?)?),
    })
}

pub(crate) fn is_container(format: Format) -> bool {
    matches!(format, Format::Hdf5 | Format::Npz | Format::Mat)
}

pub(crate) fn list_container(input: Input, format: Format) -> Outcome<Vec<ArrayInfo>> {
    Ok(container(input, format)?.arrays().to_vec())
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
        let array = choose(container.as_ref(), name, wanted, notes)?;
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

pub(crate) fn read_array(
    input: Input,
    format: Format,
    source: &Source,
    options: &ReadOptions,
) -> Outcome<Dataset> {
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
}

pub(crate) fn read_label_array(
    input: Input,
    format: Format,
    name: Option<&str>,
    rows: Option<usize>,
) -> Outcome<Labels> {
    let (budget, mut notes) = (Budget::new(None), Vec::new());
    let (array, contents) = open(input, format, name, Wanted::Labels { rows }, budget, &mut notes)?;
    let labels = match contents {
        Contents::Dense(dense) => dense.into_labels(budget)?,
        Contents::Texts(texts) if is_vector(&array.shape) => Collector::gather(texts)?,
        _ => refuse!(
            "it is {} {}; labels must be one dense row or column",
            shape_text(&array.shape),
            array.stored_type
        ),
    };
    Ok(labels.with_notes(notes))
}

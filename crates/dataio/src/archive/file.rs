//! An archive as an HDF5 file.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::fs::File;
use std::path::Path;

use rust_hdf5::{DatatypeMessage, H5Dataset, H5File, ReadNumeric};
use training::{Record, Value};

use super::seal;
use crate::array::promised_bytes;
use crate::error::{Error, Fault, Outcome, Result, guarded, quoted, refuse};
use crate::read::open_hdf5;
use crate::write::{create, failed, put_numbers, put_texts, replace};

/// A kind of archive, at the format version that this release writes.
///
/// ```
/// use dataio::Archive;
/// use training::Record;
///
/// const NOTES: Archive = Archive::new("notes", 1);
///
/// let mut record = Record::default();
/// record.put_f32("flats/means", &ndarray::array![[1.0, 2.0]]);
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("notes.h5");
/// NOTES.save(&record, &path)?;
/// assert_eq!(NOTES.load(&path)?, (record, 1));
/// # Ok::<(), dataio::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Archive {
    kind: &'static str,
    version: u32,
}

impl Archive {
    /// `kind` says what the files are, such as `model`. It and `version` become root attributes.
    pub const fn new(kind: &'static str, version: u32) -> Self {
        Self { kind, version }
    }

    /// Writes `record` whole or not at all. Equal contents give equal bytes. Texts may not hold NUL.
    pub fn save(self, record: &Record, path: &Path) -> Result<()> {
        let _span = tracing::info_span!("save", path = %path.display()).entered();
        let saved = replace(path, |temporary| {
            create(temporary.path(), seal::SEAL_BYTES, |file| {
                file.set_attr_string("kind", self.kind).map_err(failed)?;
                file.set_attr_numeric("format_version", &self.version).map_err(failed)?;
                file.set_attr_numeric("checksum", &checksum(record)).map_err(failed)?;
                write_entries(record, file)
            })?;
            seal::apply(temporary.as_file()).map_err(Fault::Write)
        });
        saved.map_err(|fault| fault.of(path.display()))
    }

    /// Reads a record and its format version. Refuses a damaged file, another kind, and a newer version.
    pub fn load(self, path: &Path) -> Result<(Record, u32)> {
        let _span = tracing::info_span!("load", path = %path.display()).entered();
        read(path, self.kind, self.version).map_err(|fault| fault.of(path.display()))
    }

    /// Whether `path` is a file that starts as an archive does. It may still be damaged.
    pub fn is_archive(path: &Path) -> bool {
        path.is_file() && File::open(path).is_ok_and(|file| seal::is_present(&file))
    }

    /// The error for a sound file whose contents make no sense together.
    pub fn invalid(path: &Path, problem: impl Display) -> Error {
        let cure = "it was not written by this version of ksub, so make it again";
        Fault::Invalid(format!("{problem}; {cure}")).of(path.display())
    }
}

fn write_entries(record: &Record, file: &H5File) -> Outcome<()> {
    let groups: BTreeSet<&str> = record
        .entries
        .keys()
        .map(String::as_str)
        .flat_map(|name| name.match_indices('/').map(|(at, _)| &name[..at]))
        .collect();
    let is_invalid =
        |name: &&str| groups.contains(name) || name.split('/').any(|part| matches!(part, "" | "."));
    if let Some(name) = record.entries.keys().map(String::as_str).find(is_invalid) {
        refuse!("{} has an empty part, or names both a value and a group", quoted(name));
    }
    for group in groups {
        file.create_group(group).map_err(failed)?;
    }
    record.entries.iter().try_for_each(|(name, value)| match value {
        Value::F32(shape, values) => put_numbers(file, name, shape, values),
        Value::F64(shape, values) => put_numbers(file, name, shape, values),
        Value::I64(shape, values) => put_numbers(file, name, shape, values),
        Value::U8(shape, values) => put_numbers(file, name, shape, values),
        Value::Text(text) => put_texts(file, name, &[], &[text]),
        Value::Texts(texts) => put_texts(
            file,
            name,
            &[texts.len() as u64],
            &texts.iter().map(String::as_str).collect::<Vec<_>>(),
        ),
    })
}

fn read(path: &Path, kind: &str, newest_version: u32) -> Outcome<(Record, u32)> {
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        refuse!("it is a folder or a pipe; name a {kind} file");
    }
    seal::verify(&File::open(path)?, kind)?;
    let file = open_hdf5(path)?;
    let (found, version) =
        (file.attr_string("kind")?, file.attr("format_version")?.read_numeric::<u32>()?);
    if found != kind {
        refuse!("it is a {} file, not a {kind} file; name a {kind}", found.escape_debug());
    }
    if version > newest_version {
        refuse!(
            "it has {kind} format version {version}, and this ksub reads up to {newest_version}; upgrade ksub"
        );
    }
    let mut record = Record::default();
    for name in file.dataset_names()? {
        let value = read_value(&guarded(|| file.dataset(&name))?, metadata.len())?;
        record.entries.insert(name.trim_start_matches('/').to_owned(), value);
    }
    if checksum(&record) != file.attr("checksum")?.read_numeric::<u32>()? {
        return Err(Fault::damaged("its contents do not match their checksum"));
    }
    Ok((record, version))
}

/// CRC-32 of the names, types, shapes and values, which is the same on every machine.
fn checksum(record: &Record) -> u32 {
    let mut crc = flate2::Crc::new();
    for (name, value) in &record.entries {
        digest_texts(&mut crc, b'N', std::slice::from_ref(name));
        match value {
            Value::F32(shape, values) => {
                digest_array(&mut crc, b'f', shape, values, f32::to_le_bytes)
            }
            Value::F64(shape, values) => {
                digest_array(&mut crc, b'd', shape, values, f64::to_le_bytes)
            }
            Value::I64(shape, values) => {
                digest_array(&mut crc, b'i', shape, values, i64::to_le_bytes)
            }
            Value::U8(shape, values) => {
                digest_array(&mut crc, b'b', shape, values, u8::to_le_bytes)
            }
            Value::Text(text) => digest_texts(&mut crc, b't', std::slice::from_ref(text)),
            Value::Texts(texts) => digest_texts(&mut crc, b'T', texts),
        }
    }
    crc.sum()
}

fn digest_texts(crc: &mut flate2::Crc, tag: u8, texts: &[String]) {
    crc.update(&[tag]);
    for text in texts {
        crc.update(&(text.len() as u64).to_le_bytes());
        crc.update(text.as_bytes());
    }
}

fn digest_array<T: Copy, const N: usize>(
    crc: &mut flate2::Crc,
    tag: u8,
    shape: &[usize],
    values: &[T],
    bytes: fn(T) -> [u8; N],
) {
    crc.update(&[tag, shape.len() as u8]);
    shape.iter().for_each(|&length| crc.update(&(length as u64).to_le_bytes()));
    for values in values.chunks(1 << 12) {
        crc.update(values.iter().copied().map(bytes).collect::<Vec<_>>().as_flattened());
    }
}

fn read_value(dataset: &H5Dataset, file_bytes: u64) -> Outcome<Value> {
    fn numbers<T: ReadNumeric>(dataset: &H5Dataset, shape: &[usize]) -> Outcome<Vec<T>> {
        if shape.contains(&0) { Ok(Vec::new()) } else { guarded(|| dataset.read_numeric_as()) }
    }
    let shape: Vec<usize> = dataset.shape()?.into_iter().map(|length| length as usize).collect();
    promised_bytes(&shape, dataset.element_size(), Some(file_bytes))?;
    Ok(match dataset.datatype()? {
        DatatypeMessage::FloatingPoint { size: 4, .. } => {
            Value::F32(shape.clone(), numbers(dataset, &shape)?)
        }
        DatatypeMessage::FloatingPoint { .. } => {
            Value::F64(shape.clone(), numbers(dataset, &shape)?)
        }
        DatatypeMessage::FixedPoint { size: 1, .. } => {
            Value::U8(shape.clone(), numbers(dataset, &shape)?)
        }
        DatatypeMessage::FixedPoint { .. } => Value::I64(shape.clone(), numbers(dataset, &shape)?),
        _ if shape.is_empty() => Value::Text(guarded(|| dataset.read_strings())?.concat()),
        _ => Value::Texts(guarded(|| dataset.read_strings())?),
    })
}

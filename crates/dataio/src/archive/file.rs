//! An archive as an HDF5 file.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;

use ndarray::ArrayD;
use rust_hdf5::{DatatypeMessage, H5Dataset, H5File, ReadNumeric};

use super::{Archive, Value, seal};
use crate::array::promised_bytes;
use crate::binary::open_hdf5;
use crate::error::{Fault, Outcome, Result, guarded, quoted, refuse};
use crate::write::hdf5::{create, failed, put_numbers, put_texts};
use crate::write::whole::replace;

impl Archive {
    /// Writes the archive whole or not at all. Equal contents give equal bytes.
    ///
    /// `kind` says what it is, such as `model`. It and `format_version` become root attributes.
    pub fn save(&self, path: &Path, kind: &str, format_version: u32) -> Result<()> {
        let saved = replace(path, |temporary| {
            create(temporary.path(), seal::SEAL_BYTES, |file| {
                file.set_attr_string("kind", kind).map_err(failed)?;
                file.set_attr_numeric("format_version", &format_version).map_err(failed)?;
                file.set_attr_numeric("checksum", &self.checksum()).map_err(failed)?;
                self.write_entries(file)
            })?;
            seal::apply(temporary.as_file()).map_err(Fault::Write)
        });
        saved.map_err(|fault| fault.of(path.display()))
    }

    /// Reads an archive and its format version. Refuses a damaged file, another `kind`, and a version
    /// after `newest_version`.
    pub fn load(path: &Path, kind: &str, newest_version: u32) -> Result<(Self, u32)> {
        guarded(|| Self::read(path, kind, newest_version)).map_err(|fault| fault.of(path.display()))
    }

    /// Whether `path` is a file that starts as an archive does. It may still be damaged.
    pub fn is_archive(path: &Path) -> bool {
        path.is_file() && File::open(path).is_ok_and(|file| seal::is_present(&file))
    }

    fn write_entries(&self, file: &H5File) -> Outcome<()> {
        let groups: BTreeSet<&str> = self
            .names()
            .flat_map(|name| name.match_indices('/').map(|(at, _)| &name[..at]))
            .collect();
        let is_invalid = |name: &&str| {
            groups.contains(name) || name.split('/').any(|part| matches!(part, "" | "."))
        };
        if let Some(name) = self.names().find(is_invalid) {
            refuse!("{} has an empty part, or names both a value and a group", quoted(name));
        }
        for group in groups {
            file.create_group(group).map_err(failed)?;
        }
        self.entries.iter().try_for_each(|(name, value)| match value {
            Value::F32(array) => put_numbers(file, name, array.shape(), values_of(array)),
            Value::F64(array) => put_numbers(file, name, array.shape(), values_of(array)),
            Value::I64(array) => put_numbers(file, name, array.shape(), values_of(array)),
            Value::Text(text) => put_texts(file, name, &[], &[text]),
            Value::Texts(texts) => put_texts(
                file,
                name,
                &[texts.len() as u64],
                &texts.iter().map(String::as_str).collect::<Vec<_>>(),
            ),
        })
    }

    fn read(path: &Path, kind: &str, newest_version: u32) -> Outcome<(Self, u32)> {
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
        let mut archive = Self { origin: Some(path.display().to_string()), ..Self::default() };
        for name in file.dataset_names()? {
            let value = read_value(&file.dataset(&name)?, metadata.len())?;
            archive.entries.insert(name.trim_start_matches('/').to_owned(), value);
        }
        if archive.checksum() != file.attr("checksum")?.read_numeric::<u32>()? {
            return Err(Fault::damaged("its contents do not match their checksum"));
        }
        Ok((archive, version))
    }

    /// CRC-32 of the names, types, shapes and values, which is the same on every machine.
    fn checksum(&self) -> u32 {
        let mut crc = flate2::Crc::new();
        for (name, value) in &self.entries {
            digest_texts(&mut crc, b'N', std::slice::from_ref(name));
            match value {
                Value::F32(array) => digest_array(&mut crc, b'f', array, f32::to_le_bytes),
                Value::F64(array) => digest_array(&mut crc, b'd', array, f64::to_le_bytes),
                Value::I64(array) => digest_array(&mut crc, b'i', array, i64::to_le_bytes),
                Value::Text(text) => digest_texts(&mut crc, b't', std::slice::from_ref(text)),
                Value::Texts(texts) => digest_texts(&mut crc, b'T', texts),
            }
        }
        crc.sum()
    }
}

fn values_of<T>(array: &ArrayD<T>) -> &[T] {
    array.as_slice().unwrap_or_default()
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
    array: &ArrayD<T>,
    bytes: fn(T) -> [u8; N],
) {
    crc.update(&[tag, array.ndim() as u8]);
    array.shape().iter().for_each(|&length| crc.update(&(length as u64).to_le_bytes()));
    for values in values_of(array).chunks(1 << 12) {
        crc.update(values.iter().copied().map(bytes).collect::<Vec<_>>().as_flattened());
    }
}

fn read_value(dataset: &H5Dataset, file_bytes: u64) -> Outcome<Value> {
    fn numbers<T: ReadNumeric>(dataset: &H5Dataset, shape: Vec<usize>) -> Outcome<ArrayD<T>> {
        let values = if shape.contains(&0) { Vec::new() } else { dataset.read_numeric_as()? };
        ArrayD::from_shape_vec(shape, values).map_err(Fault::damaged)
    }
    let shape: Vec<usize> = dataset.shape()?.into_iter().map(|length| length as usize).collect();
    promised_bytes(&shape, dataset.element_size(), Some(file_bytes))?;
    Ok(match dataset.datatype()? {
        DatatypeMessage::FloatingPoint { size: 4, .. } => Value::F32(numbers(dataset, shape)?),
        DatatypeMessage::FloatingPoint { .. } => Value::F64(numbers(dataset, shape)?),
        DatatypeMessage::FixedPoint { .. } => Value::I64(numbers(dataset, shape)?),
        _ if shape.is_empty() => Value::Text(dataset.read_strings()?.concat()),
        _ => Value::Texts(dataset.read_strings()?),
    })
}

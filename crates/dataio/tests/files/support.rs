//! What the tests share.

use std::io::Write;
use std::path::{Path, PathBuf};

use dataio::{Column, Dataset, Labels, ReadOptions, Result, Source, read_data};
use ndarray::{Array2, array};
use tempfile::TempDir;
use training::Rows;

pub const NUMBERS: [&str; 4] = ["7", "-1", "1000000", "7"];
pub const NAMES: [&str; 4] = ["oak", "érable", "松", "oak"];

/// The matrix that most fixtures hold.
pub fn matrix() -> Array2<f32> {
    array![[0.5, 0.0, -2.0], [0.0, 4.25, 0.0], [6.0, -7.5, 8.0], [0.0, 0.0, 100.0]]
}

pub fn counting(rows: usize, columns: usize) -> Array2<f32> {
    Array2::from_shape_fn((rows, columns), |(row, column)| (row * columns + column) as f32)
}

pub fn fixture_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/formats").join(name)
}

pub fn fixture(name: &str) -> Source {
    source(&fixture_path(name))
}

pub fn source(path: &Path) -> Source {
    Source::parse(path.as_os_str())
}

pub fn plain() -> ReadOptions {
    ReadOptions::default()
}

pub fn labelled(column: &str) -> ReadOptions {
    plain().label_column(Column::from(column))
}

pub fn dense(data: &Dataset) -> Array2<f32> {
    data.rows.block(0..data.rows.row_count()).unwrap().into_dense().into_owned()
}

pub fn texts(labels: &Labels) -> Vec<&str> {
    labels.texts().collect()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// A `.npy` file with any header.
pub fn npy(descriptor: &str, fortran: bool, shape: &str, values: &[u8]) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let header =
        format!("{{'descr': '{descriptor}', 'fortran_order': {order}, 'shape': ({shape}), }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), values]
        .concat()
}

/// A folder that is removed with its files.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn file(&self, name: &str, bytes: impl AsRef<[u8]>) -> Source {
        // Overwriting makes some file systems flush, which slows the tests tenfold.
        _ = std::fs::remove_file(self.path(name));
        std::fs::write(self.path(name), bytes).unwrap();
        source(&self.path(name))
    }

    pub fn file_count(&self) -> usize {
        self.0.path().read_dir().unwrap().count()
    }
}

pub fn read(bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Dataset> {
    read_data(&Scratch::new().file("input.CSV", bytes), options)
}

/// Asserts that the input was refused with a message that has each of `parts`.
#[track_caller]
pub fn refused<T: std::fmt::Debug>(result: Result<T>, parts: &[&str]) {
    let error = result.expect_err("it should be refused");
    assert!(error.is_bad_input(), "{error}");
    for part in parts {
        assert!(error.to_string().contains(part), "{part:?} is not in: {error}");
    }
}

#[track_caller]
pub fn noted(notes: &[String], part: &str) {
    assert!(notes.iter().any(|note| note.contains(part)), "{part:?} is not in {notes:?}");
}

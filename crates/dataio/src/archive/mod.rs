//! The container of model files and checkpoints: a [`Record`](training::Record) as one HDF5 file
//! that detects its own damage.

mod file;
mod seal;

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
}

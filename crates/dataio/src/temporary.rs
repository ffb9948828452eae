//! Temporary files that have names. A process removes its own before a signal ends it, and those
//! that a killed process left.

use std::collections::BTreeSet;
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

const PREFIX: &str = ".ksub-";
const SUFFIX: &str = ".tmp";

struct Registry {
    files: Vec<PathBuf>,
    /// Each folder is listed once, however many files are written to it.
    swept: BTreeSet<PathBuf>,
}

fn registry() -> MutexGuard<'static, Registry> {
    static REGISTRY: Mutex<Registry> =
        Mutex::new(Registry { files: Vec::new(), swept: BTreeSet::new() });
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A temporary file, which is removed when this is dropped.
#[derive(Debug)]
pub(crate) struct Temporary {
    pub file: NamedTempFile,
    pub entry: Entry,
}

#[derive(Debug)]
pub(crate) struct Entry(PathBuf);

impl Drop for Entry {
    fn drop(&mut self) {
        registry().files.retain(|path| *path != self.0);
    }
}

impl Temporary {
    /// A new file in `folder`. On Unix it has the permissions `mode`, less the umask.
    pub fn new(folder: &Path, mode: u32) -> io::Result<Self> {
        let mut registry = registry();
        if cfg!(unix) && registry.swept.insert(folder.to_owned()) {
            remove_abandoned(folder, &registry.files);
        }
        let file = tempfile::Builder::new()
            .prefix(PREFIX)
            .suffix(SUFFIX)
            .make_in(folder, |path| create_locked(path, mode))?;
        registry.files.push(file.path().to_owned());
        Ok(Self { entry: Entry(file.path().to_owned()), file })
    }
}

/// The lock marks the file as in use, and ends with the process however that ends.
fn create_locked(path: &Path, mode: u32) -> io::Result<File> {
    let mut options = OpenOptions::new();
    cfg_select! {
        unix => { std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode); }
        _ => { _ = mode; }
    }
    let file = options.read(true).write(true).create_new(true).open(path)?;
    // Another job may have taken it for abandoned before it was locked. Then a new name is tried.
    if cfg!(unix) && (matches!(file.try_lock(), Err(TryLockError::WouldBlock)) || !path.exists()) {
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    Ok(file)
}

/// Where the file system has no locks, nothing is removed.
fn remove_abandoned(folder: &Path, own: &[PathBuf]) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let (name, path) = (entry.file_name(), entry.path());
        if name.to_str().is_some_and(|name| name.starts_with(PREFIX) && name.ends_with(SUFFIX))
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && !own.iter().any(|own| own.ends_with(&name))
            && let Ok(file) = OpenOptions::new().write(true).open(&path)
            && file.try_lock().is_ok()
        {
            _ = fs::remove_file(path);
        }
    }
}

/// Removes this process's temporary files, and lets no more be made until `end` returns. It is for
/// a signal handler that ends the process.
pub fn without_temporary_files(end: impl FnOnce()) {
    let registry = registry();
    registry.files.iter().for_each(|path| _ = fs::remove_file(path));
    end();
}

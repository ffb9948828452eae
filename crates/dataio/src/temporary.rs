//! The temporary files that have names, which a process should remove before a signal ends it.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

use crate::error::Outcome;

fn paths() -> MutexGuard<'static, Vec<PathBuf>> {
    static PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A file's place on the list.
pub(crate) struct Temporary(PathBuf);

impl Temporary {
    pub fn list(create: impl FnOnce() -> Outcome<NamedTempFile>) -> Outcome<(NamedTempFile, Self)> {
        let mut paths = paths();
        let file = create()?;
        let path = file.path().to_owned();
        paths.push(path.clone());
        Ok((file, Self(path)))
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        paths().retain(|path| *path != self.0);
    }
}

/// Removes them all, and lets no more be made until `end` returns.
#[doc(hidden)]
pub fn without_temporary_files(end: impl FnOnce()) {
    let paths = paths();
    paths.iter().for_each(|path| _ = std::fs::remove_file(path));
    end();
}

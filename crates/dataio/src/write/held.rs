//! Finished outputs take their places at once, or when the job has passed its gates.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempPath;

use crate::error::{Fault, Outcome, Result};
use crate::temporary::{Entry, Temporary};

/// So many waiting files keep their locks. A process may not open all of a folder of outputs.
const MOST_OPEN: usize = 64;

struct Finished {
    path: TempPath,
    target: PathBuf,
    lock: Option<File>,
    _entry: Entry,
}

impl Finished {
    fn put_in_place(self) -> Outcome<()> {
        let folder = self.path.parent().map(Path::to_owned);
        self.path.persist(&self.target).map_err(|failure| Fault::Write(failure.error))?;
        // The file is in place. Syncing its folder, where that is possible, only hastens the rename to disk.
        _ = folder.map(|folder| File::open(folder)?.sync_all());
        Ok(())
    }
}

fn waiting() -> MutexGuard<'static, Option<Vec<Finished>>> {
    static WAITING: Mutex<Option<Vec<Finished>>> = Mutex::new(None);
    WAITING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Renames `temporary` to `target`, now or when outputs are no longer held.
pub(super) fn deliver(temporary: Temporary, target: PathBuf) -> Outcome<()> {
    let (file, path) = temporary.file.into_parts();
    let mut finished = Finished { path, target, lock: Some(file), _entry: temporary.entry };
    if let Some(waiting) = &mut *waiting() {
        finished.lock.take_if(|_| waiting.len() >= MOST_OPEN);
        waiting.push(finished);
        return Ok(());
    }
    finished.put_in_place()
}

/// While it lives, all files that this process writes wait under temporary names. Dropping it
/// removes them, and leaves the older files as they were.
#[derive(Debug)]
#[non_exhaustive]
pub struct HeldOutputs;

impl HeldOutputs {
    /// Starts to hold them back.
    pub fn start() -> Self {
        waiting().get_or_insert_default();
        Self
    }

    /// Puts them in their places.
    pub fn release(self) -> Result<()> {
        let all = waiting().take().unwrap_or_default();
        all.into_iter().try_for_each(|finished| {
            let target = finished.target.clone();
            finished.put_in_place().map_err(|fault| fault.of(target.display()))
        })
    }
}

impl Drop for HeldOutputs {
    fn drop(&mut self) {
        *waiting() = None;
    }
}

//! Files that are read for as long as a job runs. Few are open at a time, and none may change.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::recent::{Owner, Recent};
use super::slabs::Slabs;
use crate::error::{Outcome, refuse};

/// Half of the least usual limit on open files.
const MOST_OPEN: usize = 128;

static OPEN: Recent<dyn Slabs> = Recent::new();

type Open = dyn Fn(&Path) -> Outcome<Arc<dyn Slabs>> + Send + Sync;

/// Slabs in a file that is opened again when they are needed.
pub(crate) struct Watched {
    slabs: Owner<dyn Slabs>,
    open: Box<Open>,
    path: PathBuf,
    stamp: Option<(u64, SystemTime)>,
    band: usize,
}

impl Watched {
    pub fn new(
        path: &Path,
        open: impl Fn(&Path) -> Outcome<Arc<dyn Slabs>> + Send + Sync + 'static,
    ) -> Outcome<Self> {
        let path = std::path::absolute(path)?;
        let watched =
            Self { slabs: OPEN.owner(), open: Box::new(open), stamp: stamp(&path), path, band: 1 };
        Ok(Self { band: watched.opened()?.band(), ..watched })
    }

    fn opened(&self) -> Outcome<Arc<dyn Slabs>> {
        self.slabs.get(0, (1, MOST_OPEN), || (self.open)(&self.path))
    }
}

fn stamp(path: &Path) -> Option<(u64, SystemTime)> {
    let metadata = path.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

impl Slabs for Watched {
    fn read(&self, slabs: Range<usize>, bytes: &mut [u8]) -> Outcome<()> {
        let outcome = self.opened().and_then(|source| source.read(slabs, bytes));
        // A file that was only deleted still reads as it did.
        if stamp(&self.path).is_some_and(|now| Some(now) != self.stamp) {
            refuse!(
                "it changed while it was being read; run again once it is complete, or on a copy"
            );
        }
        outcome
    }

    fn band(&self) -> usize {
        self.band
    }
}

//! Storage that is read by slab: all values at one index of the axis that varies slowest, so a row
//! of a row-major matrix, or a column of a column-major one.

use std::fs::File;
use std::ops::Range;

use positioned_io::ReadAt;

use crate::error::Outcome;

/// Storage that any thread can read at any slab.
pub(crate) trait Slabs: Send + Sync {
    /// Fills `bytes`, which has exactly the size of `slabs`.
    fn read(&self, slabs: Range<usize>, bytes: &mut [u8]) -> Outcome<()>;

    /// The number of slabs that are compressed together.
    fn band(&self) -> usize {
        1
    }
}

/// Values that lie back to back in a file.
pub(crate) struct Contiguous {
    pub file: File,
    pub start: u64,
}

impl Slabs for Contiguous {
    fn read(&self, slabs: Range<usize>, bytes: &mut [u8]) -> Outcome<()> {
        let slab_bytes = bytes.len().checked_div(slabs.len()).unwrap_or(0);
        Ok(self.file.read_exact_at(self.start + slabs.start as u64 * slab_bytes as u64, bytes)?)
    }
}

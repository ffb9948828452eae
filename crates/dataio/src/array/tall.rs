//! Matrices whose chunks are tall and narrow. Any few rows touch all of them, so each is inflated
//! once, into a temporary file.

use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use positioned_io::ReadAt;

use super::slabs::Slabs;
use crate::error::{Outcome, temporary_failure};
use crate::memory::zeros;

/// Neighbouring chunks are inflated together up to this size.
const GROUP_BYTES: usize = 16 << 20;

type ReadPart = dyn Fn(Range<usize>, Range<usize>, &mut [u8]) -> Outcome<()> + Send + Sync;

pub(crate) struct TallChunks {
    read_part: Box<ReadPart>,
    shape: [usize; 2],
    /// The rows and columns of a group of chunks.
    group: [usize; 2],
    item_bytes: usize,
    /// Each group's columns in turn, as a row-major matrix of all rows.
    copy: Mutex<Option<Arc<File>>>,
}

impl TallChunks {
    /// `read_part` fills its buffer with these rows of these columns.
    pub fn new(
        shape: [usize; 2],
        chunk: [usize; 2],
        item_bytes: usize,
        read_part: impl Fn(Range<usize>, Range<usize>, &mut [u8]) -> Outcome<()> + Send + Sync + 'static,
    ) -> Self {
        let chunks = (GROUP_BYTES / (chunk[0] * chunk[1] * item_bytes)).max(1);
        Self {
            read_part: Box::new(read_part),
            shape,
            group: [chunk[0], chunks * chunk[1]],
            item_bytes,
            copy: Mutex::default(),
        }
    }

    fn runs(&self, axis: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let (length, step) = (self.shape[axis], self.group[axis]);
        (0..length).step_by(step).map(move |first| first..length.min(first + step))
    }

    fn copy(&self) -> Outcome<Arc<File>> {
        let mut copy = self.copy.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(file) = &*copy {
            return Ok(Arc::clone(file));
        }
        let mut file = tempfile::tempfile().map_err(temporary_failure)?;
        for columns in self.runs(1) {
            for rows in self.runs(0) {
                let mut bytes = zeros(rows.len() * columns.len() * self.item_bytes)?;
                (self.read_part)(rows, columns.clone(), &mut bytes)?;
                file.write_all(&bytes).map_err(temporary_failure)?;
            }
        }
        Ok(Arc::clone(copy.insert(file.into())))
    }
}

impl Slabs for TallChunks {
    fn read(&self, rows: Range<usize>, bytes: &mut [u8]) -> Outcome<()> {
        let (file, size, mut part) = (self.copy()?, self.item_bytes, Vec::new());
        for columns in self.runs(1) {
            part.resize(rows.len() * columns.len() * size, 0);
            let start = (columns.start * self.shape[0] + rows.start * columns.len()) * size;
            file.read_exact_at(start as u64, &mut part)?;
            for (row, part) in
                bytes.chunks_mut(self.shape[1] * size).zip(part.chunks(columns.len() * size))
            {
                row[columns.start * size..columns.end * size].copy_from_slice(part);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn each_value_is_inflated_once_and_comes_back_in_its_place() {
        static VALUES: AtomicUsize = AtomicUsize::new(0);
        let part = |rows: Range<usize>, columns: Range<usize>| -> Vec<u8> {
            rows.flat_map(|row| columns.clone().flat_map(move |column| [row as u8, column as u8]))
                .collect()
        };
        let mut tall = TallChunks::new([100, 7], [60, 1], 2, move |rows, columns, bytes| {
            VALUES.fetch_add(rows.len() * columns.len(), Ordering::Relaxed);
            bytes.copy_from_slice(&part(rows, columns));
            Ok(())
        });
        tall.group[1] = 3;
        for rows in [0..1, 50..70, 0..100, 99..100] {
            let mut bytes = vec![0; rows.len() * 14];
            tall.read(rows.clone(), &mut bytes).unwrap();
            assert_eq!(bytes, part(rows, 0..7));
        }
        assert_eq!(VALUES.load(Ordering::Relaxed), 700);
    }
}

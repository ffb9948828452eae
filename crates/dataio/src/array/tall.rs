//! Matrices whose chunks are tall and narrow. Any few rows touch all of them, so each is inflated
//! once, into a temporary file.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use super::banded::{Banded, runs};
use super::slabs::Slabs;
use crate::error::Outcome;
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
    copy: Mutex<Option<Arc<Banded>>>,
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

    fn copy(&self) -> Outcome<Arc<Banded>> {
        let mut copy = self.copy.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(file) = &*copy {
            return Ok(Arc::clone(file));
        }
        let file = Banded::new(self.shape, self.group[1], self.item_bytes)?;
        for columns in file.bands() {
            for rows in runs(self.shape[0], self.group[0]) {
                let mut bytes = zeros(rows.len() * columns.len() * self.item_bytes)?;
                (self.read_part)(rows.clone(), columns.clone(), &mut bytes)?;
                file.write(rows.start, &columns, &bytes)?;
            }
        }
        Ok(Arc::clone(copy.insert(file.into())))
    }
}

impl Slabs for TallChunks {
    fn read(&self, rows: Range<usize>, bytes: &mut [u8]) -> Outcome<()> {
        self.copy()?.read(rows, bytes)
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

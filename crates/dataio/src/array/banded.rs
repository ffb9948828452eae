//! A temporary matrix that is filled a few columns at a time, and read by rows.

use std::ops::Range;

use positioned_io::{RandomAccessFile, ReadAt, WriteAt};

use super::slabs::Slabs;
use crate::error::{Outcome, temporary_failure};

/// The file holds each band of columns in turn, as a row-major matrix of all rows.
pub(crate) struct Banded {
    file: RandomAccessFile,
    shape: [usize; 2],
    band_columns: usize,
    item_bytes: usize,
}

impl Banded {
    pub fn new(shape: [usize; 2], band_columns: usize, item_bytes: usize) -> Outcome<Self> {
        Ok(Self {
            file: tempfile::tempfile()
                .and_then(RandomAccessFile::try_new)
                .map_err(temporary_failure)?,
            shape,
            band_columns,
            item_bytes,
        })
    }

    /// The columns of each band.
    pub fn bands(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        runs(self.shape[1], self.band_columns)
    }

    fn offset(&self, row: usize, band: &Range<usize>) -> u64 {
        ((band.start * self.shape[0] + row * band.len()) * self.item_bytes) as u64
    }

    /// Stores rows of one band. Any number of threads may do so at once.
    pub fn write(&self, first_row: usize, band: &Range<usize>, bytes: &[u8]) -> Outcome<()> {
        (&self.file).write_all_at(self.offset(first_row, band), bytes).map_err(temporary_failure)
    }
}

/// `0..length`, cut into runs of `step`.
pub(crate) fn runs(length: usize, step: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    (0..length).step_by(step).map(move |first| first..length.min(first + step))
}

impl Slabs for Banded {
    fn read(&self, rows: Range<usize>, bytes: &mut [u8]) -> Outcome<()> {
        let (size, mut part) = (self.item_bytes, Vec::new());
        if self.band_columns >= self.shape[1] {
            return Ok(self
                .file
                .read_exact_at(self.offset(rows.start, &(0..self.shape[1])), bytes)?);
        }
        for band in self.bands() {
            part.resize(rows.len() * band.len() * size, 0);
            self.file.read_exact_at(self.offset(rows.start, &band), &mut part)?;
            for (row, part) in
                bytes.chunks_mut(self.shape[1] * size).zip(part.chunks(band.len() * size))
            {
                row[band.start * size..band.end * size].copy_from_slice(part);
            }
        }
        Ok(())
    }
}

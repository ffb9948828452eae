//! Streamed rows, made quicker to read many times.

use std::ops::Range;

use training::{Held, Pass, Rows, Slice};

use super::source::Source;
use crate::data::{Matrix, RowSink};
use crate::error::{Fault, Outcome, Result};
use crate::memory::Budget;

/// Values that are unpacked at a time, by all threads.
const UNPACKED_VALUES: usize = 1 << 22;

impl Matrix {
    /// Prepares `rows` for many passes: in memory if they take at most `bytes`, and otherwise
    /// from their file, or from a plain temporary copy if that is compressed. Also says which, unless
    /// they are in memory.
    pub fn hold(
        self,
        rows: Range<usize>,
        bytes: u64,
        source: &Source,
    ) -> Result<(Self, Option<String>)> {
        let _span = tracing::info_span!("hold", %source).entered();
        let (wanted, compression) = (Slice::new(&self, rows.clone()), self.compression());
        let needed = 4 * rows.len() as u64 * self.column_count() as u64;
        let note = |whence: &str| {
            Some(format!(
                "streaming {} MB, which is too much for the memory budget{whence}",
                needed / 1_000_000
            ))
        };
        let (copy, note) = match compression {
            None => return Ok((self, None)),
            Some(_) if needed <= bytes => {
                (Pass::over(&wanted).collect().map(Self::Dense).map_err(Fault::Rows), None)
            }
            Some(false) => return Ok((self, note(""))),
            Some(true) => (
                unpack(&wanted, source),
                note(", from an uncompressed copy in the temporary folder"),
            ),
        };
        let copy = copy.map_err(|fault| fault.of(source))?;
        let is_whole = rows.len() == self.row_count();
        Ok((
            if is_whole { copy } else { Self::Held(Held::new(self, rows.start, copy).into()) },
            note,
        ))
    }

    /// The bytes of rows that it has in memory.
    pub(crate) fn bytes_in_memory(&self) -> u64 {
        match self {
            Self::Dense(rows) => 4 * rows.len() as u64,
            Self::Sparse(rows) => 8 * rows.values().len() as u64,
            _ => 0,
        }
    }

    /// Whether its files are compressed, if it has dense rows in any.
    fn compression(&self) -> Option<bool> {
        match self {
            Self::Streamed(rows) => Some(rows.is_compressed),
            Self::Shards(shards) if !self.is_sparse() => {
                shards.parts().iter().filter_map(Self::compression).max()
            }
            _ => None,
        }
    }
}

fn unpack(rows: &dyn Rows, source: &Source) -> Outcome<Matrix> {
    let mut sink = RowSink::new(rows.column_count(), Budget(1), true);
    let step = (UNPACKED_VALUES / rows.column_count()).max(1);
    for first in (0..rows.row_count()).step_by(step) {
        let piece =
            Pass::over(&Slice::new(rows, first..rows.row_count().min(first + step))).collect();
        sink.push(&piece.map_err(Fault::Rows)?.into_raw_vec_and_offset().0)?;
    }
    sink.finish(&source.to_string())
}

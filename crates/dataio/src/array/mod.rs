//! Arrays of binary numbers, whatever the format around them, and their way into `f32` rows.

mod ahead;
mod cache;
mod dense;
mod element;
mod sink;
mod sparse;
mod streamed;

use std::fs::File;
use std::io::Read;
use std::ops::Range;

use positioned_io::ReadAt;

pub(crate) use self::dense::read_dense;
pub(crate) use self::element::{Element, Scalar};
pub(crate) use self::sink::RowSink;
pub(crate) use self::sparse::{Compressed, SparseArray};
pub use self::streamed::Streamed;
use crate::error::{Fault, Outcome, refuse};
use crate::labels::{Collector, Labels};
use crate::memory::{Budget, Size, zeros};

/// Small enough to be converted while it is still in cache.
const PIECE_BYTES: usize = 1 << 19;

/// An array that is still in its file.
///
/// A *slab* is all values at one index of the axis that varies slowest in storage: a row of a
/// row-major matrix, or a column of a column-major one.
pub(crate) struct StoredArray {
    shape: Vec<usize>,
    column_major: bool,
    element: Element,
    values: Values,
}

pub(crate) enum Values {
    /// Readable once, from start to end.
    Sequence(Box<dyn Read>),
    Slabs(Box<dyn Slabs>),
}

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

/// The size of an array, if the file has room for it in `most_bytes`.
pub(crate) fn promised_bytes(
    shape: &[usize],
    item_bytes: usize,
    most_bytes: Option<u64>,
) -> Outcome<u64> {
    // Empty axes count as 1 here, so that no product of the other axes can overflow later.
    let bound =
        shape.iter().try_fold(item_bytes.max(8), |bytes, &length| bytes.checked_mul(length.max(1)));
    let bytes = bound.map(|_| (shape.iter().product::<usize>() * item_bytes) as u64);
    match (bytes, most_bytes) {
        (Some(bytes), Some(most)) if bytes > most => Err(Fault::damaged(format!(
            "its header promises {} values, or {}, but there is room for {} at most",
            shape_text(shape),
            Size(bytes),
            Size(most)
        ))),
        (Some(bytes), _) => Ok(bytes),
        (None, _) => {
            Err(Fault::damaged(format!("its header promises {} values", shape_text(shape))))
        }
    }
}

pub(crate) fn shape_text(shape: &[usize]) -> String {
    if shape.is_empty() {
        "1".into()
    } else {
        shape.iter().map(usize::to_string).collect::<Vec<_>>().join(" × ")
    }
}

/// Whether at most one axis is longer than 1.
pub(crate) fn is_vector(shape: &[usize]) -> bool {
    shape.iter().filter(|&&length| length != 1).count() <= 1
}

impl StoredArray {
    /// Fails unless the values fit in `most_bytes`.
    pub fn new(
        shape: Vec<usize>,
        column_major: bool,
        element: Element,
        values: Values,
        most_bytes: Option<u64>,
    ) -> Outcome<Self> {
        promised_bytes(&shape, element.size(), most_bytes)?;
        Ok(Self { shape, column_major, element, values })
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The same values with the axes reversed.
    pub fn transposed(mut self) -> Self {
        self.shape.reverse();
        self.column_major = !self.column_major;
        self
    }

    fn len(&self) -> usize {
        self.shape.iter().product()
    }

    fn slab_count(&self) -> usize {
        if self.column_major { self.shape.last() } else { self.shape.first() }.copied().unwrap_or(1)
    }

    fn slab_len(&self) -> usize {
        self.len().checked_div(self.slab_count()).unwrap_or(0)
    }

    /// All slabs, in runs of about `piece_bytes` that split no band unless it is huge.
    fn pieces(&self, piece_bytes: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let slab_bytes = (self.slab_len() * self.element.size()).max(1);
        let band = match &self.values {
            Values::Slabs(slabs) => slabs.band().min(cache::LARGEST_BAND_BYTES / slab_bytes).max(1),
            Values::Sequence(_) => 1,
        };
        let step = (piece_bytes / slab_bytes).max(1).next_multiple_of(band);
        let count = if self.len() == 0 { 0 } else { self.slab_count() };
        (0..count).step_by(step).map(move |start| start..count.min(start.saturating_add(step)))
    }

    /// Reads the next slabs. After the last, reads on to the end, where compressed data has its checksum.
    fn fill(&mut self, slabs: Range<usize>, bytes: &mut [u8]) -> Outcome<()> {
        let is_last = slabs.end == self.slab_count();
        match &mut self.values {
            Values::Slabs(source) => source.read(slabs, bytes),
            Values::Sequence(reader) => {
                reader.read_exact(bytes)?;
                if is_last && reader.read(&mut [0])? > 0 {
                    return Err(surplus());
                }
                Ok(())
            }
        }
    }

    /// Calls `visit` with the position in storage of each piece's first value, and the piece's bytes.
    fn for_each_piece(
        &mut self,
        piece_bytes: usize,
        mut visit: impl FnMut(usize, &[u8]) -> Outcome<()>,
    ) -> Outcome<()> {
        let mut buffer = Vec::new();
        for slabs in self.pieces(piece_bytes) {
            let length = slabs.len() * self.slab_len() * self.element.size();
            if buffer.len() < length {
                buffer = zeros(length)?;
            }
            self.fill(slabs.clone(), &mut buffer[..length])?;
            visit(slabs.start * self.slab_len(), &buffer[..length])?;
        }
        Ok(())
    }

    fn into_vec<T: bytemuck::Zeroable>(
        mut self,
        budget: Budget,
        decode: fn(Element, &[u8], &mut [T]),
    ) -> Outcome<Vec<T>> {
        budget.check(self.len(), size_of::<T>())?;
        let (mut all, element) = (zeros(self.len())?, self.element);
        self.for_each_piece(PIECE_BYTES, |start, bytes| {
            decode(element, bytes, &mut all[start..]);
            Ok(())
        })?;
        Ok(all)
    }

    /// All values in storage order.
    pub fn into_values(self, budget: Budget) -> Outcome<Vec<f32>> {
        self.into_vec(budget, Element::decode)
    }

    /// All values in storage order, as positions or character codes.
    pub fn into_positions(self, budget: Budget) -> Outcome<Vec<u64>> {
        self.into_vec(budget, Element::decode_positions)
    }

    pub fn into_labels(mut self, budget: Budget) -> Outcome<Labels> {
        if !is_vector(&self.shape) {
            refuse!(
                "it is {}, but labels must be one row or one column; name a vector",
                shape_text(&self.shape)
            );
        }
        budget.check(self.len(), size_of::<usize>())?;
        let (mut collector, mut text, element) = (Collector::strict(), String::new(), self.element);
        self.for_each_piece(PIECE_BYTES, |start, bytes| {
            (0..bytes.len() / element.size()).try_for_each(|index| {
                element.spell(bytes, index, &mut text);
                collector.push(&text, || format!("row {}", start + index + 1))
            })
        })?;
        Ok(collector.into_labels())
    }
}

pub(crate) fn surplus() -> Fault {
    Fault::Invalid("it holds more values than its header says, so it is damaged or holds several arrays; save one array again".into())
}

/// The index of the first NaN or infinity.
fn first_not_finite(values: &[f32]) -> Option<usize> {
    // Without an early exit, the usual case is vectorised.
    let all_finite = values.iter().fold(true, |finite, value| finite & value.is_finite());
    if all_finite { None } else { values.iter().position(|value| !value.is_finite()) }
}

/// The refusal of a value that is not a finite `f32`. `row` and `column` count from 0.
fn not_finite(row: usize, column: usize, value: &str) -> Fault {
    Fault::Invalid(format!("row {}, column {}: {}", row + 1, column + 1, why_not_finite(value)))
}

/// Why the number spelled `value` is unusable, and the cure.
pub(crate) fn why_not_finite(value: &str) -> String {
    let shown = crate::error::quoted(value);
    if value.contains(|c: char| c.is_ascii_digit()) {
        format!("{shown} is beyond the range of f32 (±3.4e38); rescale the column")
    } else {
        format!("{shown} is not a finite number; remove the row or fill in a number")
    }
}

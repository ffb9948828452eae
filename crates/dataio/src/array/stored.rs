//! An array's shape and storage, and reading it a piece at a time.

use std::io::{Cursor, Read};
use std::ops::Range;

use super::banded::Banded;
use super::cache::LARGEST_BAND_BYTES;
use super::element::{Element, Scalar};
use super::slabs::Slabs;
use crate::error::{Fault, Outcome, Size, refuse};
use crate::labels::{Collector, Labels};
use crate::memory::{Budget, zeros};

/// Small enough to be converted while it is still in cache.
pub(crate) const PIECE_BYTES: usize = 1 << 19;

/// An array that is still in its file.
pub(crate) struct StoredArray {
    pub shape: Vec<usize>,
    pub column_major: bool,
    pub element: Element,
    pub values: Values,
}

pub(crate) enum Values {
    /// Readable once, from start to end.
    Sequence(Box<dyn Read>),
    Slabs(Box<dyn Slabs>),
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

    /// `values` of the type `scalar` that are already in memory, row by row.
    pub fn in_memory<T: bytemuck::Pod>(shape: Vec<usize>, scalar: Scalar, values: Vec<T>) -> Self {
        struct Bytes<T>(Vec<T>);
        impl<T: bytemuck::Pod> AsRef<[u8]> for Bytes<T> {
            fn as_ref(&self) -> &[u8] {
                bytemuck::cast_slice(&self.0)
            }
        }
        let values = Values::Sequence(Box::new(Cursor::new(Bytes(values))));
        Self { shape, column_major: false, element: Element::native(scalar), values }
    }

    /// The bytes of the first `count` slabs, which can still be read afterwards.
    pub fn peek(&mut self, count: usize) -> Outcome<Vec<u8>> {
        let mut bytes = zeros(count * self.slab_len() * self.element.size())?;
        match &mut self.values {
            Values::Slabs(source) => source.read(0..count, &mut bytes)?,
            Values::Sequence(reader) => {
                reader.read_exact(&mut bytes)?;
                let rest = std::mem::replace(reader, Box::new(std::io::empty()));
                *reader = Box::new(Cursor::new(bytes.clone()).chain(rest));
            }
        }
        Ok(bytes)
    }

    /// The same matrix in storage that can be read at any row, which may be a temporary copy.
    pub fn by_rows(mut self) -> Outcome<Self> {
        let (&[rows, columns], size) = (&self.shape[..], self.element.size()) else {
            return Ok(self);
        };
        if !self.column_major && matches!(self.values, Values::Slabs(_)) {
            return Ok(self);
        }
        let is_by_column = self.column_major;
        let copy = Banded::new([rows, columns], if is_by_column { 1 } else { columns }, size)?;
        self.for_each_piece(PIECE_BYTES, |start, bytes| match is_by_column {
            true => copy.write(0, &(start / rows..start / rows + 1), bytes),
            false => copy.write(start / columns, &(0..columns), bytes),
        })?;
        Ok(Self { column_major: false, values: Values::Slabs(Box::new(copy)), ..self })
    }

    /// The same values with the axes reversed.
    pub fn transposed(mut self) -> Self {
        self.shape.reverse();
        self.column_major = !self.column_major;
        self
    }

    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    fn slab_count(&self) -> usize {
        if self.column_major { self.shape.last() } else { self.shape.first() }.copied().unwrap_or(1)
    }

    fn slab_len(&self) -> usize {
        self.len().checked_div(self.slab_count()).unwrap_or(0)
    }

    /// All slabs, in runs of about `piece_bytes` that split no band unless it is huge.
    pub fn pieces(&self, piece_bytes: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let slab_bytes = (self.slab_len() * self.element.size()).max(1);
        let band = match &self.values {
            Values::Slabs(slabs) => slabs.band().min(LARGEST_BAND_BYTES / slab_bytes).max(1),
            Values::Sequence(_) => 1,
        };
        let step = (piece_bytes / slab_bytes).max(1).next_multiple_of(band);
        let count = if self.len() == 0 { 0 } else { self.slab_count() };
        (0..count).step_by(step).map(move |start| start..count.min(start.saturating_add(step)))
    }

    /// Reads the next slabs. After the last, reads on to the end, where compressed data has its checksum.
    pub fn fill(&mut self, slabs: Range<usize>, bytes: &mut [u8]) -> Outcome<()> {
        let is_last = slabs.end == self.slab_count();
        match &mut self.values {
            Values::Slabs(source) => source.read(slabs, bytes),
            Values::Sequence(reader) => {
                reader.read_exact(bytes)?;
                if is_last && reader.read(&mut [0])? > 0 {
                    return Err(trailing_bytes());
                }
                Ok(())
            }
        }
    }

    /// Calls `visit` with the position in storage of each piece's first value, and the piece's bytes.
    pub fn for_each_piece(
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

    /// All values in storage order, without rounding them to `f32`.
    pub fn into_doubles(self, budget: Budget) -> Outcome<Vec<f64>> {
        self.into_vec(budget, |element, bytes, out| {
            (0..bytes.len() / element.size())
                .for_each(|index| out[index] = element.value(bytes, index));
        })
    }

    /// All values in storage order, as the indices of a sparse matrix.
    pub fn into_indices(self, budget: Budget) -> Outcome<Vec<u32>> {
        self.into_vec(budget, Element::decode_indices)
    }

    /// All values in storage order, as positions or character codes.
    pub fn into_positions(self, budget: Budget) -> Outcome<Vec<u64>> {
        self.into_vec(budget, Element::decode_positions)
    }

    /// All values in storage order, each spelled exactly.
    pub fn into_texts(mut self, budget: Budget) -> Outcome<Vec<String>> {
        budget.check(self.len(), 2 * size_of::<String>())?;
        let (mut texts, mut text, element) = (Vec::new(), String::new(), self.element);
        self.for_each_piece(PIECE_BYTES, |_, bytes| {
            for index in 0..bytes.len() / element.size() {
                element.format_id(bytes, index, &mut text);
                texts.push(text.clone());
            }
            Ok(())
        })?;
        Ok(texts)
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
            // Spelling a number is slow, so the last place of each is kept, by the sum of its bytes.
            let (mut last, size) = ([None; 256], element.size());
            bytes.chunks_exact(size).enumerate().try_for_each(|(index, value)| {
                let sum = value.iter().fold(0_u8, |sum, &byte| sum.wrapping_add(byte));
                match last[usize::from(sum)].replace(index) {
                    Some(earlier) if bytes[earlier * size..].starts_with(value) => {
                        collector.repeat(start + earlier)
                    }
                    _ => {
                        element.format_value(bytes, index, &mut text);
                        collector.push(&text, || format!("row {}", start + index + 1))
                    }
                }
            })
        })?;
        Ok(collector.into_labels())
    }
}

pub(crate) fn trailing_bytes() -> Fault {
    Fault::Invalid("it holds more values than its header says, so it is damaged or holds several arrays; save one array again".into())
}

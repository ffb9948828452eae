//! The names of rows.

use crate::decode::{decode, without_apostrophe};

/// One id for each row, such as a table's index. Ids are never features.
///
/// ```
/// let ids = dataio::RowIds::new("sample", ["s1", "s2"]);
/// assert_eq!((ids.heading(), ids.iter().nth(1)), ("sample", Some("s2")));
/// ```
#[derive(Clone, Debug, Default, Eq)]
pub struct RowIds {
    heading: String,
    /// Each id, followed by NUL. One string takes a third of the memory of one for each row.
    text: String,
    /// Whether their file types them as text, so that they stay so even if they spell numbers.
    pub(crate) are_text: bool,
}

impl PartialEq for RowIds {
    fn eq(&self, other: &Self) -> bool {
        (&self.heading, &self.text) == (&other.heading, &other.text)
    }
}

impl RowIds {
    /// `heading` names their column, and is empty for an index without a name.
    pub fn new(heading: &str, ids: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut encoded = EncodedIds::default();
        ids.into_iter().for_each(|id| encoded.push([id.as_ref().as_bytes()]));
        Self {
            heading: heading.into(),
            text: String::from_utf8_lossy(&encoded.0).into(),
            are_text: false,
        }
    }

    /// The name of their column, which is empty for an index without one.
    pub fn heading(&self) -> &str {
        &self.heading
    }

    /// Each row's id.
    pub fn iter(&self) -> impl Iterator<Item = &str> + Clone {
        self.text.split_terminator('\0')
    }

    /// Whether they only count the rows from `start`, as a default index does.
    pub(crate) fn count_from(&self, start: usize) -> bool {
        self.iter().zip(start..).all(|(id, number)| id.parse() == Ok(number))
    }

    pub(crate) fn is_counter(&self) -> bool {
        self.count_from(0) || self.count_from(1)
    }

    pub(crate) fn append(&mut self, more: &Self) {
        self.text.push_str(&more.text);
    }
}

/// Ids as they are gathered, still in their file's encoding.
#[derive(Default)]
pub(crate) struct EncodedIds(Vec<u8>);

impl EncodedIds {
    /// Adds a row's id. The `levels` of a pandas index are joined by `/`.
    pub fn push<'a>(&mut self, levels: impl IntoIterator<Item = &'a [u8]>) {
        for (level, id) in levels.into_iter().enumerate() {
            self.0.extend((level > 0).then_some(b'/'));
            self.0.extend(plain_id(id).iter().filter(|&&byte| byte != 0));
        }
        self.0.push(0);
    }

    pub fn finish(self, heading: &str) -> Option<RowIds> {
        (!self.0.is_empty()).then(|| RowIds {
            heading: heading.into(),
            text: decode(&self.0).into(),
            are_text: false,
        })
    }
}

/// An id without its padding, a spreadsheet's apostrophe, or the `.0` of an integer held as a float.
pub(crate) fn plain_id(id: &[u8]) -> &[u8] {
    match id.trim_ascii() {
        [digits @ .., b'.', b'0'] if digits.iter().all(u8::is_ascii_digit) => digits,
        id => without_apostrophe(id),
    }
}

//! The different texts of a column.

/// A compact list of strings. A coded cell holds the place of its text in one.
///
/// ```
/// let levels: dataio::Levels = ["red", "green"].into_iter().collect();
/// assert_eq!((levels.len(), levels.get(1)), (2, Some("green")));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Levels {
    text: String,
    ends: Vec<usize>,
}

impl Levels {
    /// How many there are.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there are none, as in a column of blanks.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The text with this code.
    pub fn get(&self, code: usize) -> Option<&str> {
        (code < self.len()).then(|| self.at(code))
    }

    /// All texts, in the order of their codes.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len()).map(|code| self.at(code))
    }

    fn at(&self, code: usize) -> &str {
        &self.text[self.span(code)]
    }

    pub(crate) fn bytes(&self, code: usize) -> &[u8] {
        &self.text.as_bytes()[self.span(code)]
    }

    fn span(&self, code: usize) -> std::ops::Range<usize> {
        code.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[code]
    }

    /// Adds a text at the end.
    pub fn push(&mut self, text: &str) {
        self.text.push_str(text);
        self.ends.push(self.text.len());
    }
}

impl<'a> FromIterator<&'a str> for Levels {
    fn from_iter<I: IntoIterator<Item = &'a str>>(texts: I) -> Self {
        let mut levels = Self::default();
        texts.into_iter().for_each(|text| levels.push(text));
        levels
    }
}

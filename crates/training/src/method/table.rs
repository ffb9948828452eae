//! Rows that came from a table: what their columns are, and what a method does with that.

use std::ops::Range;

/// The columns that one column of a table became. A row's fields stand side by side, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Field {
    /// So many columns of numbers in their own units, with NaN for a blank. A date has several.
    Numbers(usize),
    /// One column, which holds one of so many levels, numbered from the commonest. The last level
    /// pools the rare and the unseen ones.
    Category(usize),
    /// So many columns of word weights, which are mostly 0 and have unit length together.
    Words(usize),
}

impl Field {
    /// The number of columns that it takes in a row.
    pub fn width(self) -> usize {
        match self {
            Self::Numbers(width) | Self::Words(width) => width,
            Self::Category(_) => 1,
        }
    }

    /// The columns of each of `fields`.
    pub fn spans(fields: &[Self]) -> impl Iterator<Item = Range<usize>> {
        fields.iter().scan(0, |end, field| {
            let start = std::mem::replace(end, *end + field.width());
            Some(start..*end)
        })
    }
}

/// How a method takes a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tables {
    /// As it is, with [`Examples::fields`](crate::Examples::fields).
    Native,
    /// Expanded to a plain matrix, whose columns are bounded and alike in scale.
    Expanded,
    /// Expanded only if it has categories, text or blanks: the settings ask for numbers as they are.
    IfNeeded,
    /// It takes the columns of numbers, as they are.
    Never,
}

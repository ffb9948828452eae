//! Settings for reading data.

use std::convert::Infallible;
use std::str::FromStr;
use std::sync::{Arc, Mutex};

use super::coder::Coder;
use super::source::Source;
use crate::array::Tolerance;
use crate::data::{Dataset, Decimal, Format, Schema, Separator};
use crate::memory::Budget;

/// How to read data. Whatever is left unset is worked out from the file.
///
/// Setters of optional settings take a value or an `Option`, so a flag can be passed as it is.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    pub(crate) transpose: bool,
    pub(crate) label_column: Option<Column>,
    pub(crate) id_column: Option<Column>,
    /// `--labels` names the data file itself, and this in it: a label column, if it is a column.
    pub(crate) own_labels: Option<Column>,
    pub(crate) drop_columns: Vec<Column>,
    pub(crate) format: Option<Format>,
    pub(crate) separator: Option<Separator>,
    pub(crate) header: Option<bool>,
    pub(crate) decimal: Option<Decimal>,
    pub(crate) index_column: Option<bool>,
    pub(crate) index_base: Option<u8>,
    pub(crate) memory_limit: Option<u64>,
    pub(crate) tolerance: Tolerance,
    pub(crate) stream: bool,
    pub(crate) spill: bool,
    pub(crate) schema: Option<Schema>,
    /// Whether `schema` is that of the earlier shards, and not a model's.
    pub(crate) is_later_shard: bool,
    pub(crate) keeps_offsets: bool,
    pub(crate) id_is_data: bool,
    /// Whether the earlier shards had too few rows to show an offset.
    pub(crate) follows_few_rows: bool,
    /// All shards, which tell the first what its columns of nulls or text should hold.
    pub(crate) shards: Arc<[Source]>,
    /// Whether rows are read to be converted: columns of text are left out, and no row is made up.
    pub(crate) is_conversion: bool,
    /// Whether matrices of numbers that `f32` rounds are streamed in any case, to keep their digits.
    pub(crate) keeps_digits: bool,
    /// Whether a table's lists will not be read, so that their lengths need not be found.
    pub(crate) skips_lists: bool,
    pub(crate) keep_text: bool,
    pub(crate) text_columns: Vec<Column>,
    pub(crate) number_columns: Vec<Column>,
    /// The columns of the data that a first reading showed to be text.
    pub(crate) found_text: Vec<usize>,
    /// Each read of a set of shards puts a new one here.
    pub(crate) coder: Arc<Mutex<Coder>>,
    pub(crate) allow_unlabelled: bool,
}

impl ReadOptions {
    /// Reverses the array's axes, so that its last axis counts the samples (`--transpose`).
    pub fn transpose(self, transpose: bool) -> Self {
        Self { transpose, ..self }
    }

    /// Takes labels from this column of a table or dense matrix (`--label-column`).
    pub fn label_column(self, column: impl Into<Option<Column>>) -> Self {
        Self { label_column: column.into(), ..self }
    }

    /// Takes the rows' ids from this column, or from this array beside the matrix (`--id-column`).
    pub fn id_column(self, column: impl Into<Option<Column>>) -> Self {
        Self { id_column: column.into(), ..self }
    }

    /// Leaves these columns out (`--drop-column`).
    pub fn drop_columns(self, columns: impl IntoIterator<Item = Column>) -> Self {
        Self { drop_columns: columns.into_iter().collect(), ..self }
    }

    /// The file's format (`--format`).
    pub fn format(self, format: impl Into<Option<Format>>) -> Self {
        Self { format: format.into(), ..self }
    }

    /// What stands between a table's cells (`--separator`).
    pub fn separator(self, separator: impl Into<Option<Separator>>) -> Self {
        Self { separator: separator.into(), ..self }
    }

    /// Whether a table's first row names its columns (`--header`).
    pub fn header(self, header: impl Into<Option<bool>>) -> Self {
        Self { header: header.into(), ..self }
    }

    /// A table's decimal mark (`--decimal`).
    pub fn decimal(self, decimal: impl Into<Option<Decimal>>) -> Self {
        Self { decimal: decimal.into(), ..self }
    }

    /// Whether a table's first column only names its rows (`--index-column`).
    pub fn index_column(self, index_column: impl Into<Option<bool>>) -> Self {
        Self { index_column: index_column.into(), ..self }
    }

    /// The index, 0 or 1, of the first column in svmlight text (`--index-base`).
    pub fn index_base(self, base: impl Into<Option<u8>>) -> Self {
        Self { index_base: base.into(), ..self }
    }

    /// Refuses to hold more bytes of data than this, or than [`available_memory`](crate::available_memory).
    pub fn memory_limit(self, bytes: impl Into<Option<u64>>) -> Self {
        Self { memory_limit: bytes.into(), ..self }
    }

    /// Keeps NaN and infinities, and reads empty and text cells as NaN, instead of refusing them.
    pub fn allow_missing(self, allow_missing: bool) -> Self {
        let tolerance = if allow_missing { Tolerance::Anything } else { Tolerance::Nothing };
        Self { tolerance, ..self }
    }

    /// Reads missing values as NaN, to be filled in later (`--impute`). Text and infinities are still refused.
    pub fn keep_missing(self, keep_missing: bool) -> Self {
        let tolerance = if keep_missing { Tolerance::Missing } else { Tolerance::Nothing };
        Self { tolerance, ..self }
    }

    /// Leaves row-major arrays in their file, as [`Matrix::Streamed`](crate::Matrix::Streamed), and
    /// also sparse HDF5 rows that take over half the memory limit. Everything else is loaded.
    pub fn stream(self, stream: bool) -> Self {
        Self { stream, ..self }
    }

    /// Lets tables and gzipped row-major arrays that exceed the memory limit go through a temporary
    /// copy, rather than be refused.
    pub fn spill(self, spill: bool) -> Self {
        Self { spill, ..self }
    }

    /// Reads the columns that a model was trained on.
    pub fn schema(self, schema: impl Into<Option<Schema>>) -> Self {
        Self { schema: schema.into(), ..self }
    }

    /// Whether to look for [large offsets](crate::column_offset) and take them off, as is the default.
    /// Those of a [`schema`](Self::schema) are taken off in any case.
    pub fn find_offsets(self, find: bool) -> Self {
        Self { keeps_offsets: !find, ..self }
    }

    /// Whether a table's column called `id` gives the rows' ids, as it does by default, rather than data.
    pub fn find_ids(self, find: bool) -> Self {
        Self { id_is_data: !find, ..self }
    }

    /// Makes every column of a CSV or Parquet table with column names a column of the data. Blanks
    /// are NaN, and text, dates and times are codes for their [`levels`](Dataset::levels).
    pub fn keep_text(self, keep_text: bool) -> Self {
        Self { keep_text, ..self }
    }

    /// Under [`keep_text`](Self::keep_text), codes these columns even if they hold numbers.
    pub fn text_columns(self, columns: impl IntoIterator<Item = Column>) -> Self {
        Self { text_columns: columns.into_iter().collect(), ..self }
    }

    /// Under [`keep_text`](Self::keep_text), reads these columns as numbers, and other text in them as NaN.
    pub fn number_columns(self, columns: impl IntoIterator<Item = Column>) -> Self {
        Self { number_columns: columns.into_iter().collect(), ..self }
    }

    /// Puts rows whose label is empty, null, NaN or not given into a last class with the empty name.
    pub fn allow_unlabelled(self, allow_unlabelled: bool) -> Self {
        Self { allow_unlabelled, ..self }
    }

    /// Whether a table, which may have a header, is read with its text.
    pub(crate) fn codes_text(&self, has_header: bool) -> bool {
        let is_expected =
            self.schema.as_ref().is_some_and(|schema| !schema.text_columns.is_empty());
        !self.transpose && (self.keep_text && has_header || is_expected)
    }

    /// What a read lets through, where a table with its text may have blanks.
    pub(crate) fn tolerance_of(&self, is_table: bool) -> Tolerance {
        if is_table && self.tolerance == Tolerance::Nothing {
            Tolerance::Missing
        } else {
            self.tolerance
        }
    }

    /// Whether this file decides the offsets.
    pub(crate) fn seeks_offsets(&self) -> bool {
        !self.keeps_offsets
            && self
                .schema
                .as_ref()
                .is_none_or(|schema| self.follows_few_rows && schema.offsets.is_empty())
    }

    /// Whose `schema` is, for messages.
    pub(crate) fn schema_owner(&self) -> &'static str {
        if self.is_later_shard { "the first shard" } else { "the model" }
    }

    /// The columns that the flags name.
    pub(crate) fn named_columns(&self) -> impl Iterator<Item = &str> {
        let single = [&self.label_column, &self.id_column, &self.own_labels].into_iter().flatten();
        single
            .chain(&self.drop_columns)
            .map(|column| column.0.as_str())
            .filter(|name| !name.is_empty())
    }

    pub(crate) fn budget(&self) -> Budget {
        Budget::new(self.memory_limit)
    }
}

impl Dataset {
    /// The columns of the data that one of the [`text_columns`](ReadOptions::text_columns) or
    /// [`number_columns`](ReadOptions::number_columns) named.
    pub fn forced(&self, column: &Column) -> &[usize] {
        self.forced.iter().find(|(name, _)| *name == column.0).map_or(&[], |(_, columns)| columns)
    }
}

/// A column as a user names it: its name in the header, `first`, `last`, or its number from 1.
///
/// A name in the header wins over the other readings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column(pub(crate) String);

impl From<&str> for Column {
    fn from(text: &str) -> Self {
        Self(text.trim().to_owned())
    }
}

impl FromStr for Column {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(text.into())
    }
}

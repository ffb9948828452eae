//! What stands in for the Parquet reader in a build without it.

use super::input::Input;
use super::options::ReadOptions;
use super::source::Source;
use crate::data::{Dataset, Survey, TableColumn, Visit};
use crate::error::{Outcome, without_parquet};
use crate::labels::{Labels, RowIds};

pub fn headings(_: Input) -> Outcome<Vec<String>> {
    without_parquet()
}

pub fn read_parquet(_: Input, _: &Source, _: &ReadOptions) -> Outcome<Dataset> {
    without_parquet()
}

pub fn read_label_column(_: Input, _: &Source, _: Option<&RowIds>) -> Outcome<Labels> {
    without_parquet()
}

pub fn survey(_: Input, _: &Source, _: bool) -> Outcome<Survey> {
    without_parquet()
}

pub fn read_cells(
    _: Input,
    _: &Source,
    _: &[Option<usize>],
    _: &[TableColumn],
    _: &mut Visit,
) -> Outcome<()> {
    without_parquet()
}

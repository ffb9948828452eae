//! The flags that say how to read data and labels, and the reading itself.

use std::ffi::OsStr;
use std::path::Path;

use clap::Args;
use clap::builder::{BoolishValueParser, OsStringValueParser, TypedValueParser};
use dataio::{Column, Dataset, Decimal, Format, Matrix, ReadOptions, Schema, Separator, Source};
use training::{Pass, Rows};

use crate::failure::{About, Failure, Outcome};
use crate::runtime::Runtime;

/// Reads `FILE`, `FILE:NAME` or `-`.
pub fn source() -> impl TypedValueParser<Value = Source> {
    OsStringValueParser::new().map(|text| Source::parse(OsStr::new(&text)))
}

#[derive(Args)]
pub struct Input {
    /// Rows as FILE or FILE:NAME, or - for stdin
    #[arg(value_name = "DATA", value_parser = source(), help_heading = "Arguments")]
    pub data: Source,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
#[command(next_help_heading = "Reading data")]
pub struct Reading {
    /// One label for each row, as FILE or FILE:NAME
    #[arg(long, value_name = "L", value_parser = source(), conflicts_with = "label_column")]
    pub labels: Option<Source>,
    /// The column that holds the labels: a name, first, last, or a number from 1
    #[arg(long, value_name = "COLUMN")]
    label_column: Option<Column>,
    /// Leave out a column, named in the same way; may be repeated
    #[arg(long, value_name = "COLUMN")]
    drop_column: Vec<Column>,
    /// The file has one sample per column
    #[arg(long)]
    transpose: bool,
    /// hdf5, npy, npz, mat, idx, table or svmlight (default: by content)
    #[arg(long)]
    format: Option<Format>,
    /// comma, semicolon, tab, pipe or space (default: guessed)
    #[arg(long)]
    separator: Option<Separator>,
    /// point or comma (default: guessed)
    #[arg(long, value_name = "MARK")]
    decimal: Option<Decimal>,
    /// Whether a table's first row names its columns (default: guessed)
    #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    header: Option<bool>,
    /// Whether a table's first column only names its rows (default: guessed)
    #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    index_column: Option<bool>,
    /// The index of svmlight's first column (default: guessed)
    #[arg(long, value_name = "0|1", value_parser = clap::value_parser!(u8).range(0..=1))]
    index_base: Option<u8>,
}

/// How often a command goes over the rows.
#[derive(Clone, Copy, PartialEq)]
pub enum Passes {
    /// Streaming costs nothing.
    Few,
    /// The rows are worth keeping in memory, if they fit.
    Many,
}

impl Reading {
    pub fn options(&self, runtime: &Runtime) -> ReadOptions {
        ReadOptions::default()
            .label_column(self.label_column.clone())
            .drop_columns(self.drop_column.iter().cloned())
            .transpose(self.transpose)
            .format(self.format)
            .separator(self.separator)
            .decimal(self.decimal)
            .header(self.header)
            .index_column(self.index_column)
            .index_base(self.index_base)
            .memory_limit(runtime.memory)
            .stream(true)
    }
}

impl Input {
    /// The files that are read, and so must not be written.
    pub fn paths(&self) -> impl Iterator<Item = &Path> + Clone {
        [Some(&self.data), self.reading.labels.as_ref()].into_iter().flatten().map(Source::path)
    }

    /// The rows and their labels, matched to a model's columns if there is a `schema`.
    pub fn read(
        &self,
        schema: Option<&Schema>,
        passes: Passes,
        runtime: &Runtime,
    ) -> Outcome<Dataset> {
        let dataset = self.read_with(&self.reading.options(runtime).schema(schema.cloned()))?;
        if passes == Passes::Many {
            keep_if_it_fits(dataset, &self.data, runtime)
        } else {
            Ok(dataset)
        }
    }

    /// More rows like those of `schema`. They need not have the columns that it leaves out.
    pub fn read_like(
        &self,
        source: &Source,
        schema: &Schema,
        runtime: &Runtime,
    ) -> Outcome<Dataset> {
        let options = self
            .reading
            .options(runtime)
            .label_column(None)
            .drop_columns([])
            .schema(schema.clone());
        keep_if_it_fits(read_rows(source, &options)?, source, runtime)
    }

    pub fn read_with(&self, options: &ReadOptions) -> Outcome<Dataset> {
        if self.data.is_stdin() && self.reading.labels.as_ref().is_some_and(Source::is_stdin) {
            return Err(Failure::usage(
                "stdin cannot give both the data and the labels; use --label-column, or a file",
            ));
        }
        let mut dataset = read_rows(&self.data, options)?;
        if let Some(source) = &self.reading.labels {
            let labels = dataio::read_labels(source, Some(dataset.rows.row_count()))?;
            labels.notes().iter().for_each(|note| tracing::info!("{source}: {note}"));
            dataset.labels = Some(labels);
        }
        Ok(dataset)
    }
}

/// Reads `source`, and logs what had to be guessed.
fn read_rows(source: &Source, options: &ReadOptions) -> Outcome<Dataset> {
    let dataset = dataio::read_data(source, options)?;
    dataset.notes.iter().for_each(|note| tracing::info!("{source}: {note}"));
    Ok(dataset)
}

/// Loads streamed rows if they take at most half the budget; the rest is for training.
fn keep_if_it_fits(mut dataset: Dataset, source: &Source, runtime: &Runtime) -> Outcome<Dataset> {
    let Matrix::Streamed(rows) = &dataset.rows else { return Ok(dataset) };
    let bytes = 4 * rows.row_count() as u64 * rows.column_count() as u64;
    if bytes > runtime.memory / 2 {
        tracing::info!(
            "{source}: streaming its {} MB, which is over half the memory budget",
            bytes / 1_000_000
        );
        return Ok(dataset);
    }
    dataset.rows = Matrix::Dense(Pass::over(rows).collect().about(source)?);
    Ok(dataset)
}

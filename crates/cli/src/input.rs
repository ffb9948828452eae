//! The flags that say how to read data and labels, and the reading itself.

use std::ffi::OsStr;
use std::ops::Range;
use std::path::Path;

use clap::Args;
use clap::builder::{BoolishValueParser, OsStringValueParser, TypedValueParser};
use dataio::{Column, Dataset, Decimal, Format, ReadOptions, Schema, Separator, Source};
use training::Rows;

use crate::failure::{Failure, Outcome};
use crate::runtime::Runtime;

/// Reads `FILE`, `FILE:NAME` or `-`.
pub fn source() -> impl TypedValueParser<Value = Source> {
    OsStringValueParser::new().map(|text| Source::parse(OsStr::new(&text)))
}

#[derive(Args)]
pub struct Input {
    /// Rows as FILE or FILE:NAME, or - for stdin; several are shards of one data set
    #[arg(value_name = "DATA", value_parser = source(), required = true, help_heading = "Arguments")]
    pub data: Vec<Source>,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
#[command(next_help_heading = "Reading data")]
pub struct Reading {
    /// One label for each row, as FILE or FILE:NAME; for shards also one for each, or :NAME within each
    #[arg(long, value_name = "L", value_parser = source(), conflicts_with = "label_column")]
    pub labels: Vec<Source>,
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
        self.data.iter().chain(&self.reading.labels).map(Source::path)
    }

    /// The data, as messages name it.
    pub fn name(&self) -> String {
        match &self.data[..] {
            [first, _, ..] => format!("{first} and {} more", self.data.len() - 1),
            only => only.iter().map(Source::to_string).collect(),
        }
    }

    /// The source, and that of its labels, for commands that take no shards.
    pub fn only(&self) -> Outcome<(&Source, Option<&Source>)> {
        match (&self.data[..], &self.reading.labels[..]) {
            ([data], labels @ ([] | [_])) => Ok((data, labels.first())),
            _ => Err(Failure::usage(
                "images are named by one folder or list; put several into a `path,label` list",
            )),
        }
    }

    /// The rows and their labels, matched to a model's columns if there is a `schema`. Rows that can
    /// be streamed stay in their files.
    pub fn read(&self, schema: Option<&Schema>, runtime: &Runtime) -> Outcome<Dataset> {
        self.read_with(&self.reading.options(runtime).schema(schema.cloned()))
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
        hold(
            read_logged(std::slice::from_ref(source), &[], &options)?,
            |rows| 0..rows,
            source,
            runtime,
        )
    }

    pub fn read_with(&self, options: &ReadOptions) -> Outcome<Dataset> {
        if self.data.iter().chain(&self.reading.labels).filter(|source| source.is_stdin()).count()
            > 1
        {
            return Err(Failure::usage(
                "stdin cannot give both the data and the labels, or two shards; use --label-column, or a file",
            ));
        }
        read_logged(&self.data, &self.reading.labels, options)
    }
}

/// Reads `shards`, and logs what had to be guessed.
fn read_logged(shards: &[Source], labels: &[Source], options: &ReadOptions) -> Outcome<Dataset> {
    let dataset = dataio::read_shards(shards, labels, options)?;
    dataset.notes.iter().for_each(|note| tracing::info!("{note}"));
    Ok(dataset)
}

/// Loads the `busy` ones of streamed rows if they take at most half the budget; the rest is for training.
pub fn hold(
    mut dataset: Dataset,
    busy: impl FnOnce(usize) -> Range<usize>,
    source: &Source,
    runtime: &Runtime,
) -> Outcome<Dataset> {
    let busy = busy(dataset.rows.row_count());
    let (rows, note) = dataset.rows.hold(busy, runtime.memory / 2, source)?;
    note.iter().for_each(|note| tracing::info!("{source}: {note}"));
    dataset.rows = rows;
    Ok(dataset)
}

//! The flags that say how to read data and labels, and the reading itself.

use std::ffi::OsStr;
use std::ops::Range;
use std::path::Path;

use clap::Args;
use clap::builder::{BoolishValueParser, OsStringValueParser, TypedValueParser};
use dataio::{Column, Dataset, Decimal, Format, ReadOptions, Schema, Separator, Source};
use pipeline::Pipeline;
use training::Rows;

use crate::failure::{Failure, Outcome};
use crate::outputs::warn_of;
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
    /// The column that names the rows, given in the same way; labels that carry ids are paired by them
    #[arg(long, value_name = "COLUMN")]
    id_column: Option<Column>,
    /// Leave out a column, or several with commas between; may be repeated
    #[arg(long, value_name = "COLUMN")]
    drop_column: Vec<Column>,
    /// Missing values take their column's training median, which the model stores
    #[arg(long)]
    pub impute: bool,
    /// The file has one sample per column
    #[arg(long)]
    transpose: bool,
    /// parquet, hdf5, npy, npz, mat, idx, mtx, table or svmlight (default: by content)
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
            .id_column(self.id_column.clone())
            .keep_missing(self.impute)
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

    /// Refuses the flags that say how to read rows, where `what` is read instead.
    pub fn refuse_for(&self, what: &str) -> Outcome {
        let flags = [
            ("--label-column", self.label_column.is_some()),
            ("--id-column", self.id_column.is_some()),
            ("--drop-column", !self.drop_column.is_empty()),
            ("--impute", self.impute),
            ("--transpose", self.transpose),
            ("--format", self.format.is_some()),
            ("--separator", self.separator.is_some()),
            ("--decimal", self.decimal.is_some()),
            ("--header", self.header.is_some()),
            ("--index-column", self.index_column.is_some()),
            ("--index-base", self.index_base.is_some()),
        ];
        match flags.into_iter().find(|&(_, is_given)| is_given) {
            Some((flag, _)) => Err(Failure::usage(format!(
                "{flag} is for files of rows, not for {what}; leave it out"
            ))),
            None => Ok(()),
        }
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
        self.reading.refuse_for("images")?;
        match (&self.data[..], &self.reading.labels[..]) {
            ([data], labels @ ([] | [_])) => Ok((data, labels.first())),
            _ => Err(Failure::usage(
                "images are named by one folder or list; put several into a `path,label` list",
            )),
        }
    }

    /// The rows and their labels. Rows that can be streamed stay in their files.
    pub fn read(&self, runtime: &Runtime) -> Outcome<Dataset> {
        self.read_with(&self.reading.options(runtime))
    }

    /// The same, matched to the columns of `model`, and with missing values if it fills them in.
    pub fn read_for(&self, model: &Pipeline, runtime: &Runtime) -> Outcome<Dataset> {
        let imputes = model.transform().imputes();
        if self.reading.impute && !imputes {
            return Err(Failure::usage(
                "the model holds no medians to fill in; train it again with --impute",
            ));
        }
        self.read_with(
            &self.reading.options(runtime).schema(model.schema().clone()).keep_missing(imputes),
        )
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
            .id_column(None)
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
    let guesses = dataset.notes.iter().filter(|note| !dataset.warnings.contains(note));
    guesses.for_each(|note| tracing::info!("{note}"));
    warn_of(&dataset.warnings);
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

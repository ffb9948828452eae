//! From files of rows to data.

use std::ops::Range;
use std::time::Instant;

use dataio::{ReadOptions, Source};
use tables::Kind;
use training::{Context, Rows, Warning, WarningKind};

use super::input::Input;
use super::samples::{Data, Origin, Samples};
use crate::error::{Result, refuse};
use crate::ranks::check_ranks_agree;

/// The options of `input`, within the memory of `context`. Rows that can be streamed stay in their files.
pub fn options(input: &Input, context: &Context) -> Result<ReadOptions> {
    match input.sources().filter(|source| source.is_stdin()).count() {
        1.. if context.place().1 > 1 => {
            refuse!("only one rank could read stdin; name a file that all of them see")
        }
        2.. => refuse!(
            "stdin cannot give both the data and the labels, or two shards; use --label-column, or a file"
        ),
        _ => {
            Ok(input.options.clone().unwrap_or_default().memory_limit(budget(context)).stream(true))
        }
    }
}

/// `options` for a table as it comes: with text and blanks.
pub fn for_tables(input: &Input, options: ReadOptions) -> ReadOptions {
    let columns = |are_numbers: bool| {
        let named =
            input.kinds.iter().filter(move |(_, kind)| (*kind == Kind::Number) == are_numbers);
        named.map(|(column, _)| column.clone())
    };
    let options = options.keep_text(true);
    options.text_columns(columns(false)).number_columns(columns(true))
}

fn budget(context: &Context) -> u64 {
    context.memory_limit().unwrap_or_else(|| dataio::available_memory() / 4 * 3)
}

/// Reads the rows of `input`, and logs what had to be guessed. `busy` picks, among so many rows,
/// those that will be read again and again; they are loaded if they take at most half the budget.
pub fn read_rows(
    input: &Input,
    options: &ReadOptions,
    busy: Option<&dyn Fn(usize) -> Range<usize>>,
    context: &Context,
) -> Result<Data<'static>> {
    let start = Instant::now();
    let (dataset, texts) = match &input.texts {
        Some(texts) => dataio::read_described(&input.shards, &input.labels, texts, options)
            .map(|(dataset, texts)| (dataset, Some(texts)))?,
        None => (dataio::read_shards(&input.shards, &input.labels, options)?, None),
    };
    let guesses = dataset.notes.iter().filter(|note| !dataset.warnings.contains(note));
    guesses.for_each(|note| tracing::info!("{note}"));
    let mut kinds = vec![None; dataset.schema.width];
    for (column, kind) in &input.kinds {
        if !dataset.is_table {
            refuse!(
                "{}: only the columns of a CSV or Parquet table with names have kinds; leave out --categorical, --numeric and --text",
                input.name()
            );
        }
        for &place in dataset.forced(column) {
            if kinds[place].replace(*kind).is_some_and(|other| other != *kind) {
                refuse!("{}: column {} is given two kinds; keep one", input.name(), place + 1);
            }
        }
    }
    let (mut rows, first): (_, &Source) = (dataset.rows, &input.shards[0]);
    let (count, columns) = (rows.row_count(), rows.column_count());
    check_ranks_agree(format!("{count} rows of {columns} columns"), context)?;
    if let Some(busy) = busy {
        let note;
        (rows, note) = rows.hold(busy(count), budget(context) / 2, first)?;
        note.iter().for_each(|note| tracing::info!("{first}: {note}"));
    }
    let warnings = dataset.warnings.into_iter().map(|line| Warning::new(WarningKind::Input, line));
    let origin = Origin {
        name: input.name(),
        files: input.files()?,
        only_file: (input.shards.len() == 1 && first.path().is_file()).then(|| first.path().into()),
        layout: Some(dataset.layout),
        column_numbers: dataset.column_numbers,
        text_column: (input.texts.as_ref())
            .filter(|texts| texts.path().as_os_str().is_empty() || texts.path() == first.path())
            .and_then(|texts| texts.name().map(String::from)),
        warnings: warnings.collect(),
        seconds: start.elapsed().as_secs_f64(),
    };
    let data = Data::new(dataset.schema, Samples::Rows(Box::new(rows)));
    let levels = dataset.is_table.then_some(dataset.levels);
    Ok(Data { labels: dataset.labels, ids: dataset.ids, texts, levels, kinds, origin, ..data })
}

//! Tables cell by cell: every column of CSV and Parquet shards, with its type.

use super::columns::{FileColumns, is_made_up};
use super::detect::detect;
use super::input::Input;
use super::options::ReadOptions;
use super::parquet;
use super::plan::{dropped_columns, flagged_columns};
use super::shards::with_rows;
use super::source::Source;
use super::text::TextCells;
use crate::data::{Cells, ColumnKind, Format, Survey, TableColumn, Visit};
use crate::error::{Fault, Outcome, Result, quoted, refuse};

/// Reads the cells of a table in batches, in bounded memory and without changing any.
///
/// ```
/// use dataio::{ColumnKind, ReadOptions, Source, TableReader};
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("plants.csv");
/// std::fs::write(&path, "height,code\n1.5,007\n,010\n").unwrap();
/// let table = TableReader::open(&[Source::parse(path.as_os_str())], &ReadOptions::default())?;
/// assert!(table.columns().iter().map(|column| column.kind).eq([ColumnKind::Double, ColumnKind::Text]));
/// table.read(|batch| assert_eq!([batch[0].get(1), batch[1].get(1)], [None, Some("010")]))?;
/// # Ok::<(), dataio::Error>(())
/// ```
pub struct TableReader {
    parts: Vec<Part>,
    columns: Vec<TableColumn>,
    options: ReadOptions,
    notes: Vec<String>,
}

struct Part {
    source: Source,
    survey: Survey,
    /// Its own column for each of the table's. It may lack an index that other shards have.
    order: Vec<Option<usize>>,
}

impl TableReader {
    /// Looks through `shards`, which are CSV or Parquet files or folders of them, to find their
    /// columns' types. It heeds the options for a table's dialect, and for ids, labels and drops.
    pub fn open(shards: &[Source], options: &ReadOptions) -> Result<Self> {
        let (mut sources, mut notes) = (Vec::new(), Vec::new());
        for shard in shards {
            sources.extend(shard.replayable().map_err(|fault| fault.of(shard))?.parts()?);
        }
        let mut parts = with_rows(&sources, |source, earlier| {
            let mut own_notes = Vec::new();
            let survey =
                survey(source, options, &mut own_notes).map_err(|fault| fault.of(source))?;
            notes.extend(
                own_notes
                    .iter()
                    .filter(|_| earlier.is_empty())
                    .map(|note| format!("{source}: {note}")),
            );
            Ok(Part { source: source.clone(), survey, order: Vec::new() })
        })?;
        // An index that only counts the rows says no more than their order does.
        let mut before = 0;
        let is_default = |part: &Part| {
            let start = before;
            before += part.survey.rows as i128;
            let has_index = part.survey.columns.iter().any(|column| column.is_id);
            !has_index || part.survey.counts_from.is_some_and(|first| [0, start].contains(&first))
        };
        let has_index = !parts.iter().all(is_default);
        let mut columns = Vec::new();
        for part in &mut parts {
            part.line_up(&mut columns, has_index, options)
                .map_err(|fault| fault.of(&part.source))?;
        }
        if columns.is_empty() {
            return Err(Fault::Invalid(
                "no column is left; check the files and --drop-column".into(),
            )
            .of("the data"));
        }
        Ok(Self { parts, columns, options: options.clone(), notes })
    }

    /// The columns that are not dropped: ids first, and labels last.
    pub fn columns(&self) -> &[TableColumn] {
        &self.columns
    }

    /// The rows of all shards.
    pub fn row_count(&self) -> usize {
        self.parts.iter().map(|part| part.survey.rows).sum()
    }

    /// One line for each guess.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The same table with only the columns at these `places`, each as the text that it is.
    pub(super) fn only(mut self, places: &[usize]) -> Self {
        let as_text =
            |&at: &usize| TableColumn { kind: ColumnKind::Text, ..self.columns[at].clone() };
        self.columns = places.iter().map(as_text).collect();
        self.parts.iter_mut().for_each(|part| part.order = training::picked(&part.order, places));
        self
    }

    /// Calls `visit` with each batch of rows in turn, as the cells of each column.
    pub fn read(&self, mut visit: impl FnMut(&[Cells])) -> Result<()> {
        let interpreted = |column: &TableColumn| TableColumn { stored: None, ..column.clone() };
        let columns: Vec<_> = self.columns.iter().map(interpreted).collect();
        let mut visit = |_, batch: Vec<Cells>| {
            visit(&batch);
            Ok(())
        };
        self.read_as(&columns, false, &mut visit).map_err(|fault| fault.of("the data"))
    }

    /// Reads the table's `columns`, as they are stored where they have a stored type. A fault of a
    /// file names that file.
    pub(crate) fn read_as(
        &self,
        columns: &[TableColumn],
        to_csv: bool,
        visit: &mut Visit,
    ) -> Outcome<()> {
        self.parts.iter().try_for_each(|Part { source, order, .. }| {
            let mut read = || match open(source, &self.options)? {
                (input, Format::Parquet) => {
                    parquet::read_cells(input, source, order, columns, visit)
                }
                (input, _) => {
                    TextCells::open(input.into_reader(), source, &self.options, &mut Vec::new())?
                        .read(order, columns, to_csv, visit)
                }
            };
            read().map_err(|fault| match fault {
                Fault::Write(_) => fault,
                _ => fault.within(source),
            })
        })
    }

    /// The first shard's Parquet metadata, if it describes exactly `columns`.
    pub(crate) fn metadata_for(
        &self,
        columns: &[TableColumn],
    ) -> Option<&[(String, Option<String>)]> {
        let survey = &self.parts[0].survey;
        let stored = survey.columns.iter().filter(|column| column.stored.is_some()).count();
        let is_same =
            columns.len() == stored && columns.iter().all(|column| column.stored.is_some());
        (is_same && self.options.id_column.is_none()).then_some(&survey.metadata)
    }

    /// Whether all `shards` are tables.
    pub(crate) fn takes(shards: &[Source], options: &ReadOptions) -> Result<bool> {
        for shard in shards {
            for part in shard.parts()? {
                let format = open(&part, options).map_err(|fault| fault.of(&part))?.1;
                if options.transpose || !matches!(format, Format::Table | Format::Parquet) {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}

fn open(source: &Source, options: &ReadOptions) -> Outcome<(Input, Format)> {
    let input = Input::open(source)?;
    let format = options.format.map_or_else(|| detect(&input), Ok)?;
    Ok((input, format))
}

fn survey(source: &Source, options: &ReadOptions, notes: &mut Vec<String>) -> Outcome<Survey> {
    match (open(source, options)?, source.name()) {
        ((input, Format::Parquet), _) => parquet::survey(input, source, options.skips_lists),
        ((_, Format::Table), Some(name)) => {
            refuse!(
                "text holds one matrix, without a name; leave out {}",
                quoted(&format!(":{name}"))
            )
        }
        ((input, Format::Table), _) => {
            TextCells::open(input.into_reader(), source, options, notes)?.survey(options)
        }
        ((_, format), _) => refuse!("it is {format}, not a table; give CSV or Parquet"),
    }
}

impl Part {
    /// Finds its column for each of the table's `columns`, which the first shard sets.
    fn line_up(
        &mut self,
        columns: &mut Vec<TableColumn>,
        has_index: bool,
        options: &ReadOptions,
    ) -> Outcome<()> {
        let (own, notes) = (&self.survey.columns, &mut Vec::new());
        // Flags that give a column's number do not count an index that is only described.
        let described = usize::from(own[0].is_id && own[0].position == usize::MAX);
        let names: Vec<String> =
            own[described..].iter().map(|column| column.name.clone()).collect();
        let index = own.iter().take_while(|column| column.is_id).count();
        let file =
            FileColumns { count: names.len(), names: Some(&names), index: index - described };
        let [label, id] =
            flagged_columns(file, options, notes)?.map(|column| Some(column? + described));
        let dropped = dropped_columns(file, options, notes)?;
        let named =
            self.source.name().map(|name| file.find(&name.into(), "column", notes)).transpose()?;
        let is_kept = |&column: &usize| {
            let at = column - described;
            ![label, id].contains(&Some(column))
                && !dropped.contains(&at)
                && named.is_none_or(|named| at == named || Some(at) == file.id_by_heading())
        };
        let is_kept_level =
            |&level: &usize| level < described || !dropped.contains(&(level - described));
        let levels = (0..index).filter(|&level| {
            has_index && is_kept_level(&level) && ![label, id].contains(&Some(level))
        });
        let (ids, others): (Vec<usize>, Vec<usize>) = match id {
            Some(id) => (vec![id], levels.chain((index..own.len()).filter(is_kept)).collect()),
            None => (levels.collect(), (index..own.len()).filter(is_kept).collect()),
        };
        if columns.is_empty() {
            for &column in ids.iter().chain(&others).chain(&label) {
                let (is_id, is_label) = (ids.contains(&column), Some(column) == label);
                columns.push(TableColumn { is_id, is_label, ..own[column].clone() });
                self.order.push(Some(column));
            }
            return Ok(());
        }
        let wanted = columns.iter().filter(|column| !column.is_id && !column.is_label);
        let wanted: Vec<String> = wanted.map(|column| column.name.clone()).collect();
        let levels = columns.iter().filter(|column| column.is_id).count();
        let names: Vec<String> = others.iter().map(|&column| own[column].name.clone()).collect();
        let file = FileColumns { count: names.len(), names: Some(&names), index: 0 };
        let is_by_name = self.survey.has_header && !is_made_up(&wanted);
        let found = if is_by_name {
            file.find_all(&wanted, "the first shard")?
        } else {
            (0..wanted.len()).collect()
        };
        let extra = (0..names.len())
            .filter(|_| names.len() > found.len())
            .find(|column| !found.contains(column));
        match extra.map(|at| others[at]).or(ids.get(levels).copied()) {
            Some(column) => refuse!(
                "it has the column {}, which the first shard lacks; add it there, or give --drop-column",
                quoted(&own[column].name)
            ),
            None if names.len() < wanted.len() => {
                refuse!(
                    "it has {} columns, but the first shard has {}; give all the same columns",
                    names.len(),
                    wanted.len()
                )
            }
            None => {}
        }
        self.order = (0..levels).map(|level| ids.get(level).copied()).collect();
        self.order.extend(found.iter().map(|&at| others[at]).chain(label).map(Some));
        self.order.resize(columns.len(), None);
        for (column, place) in columns.iter_mut().zip(&self.order) {
            let own = place.map(|place| &own[place]);
            column.kind = column.kind.and(own.map_or(ColumnKind::Empty, |own| own.kind));
            column.stored.take_if(|stored| own.and_then(|own| own.stored.as_ref()) != Some(stored));
        }
        Ok(())
    }
}

//! Texts that describe the rows, and are no data.

use std::collections::HashMap;

use super::cells::TableReader;
use super::columns::FileColumns;
use super::file::read_unpaired_labels;
use super::options::{Column, ReadOptions};
use super::shards::read_shards;
use super::source::Source;
use crate::data::{Dataset, Levels};
use crate::error::{Fault, Outcome, Result, quoted, refuse};
use crate::labels::{RowIds, loose_id};

const FLAG: &str = "--describe-by";

/// As [`read_shards`], with a text for each row, which may be empty.
///
/// The name in `texts` is that of a table's column or of an array. Without a path it lies in the
/// shards, and is left out of the data unless a model takes it. Another file must have one text for
/// each row; they are paired by id if both sides have ids.
pub fn read_described(
    shards: &[Source],
    labels: &[Source],
    texts: &Source,
    options: &ReadOptions,
) -> Result<(Dataset, Levels)> {
    let Some(name) = texts.name() else {
        return Err(Fault::Invalid(format!("{FLAG} needs a column; give FILE:COLUMN")).of(texts));
    };
    if !matches!(shards, [only] if texts.is_within(only)) && !texts.path().as_os_str().is_empty() {
        let (dataset, mut found) = (read_shards(shards, labels, options)?, Found::default());
        let file = [texts.replayable().map_err(|fault| fault.of(texts))?];
        found.read(&file, name, &ReadOptions::default(), dataset.ids.as_ref())?;
        let paired = found.paired(&dataset).map_err(|fault| fault.of(texts))?;
        return Ok((dataset, paired));
    }
    let replayable = |shard: &Source| shard.replayable().map_err(|fault| fault.of(shard));
    let shards = shards.iter().map(replayable).collect::<Result<Vec<_>>>()?;
    let (mut found, mut options) = (Found::default(), options.clone());
    found.read(&shards, name, &options, None)?;
    if let (Some(heading), None) = (found.heading.take(), &options.schema) {
        if found.is_alone {
            let problem = format!(
                "{FLAG} makes {} no feature, and it has no other; leave the flag out, since a table's own text names the clusters too",
                quoted(name)
            );
            return Err(Fault::Invalid(problem).of(&shards[0]));
        }
        options.drop_columns.push(Column(heading));
    }
    let dataset = read_shards(&shards, labels, &options)?;
    let paired =
        Found { ids: None, ..found }.paired(&dataset).map_err(|fault| fault.of(&shards[0]))?;
    Ok((dataset, paired))
}

/// Texts in their files' order.
#[derive(Default)]
struct Found {
    texts: Levels,
    ids: Option<RowIds>,
    /// That of their column, if they are in a table.
    heading: Option<String>,
    /// Whether that table has nothing else but ids and labels.
    is_alone: bool,
}

impl Found {
    /// The rows' `ids` show which column holds the texts' own.
    fn read(
        &mut self,
        files: &[Source],
        name: &str,
        options: &ReadOptions,
        ids: Option<&RowIds>,
    ) -> Result<()> {
        let named = |name: Option<&str>| {
            let name = name.map(String::from);
            Vec::from_iter(files.iter().map(|file| Source { name: name.clone(), ..file.clone() }))
        };
        if TableReader::takes(files, options)? {
            return self.read_column(&named(None), name, options, ids);
        }
        for file in named(Some(name)) {
            let in_obs = Source { name: Some(format!("obs/{name}")), ..file.clone() };
            let read = |array| read_unpaired_labels(array, None, ids);
            let mut own = read(&file)
                .or_else(|fault| read(&in_obs).map_err(|_| fault))
                .map_err(|fault| fault.of(&file))?;
            own.texts().for_each(|text| self.texts.push(text));
            self.ids = own.row_ids.take();
        }
        Ok(())
    }

    fn read_column(
        &mut self,
        files: &[Source],
        name: &str,
        options: &ReadOptions,
        ids: Option<&RowIds>,
    ) -> Result<()> {
        let mut options = ReadOptions { skips_lists: true, ..options.clone() };
        // The column may be among these, and a header must be there for it to have a name.
        options.drop_columns.clear();
        options.header = options.header.or(Some(true));
        let table = TableReader::open(files, &options)?;
        let columns = table.columns();
        let names = Vec::from_iter(columns.iter().map(|column| column.name.clone()));
        let index = columns.iter().take_while(|column| column.is_id).count();
        let file = FileColumns { count: names.len(), names: Some(&names), index };
        let own = file.find(&name.into(), FLAG, &mut Vec::new());
        let own = own.map_err(|fault| fault.of(&files[0]))?;
        let like_the_rows = ids.map(RowIds::heading).filter(|heading| !heading.is_empty());
        let id = like_the_rows.and_then(|heading| file.named(heading)).or(file.id_by_heading());
        let id = id.or((index == 1).then_some(0));
        let is_data = |at: usize| at >= index && Some(at) != id && !columns[at].is_label;
        self.is_alone = (0..names.len()).all(|at| at == own || !is_data(at));
        self.heading = is_data(own).then(|| names[own].clone());

        let (id, mut own_ids) = (id.filter(|&id| ids.is_some() && id != own), Levels::default());
        table.only(&Vec::from_iter([own].into_iter().chain(id))).read(|batch| {
            for (cells, list) in batch.iter().zip([&mut self.texts, &mut own_ids]) {
                cells.iter().for_each(|cell| list.push(cell.unwrap_or_default()));
            }
        })?;
        self.ids = id.map(|id| RowIds::new(&names[id], own_ids.iter()));
        Ok(())
    }

    /// The texts in the order of the rows.
    fn paired(self, dataset: &Dataset) -> Outcome<Levels> {
        let (count, rows) = (self.texts.len(), training::Rows::row_count(&dataset.rows));
        if count != rows {
            refuse!(
                "it has {count} texts for {rows} rows; give one for each row, empty if need be"
            );
        }
        let both = self.ids.as_ref().zip(dataset.ids.as_ref());
        let Some((own, wanted)) = both.filter(|(own, wanted)| {
            !own.is_default_index() && !wanted.is_default_index() && !own.iter().eq(wanted.iter())
        }) else {
            return Ok(self.texts);
        };
        let mut texts: HashMap<_, _> = own.iter().map(loose_id).zip(self.texts.iter()).collect();
        let text = |id| match texts.remove(loose_id(id)) {
            Some(text) => Ok(text),
            None => refuse!(
                "it has no text for the row with the id {}; give the texts the ids of the rows, each once",
                quoted(id)
            ),
        };
        wanted.iter().map(text).collect()
    }
}

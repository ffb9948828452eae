//! A Parquet file's columns and row groups.

use std::ops::Range;

use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use training::serde_json::{self, Value};

use super::cells::{Cursor, Meaning};
use super::pages::Shared;
use crate::array::runs;
use crate::error::{Fault, Outcome, guarded, refuse};
use crate::labels::{EncodedIds, RowIds};
use crate::limits::{ARRAY_EXPANSION, expanded};
use crate::read::columns::normalised;
use crate::read::input::Input;
use crate::write::PARQUET_IDS_KEY;

/// Cells of text that are read at a time.
const TEXT_ROWS: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Number,
    /// A list of numbers.
    List,
    /// Text or times, which may be ids or labels.
    Text,
    Other,
}

pub struct Leaf {
    pub name: String,
    pub kind: Kind,
}

pub struct ParquetFile {
    bytes: Shared,
    metadata: ParquetMetaData,
    pub leaves: Vec<Leaf>,
    /// The rows of each row group.
    pub groups: Vec<Range<usize>>,
    pub rows: usize,
}

impl ParquetFile {
    pub fn open(input: Input) -> Outcome<Self> {
        let bytes = Shared(input.into_seekable()?.into());
        let metadata = guarded(|| ParquetMetaDataReader::new().parse_and_finish(&bytes))?;
        let schema = metadata.file_metadata().schema_descr();
        let leaf = |number: usize| {
            let (column, root) = (schema.column(number), schema.get_column_root(number));
            let is_alone = || {
                (0..schema.num_columns())
                    .filter(|&other| {
                        schema.get_column_root_idx(other) == schema.get_column_root_idx(number)
                    })
                    .count()
                    == 1
            };
            match (column.max_rep_level(), Meaning::of(&column).is_number()) {
                (0, is_number) => Leaf {
                    name: column.path().string(),
                    kind: if is_number { Kind::Number } else { Kind::Text },
                },
                (1, true) if is_alone() => Leaf { name: root.name().into(), kind: Kind::List },
                _ => Leaf { name: root.name().into(), kind: Kind::Other },
            }
        };
        let (leaves, mut rows) = ((0..schema.num_columns()).map(leaf).collect::<Vec<_>>(), 0_usize);
        let mut groups = Vec::new();
        for group in metadata.row_groups() {
            let end =
                usize::try_from(group.num_rows()).ok().and_then(|count| rows.checked_add(count));
            let end = end
                .filter(|_| group.num_columns() == leaves.len())
                .ok_or_else(|| Fault::damaged("a row group contradicts the rest"))?;
            groups.push(std::mem::replace(&mut rows, end)..end);
        }
        if metadata.file_metadata().num_rows() != rows as i64 {
            return Err(Fault::damaged("its row groups do not add up"));
        }
        if rows == 0 || leaves.is_empty() {
            refuse!("it is empty: {rows} rows of {} columns", leaves.len());
        }
        let file = Self { bytes, metadata, leaves, groups, rows };
        file.check_expansion(1).map(|()| file)
    }

    /// Refuses so many `columns` of all rows if the file is too small to hold them.
    pub fn check_expansion(&self, columns: usize) -> Outcome<()> {
        if (self.rows as u64).saturating_mul(4 * columns as u64)
            > expanded(self.bytes.0.length, ARRAY_EXPANSION)
        {
            refuse!(
                "it expands more than {ARRAY_EXPANSION} times, which is the limit; if it is real data, save it as HDF5 or .npy"
            );
        }
        Ok(())
    }

    pub fn cursor(&self, group: usize, leaf: usize) -> Outcome<Cursor> {
        let chunk = self.metadata.row_group(group).column(leaf);
        Ok(Cursor::new(
            chunk.column_descr_ptr(),
            self.bytes.pages(chunk, self.groups[group].len())?,
        ))
    }

    pub fn stored_type(&self, leaf: usize) -> String {
        self.metadata
            .file_metadata()
            .schema_descr()
            .column(leaf)
            .physical_type()
            .to_string()
            .to_lowercase()
    }

    fn key(&self, key: &str) -> Option<&str> {
        self.metadata
            .file_metadata()
            .key_value_metadata()?
            .iter()
            .find(|entry| entry.key == key)?
            .value
            .as_deref()
    }

    fn pandas_index(&self) -> Vec<Value> {
        let pandas = self.key("pandas").and_then(|text| serde_json::from_str::<Value>(text).ok());
        pandas.and_then(|pandas| pandas["index_columns"].as_array().cloned()).unwrap_or_default()
    }

    fn leaf_named(&self, name: &str) -> Option<usize> {
        self.leaves
            .iter()
            .position(|leaf| leaf.name == name && matches!(leaf.kind, Kind::Number | Kind::Text))
    }

    /// The columns in which pandas or ksub stored an index.
    pub fn index(&self) -> Vec<usize> {
        let pandas = self.pandas_index();
        let names = pandas.iter().filter_map(Value::as_str).chain(self.key(PARQUET_IDS_KEY));
        names.filter_map(|name| self.leaf_named(name)).collect()
    }

    /// The column called `id`.
    pub fn id_leaf(&self) -> Option<usize> {
        self.leaf_named(&self.leaves.iter().find(|leaf| normalised(&leaf.name) == "id")?.name)
    }

    /// The name of a column, which is empty for an index that has none.
    pub fn heading(&self, leaf: usize) -> &str {
        Some(self.leaves[leaf].name.as_str())
            .filter(|name| !name.starts_with("__index_level_"))
            .unwrap_or_default()
    }

    /// The ids in the columns `levels`. Without any, pandas' index if that is a range, which it does not store.
    pub fn ids(&self, levels: &[usize]) -> Outcome<Option<RowIds>> {
        let Some(&first) = levels.first() else {
            let counted = |range: &Value| {
                let [start, step, stop] =
                    ["start", "step", "stop"].map(|key| range[key].as_i64().map(i128::from));
                let (start, step, stop) = (start?, step?, stop?);
                // A tool that filters a file may leave the description of the old index.
                let is_current =
                    step != 0 && (stop - start + step - step.signum()) / step == self.rows as i128;
                let ids = (0..self.rows as i128).map(|row| (start + row * step).to_string());
                is_current.then(|| RowIds::new(range["name"].as_str().unwrap_or_default(), ids))
            };
            return Ok(self.pandas_index().first().and_then(counted));
        };
        let mut ids = EncodedIds::default();
        self.for_each_text(levels, |_, cells| {
            ids.push(cells.iter().map(|cell| cell.as_bytes()));
            Ok(())
        })?;
        let mut ids = ids.finish(self.heading(first));
        ids.iter_mut().for_each(|ids| ids.are_text = self.leaves[first].kind == Kind::Text);
        Ok(ids)
    }

    /// Visits each row's cells in these columns. Nulls are empty.
    pub fn for_each_text(
        &self,
        leaves: &[usize],
        mut visit: impl FnMut(usize, &[&str]) -> Outcome<()>,
    ) -> Outcome<()> {
        if let Some(leaf) = leaves
            .iter()
            .map(|&leaf| &self.leaves[leaf])
            .find(|leaf| matches!(leaf.kind, Kind::List | Kind::Other))
        {
            refuse!(
                "{} holds lists, which are neither labels nor ids; name another column",
                crate::error::quoted(&leaf.name)
            );
        }
        for (group, rows) in self.groups.iter().enumerate().filter(|(_, rows)| !rows.is_empty()) {
            let mut cursors: Vec<Cursor> =
                leaves.iter().map(|&leaf| self.cursor(group, leaf)).collect::<Outcome<_>>()?;
            for run in runs(rows.len(), TEXT_ROWS) {
                let columns: Vec<Vec<String>> = cursors
                    .iter_mut()
                    .map(|cursor| cursor.read(run.len()))
                    .collect::<Outcome<_>>()?;
                for (place, row) in run.enumerate() {
                    visit(
                        rows.start + row,
                        &columns.iter().map(|cells| cells[place].as_str()).collect::<Vec<_>>(),
                    )?;
                }
            }
        }
        Ok(())
    }
}

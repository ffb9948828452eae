//! Writes a table cell by cell.

use std::io::Write;
use std::path::Path;

use super::format::OutputFormat;
use super::table::CellTable;
use super::text::csv_cell;
use super::whole::write_stream;
use crate::data::{Cells, ColumnKind, TableColumn, elements};
use crate::error::{Fault, Outcome, Result};

/// Writes a `.csv` or `.parquet` table of these columns, each with its name and its type.
pub fn write_columns(path: &Path, columns: &[(&str, ColumnKind, Cells)]) -> Result<()> {
    let declared = |&(name, kind, _): &(&str, _, _)| TableColumn {
        name: name.into(),
        kind,
        ..TableColumn::default()
    };
    let rows = columns.first().map_or(0, |first| first.2.iter().len());
    let table = CellTable {
        columns: columns.iter().map(declared).collect(),
        metadata: None,
        read: &|visit| visit(rows, columns.iter().map(|column| column.2.clone()).collect()),
    };
    let written = OutputFormat::of(path).and_then(|format| table.write(path, format));
    written.map_err(|fault| fault.of(path.display()))
}

impl CellTable<'_> {
    /// Writes Parquet, or else CSV.
    pub fn write(&self, path: &Path, format: OutputFormat) -> Outcome<()> {
        write_stream(path, |out| match format {
            #[cfg(feature = "parquet")]
            OutputFormat::Parquet => super::parquet::write_cells(out, self),
            _ => self.write_csv(out),
        })
    }

    /// A vector is spread over columns. An only one gets the names that it has as data.
    fn csv_headings(&self) -> Vec<String> {
        let vectors =
            self.columns.iter().filter(|column| matches!(column.kind, ColumnKind::Vector(_)));
        let is_data =
            vectors.count() == 1 && self.columns.iter().all(|column| column.name != "data_0");
        let headings = |column: &TableColumn| match column.kind {
            ColumnKind::Vector(width) => {
                let name = if is_data { "data" } else { &column.name };
                (0..width).map(|place| format!("{name}_{place}")).collect()
            }
            _ => vec![column.name.clone()],
        };
        self.columns.iter().flat_map(headings).collect()
    }

    fn write_csv(&self, out: &mut dyn Write) -> Outcome<()> {
        let (headings, mut line) = (self.csv_headings(), String::new());
        let mut write_line = |cells: &mut dyn Iterator<Item = Option<&str>>| {
            line.clear();
            for cell in cells {
                line.extend(cell.map(csv_cell));
                line.push(',');
            }
            line.pop();
            // A line of bare separators at the end of a file would be taken for no row.
            let mark = if line.bytes().all(|byte| byte == b',') { "\"\"" } else { "" };
            writeln!(out, "{mark}{line}").map_err(Fault::Write)
        };
        write_line(
            &mut headings.iter().map(|name| Some(name.as_str()).filter(|name| !name.is_empty())),
        )?;
        (self.read)(&mut |rows, batch: Vec<Cells>| {
            let mut cells = Vec::new();
            (0..rows).try_for_each(|row| {
                for (column, cell) in
                    self.columns.iter().zip(batch.iter().map(|cells| cells.get(row)))
                {
                    match column.kind {
                        ColumnKind::Vector(width) => {
                            let numbers =
                                cell.into_iter().filter(|cell| *cell != "[]").flat_map(elements);
                            cells.extend(numbers.chain(std::iter::repeat(None)).take(width));
                        }
                        _ => cells.push(cell),
                    }
                }
                write_line(&mut cells.drain(..))
            })
        })
    }
}

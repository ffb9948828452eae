//! A Parquet file, cell by cell.

use super::field::{Field, Kind};
use super::file::ParquetFile;
use crate::data::stored::StoredLeaf;
use crate::data::{BATCH_CELLS, Cells, ColumnKind, Survey, TableColumn, Visit};
use crate::error::{Fault, Outcome};
use crate::labels::is_number;
use crate::limits;
use crate::read::input::Input;
use crate::read::source::Source;

/// Lists whose lengths are compared at a time.
const LIST_ROWS: usize = 256;

/// The names of the top-level columns.
pub fn headings(input: Input) -> Outcome<Vec<String>> {
    let fields = ParquetFile::open(input, &Source::default())?.fields;
    let mut roots: Vec<_> = fields.into_iter().filter_map(|field| field.root).collect();
    roots.dedup_by(|a, b| std::sync::Arc::ptr_eq(&a.0, &b.0));
    Ok(roots.iter().map(|root| root.0.name().into()).collect())
}

/// The field behind each column, with the index first. A range index has none.
fn fields_of(file: &ParquetFile) -> Vec<Option<usize>> {
    let index = file.index();
    let others = (0..file.fields.len()).filter(|field| !index.contains(field));
    let range = file.range_index().filter(|_| index.is_empty()).map(|_| None);
    range.into_iter().chain(index.iter().copied().chain(others).map(Some)).collect()
}

pub fn survey(input: Input, source: &Source, skips_lists: bool) -> Outcome<Survey> {
    let file = ParquetFile::open(input, source)?;
    limits::check_shape(file.rows, file.fields.len())?;
    let (index, range) = (file.index(), file.range_index());
    let column = |field: Option<usize>| {
        let Some(position) = field else {
            let name = range.as_ref().map(|range| range.name.clone()).unwrap_or_default();
            return Ok(TableColumn {
                name,
                kind: ColumnKind::Integer,
                is_id: true,
                position: usize::MAX,
                ..TableColumn::default()
            });
        };
        Ok(TableColumn {
            name: file.fields[position].heading().into(),
            kind: match skips_lists && file.fields[position].is_list() {
                true => ColumnKind::List,
                false => kind_of(&file, position)?,
            },
            is_id: index.contains(&position),
            is_label: false,
            position,
            stored: file.fields[position].root.clone(),
        })
    };
    Ok(Survey {
        columns: fields_of(&file).into_iter().map(column).collect::<Outcome<_>>()?,
        rows: file.rows,
        has_header: true,
        counts_from: range
            .filter(|range| range.step == 1 && range.name.is_empty())
            .map(|range| range.start),
        metadata: file
            .entries()
            .iter()
            .map(|entry| (entry.key.clone(), entry.value.clone()))
            .collect(),
    })
}

fn kind_of(file: &ParquetFile, position: usize) -> Outcome<ColumnKind> {
    let field = &file.fields[position];
    if let Some(partition) = field.partition.as_ref().filter(|partition| partition.is_number) {
        return Ok(match partition.value.parse::<i64>() {
            Ok(_) => ColumnKind::Integer,
            Err(_) if is_number(&partition.value) => ColumnKind::Decimal,
            Err(_) => ColumnKind::Empty,
        });
    }
    if !field.is_list() {
        return Ok(if field.kind == Kind::Nested {
            ColumnKind::List
        } else {
            field.leaves[0].kind()
        });
    }
    let mut kind = ColumnKind::Empty;
    file.scan(
        &[position],
        |_| LIST_ROWS,
        |rows, stored| {
            for vector in
                field.vectors(&stored[0], rows.len()).iter().filter(|vector| vector.length > 0)
            {
                limits::check_shape(file.rows, vector.length)?;
                kind = kind.and(ColumnKind::Vector(vector.length));
            }
            Ok(kind != ColumnKind::List)
        },
    )?;
    let has_empty_lists = kind == ColumnKind::Empty && field.leaves[0].kind() == ColumnKind::Empty;
    Ok(if has_empty_lists { ColumnKind::List } else { kind })
}

/// Reads the file's columns `order` as `columns`.
pub fn read_cells(
    input: Input,
    source: &Source,
    order: &[Option<usize>],
    columns: &[TableColumn],
    visit: &mut Visit,
) -> Outcome<()> {
    let file = ParquetFile::open(input, source)?;
    let (own, range) = (fields_of(&file), file.range_index());
    let origins: Vec<Option<Option<usize>>> =
        order.iter().map(|&place| own.get(place?).copied()).collect();
    let fields: Vec<usize> = origins.iter().copied().flatten().flatten().collect();
    let width = |column: &TableColumn| match (column.kind, &column.stored) {
        (ColumnKind::Vector(width), None) => width,
        _ => 1,
    };
    let width: usize = columns.iter().map(width).sum();
    let step = |group: usize| {
        let (rows, (cells, bytes)) = (file.groups[group].len(), file.size_of(group));
        BATCH_CELLS / (cells.max(bytes / 16) / rows).max(width)
    };
    file.scan(&fields, step, |rows, stored| {
        let (mut stored, mut batch) = (stored.into_iter(), Vec::new());
        for (origin, column) in origins.iter().zip(columns) {
            batch.push(match (origin, &range) {
                (Some(Some(field)), _) => {
                    let (mut cells, leaves) = (Cells::default(), stored.next().unwrap_or_default());
                    match column.stored {
                        Some(_) => cells.stored = leaves,
                        None => {
                            let refusal = |(row, why)| {
                                Fault::Invalid(format!(
                                    "{}: {why}",
                                    file.place(rows.start + row, *field)
                                ))
                            };
                            cells = cells_of(&file.fields[*field], &leaves, rows.len())
                                .map_err(refusal)?;
                        }
                    }
                    cells
                }
                (Some(None), Some(range)) => range.ids(rows.clone()).map(Some).collect(),
                _ => rows.clone().map(|_| None::<&str>).collect(),
            });
        }
        visit(rows.len(), batch).map(|()| true)
    })
}

/// Fails with the place and the fault of a vector.
fn cells_of(field: &Field, stored: &[StoredLeaf], rows: usize) -> Result<Cells, (usize, String)> {
    if field.kind != Kind::Vector {
        return Ok(field.leaves[0].cells(&stored[0]));
    }
    let mut cells = Cells::default();
    for (row, vector) in field.vectors(stored, rows).iter().enumerate() {
        let mut values = Vec::new();
        vector.append_dense(vector.length, &mut values).map_err(|why| (row, why))?;
        let spelt: Vec<String> =
            values.iter().map(|&value| ryu::Buffer::new().format(value).into()).collect();
        cells.push((vector.length > 0).then(|| format!("[{}]", spelt.join(","))).as_deref());
    }
    Ok(cells)
}

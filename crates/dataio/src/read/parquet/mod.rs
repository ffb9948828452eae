//! Parquet: which of its columns are the data, the ids and the labels.

mod cells;
mod file;
mod pages;
mod rows;

use self::file::{Kind, ParquetFile};
use self::rows::{Values, list_width, read_rows};
use super::columns::{FileColumns, LABEL_HEADINGS, is_made_up, normalised};
use super::input::Input;
use super::options::{Column, ReadOptions};
use super::plan::ColumnPlan;
use super::source::Source;
use crate::data::{Dataset, Format, Layout, Samples};
use crate::error::{Outcome, listed, quoted, refuse};
use crate::labels::{Collector, Labels, RowIds};
use crate::limits;

/// The file's columns as a table has them: the index first, and a list of data spread over columns.
struct Flattened {
    names: Vec<String>,
    /// Each one's column in the file, and its place in the list.
    origins: Vec<(usize, usize)>,
    index: usize,
}

impl Flattened {
    fn of(file: &ParquetFile, index: &[usize], list: Option<(usize, usize)>) -> Self {
        let mut flat = Self { names: Vec::new(), origins: Vec::new(), index: index.len() };
        for leaf in
            index.iter().copied().chain((0..file.leaves.len()).filter(|leaf| !index.contains(leaf)))
        {
            let width = list.filter(|list| list.0 == leaf).map(|list| list.1);
            flat.origins.extend((0..width.unwrap_or(1)).map(|place| (leaf, place)));
            match width {
                Some(width) => flat.names.extend((0..width).map(|place| format!("data_{place}"))),
                None => flat.names.push(file.heading(leaf).into()),
            }
        }
        flat
    }

    fn columns(&self) -> FileColumns<'_> {
        FileColumns { count: self.names.len(), names: Some(&self.names), index: self.index }
    }
}

/// The columns that name the rows. One called `id` goes before an index without a name, unless it
/// holds numbers in a table of numbers, or a flag has a use for it.
fn index_of(file: &ParquetFile, numbers_are_data: bool, options: &ReadOptions) -> Vec<usize> {
    let (index, has_use) =
        (file.index(), options.named_columns().any(|name| normalised(name) == "id"));
    let id = file
        .id_leaf()
        .filter(|&leaf| !has_use && (file.leaves[leaf].kind == Kind::Text || !numbers_are_data));
    match id {
        Some(leaf) if index.iter().all(|&level| file.heading(level).is_empty()) => vec![leaf],
        _ => index,
    }
}

/// The one column that is the data, unless all columns of numbers are.
fn data_leaf(
    file: &ParquetFile,
    name: Option<&str>,
    options: &ReadOptions,
    warnings: &mut Vec<String>,
) -> Outcome<Option<usize>> {
    let (index, names) = (file.index(), |leaves: &[usize]| {
        listed(leaves.iter().map(|&leaf| quoted(&file.leaves[leaf].name)))
    });
    let of_kind = |kind: Kind| -> Vec<usize> {
        (0..file.leaves.len())
            .filter(|leaf| file.leaves[*leaf].kind == kind && !index.contains(leaf))
            .collect()
    };
    let (mut lists, mut numbers) = (of_kind(Kind::List), of_kind(Kind::Number));
    if let Some(name) = name {
        let choices = [lists, numbers].concat();
        return match choices.iter().find(|&&leaf| file.leaves[leaf].name == name) {
            Some(&leaf) => Ok(Some(leaf)),
            None => refuse!(
                "it has no column {} of numbers or lists of them; it has {}",
                quoted(name),
                names(&choices)
            ),
        };
    }
    let remembered = options
        .schema
        .iter()
        .flat_map(|schema| schema.omitted())
        .filter_map(|column| column.name.as_deref());
    let claimed: Vec<String> = options
        .named_columns()
        .flat_map(|list| list.split(','))
        .chain(remembered)
        .map(normalised)
        .collect();
    let is_free = |&leaf: &usize| !claimed.contains(&normalised(&file.leaves[leaf].name));
    let is_usual = |name: String| name == "id" || LABEL_HEADINGS.contains(&name.as_str());
    if lists.len() > 1 {
        lists.retain(is_free);
    }
    numbers.retain(|leaf| is_free(leaf) && !is_usual(normalised(&file.leaves[*leaf].name)));
    let trained = options
        .schema
        .iter()
        .filter_map(|schema| schema.names.as_ref())
        .find(|names| !is_made_up(names));
    match lists[..] {
        _ if trained.is_some_and(|names| {
            file.leaves.iter().any(|leaf| names.first() == Some(&leaf.name))
        }) =>
        {
            Ok(None)
        }
        [] if of_kind(Kind::Number).is_empty() => {
            refuse!("it has no column of numbers, or of lists of them; export the features too")
        }
        [] => Ok(None),
        [only] if numbers.is_empty() => Ok(Some(only)),
        [only]
            if !options.drop_columns.contains(&file.leaves[only].name.as_str().into())
                && list_width(file, only)? > numbers.len() =>
        {
            warnings.push(format!("the data is the list column {}, without {}; FILE:COLUMN says so, and --drop-column leaves the list out", names(&lists), names(&numbers)));
            Ok(Some(only))
        }
        [only] => {
            warnings.extend(is_free(&only).then(|| format!("the list column {} is left out; FILE:COLUMN reads it instead of the columns of numbers", names(&lists))));
            Ok(None)
        }
        _ => {
            refuse!("it has more than one list column: {}; name one as FILE:COLUMN", names(&lists))
        }
    }
}

pub(super) fn read_parquet(
    input: Input,
    source: &Source,
    options: &ReadOptions,
) -> Outcome<Dataset> {
    if options.transpose {
        refuse!("Parquet is read by its rows; leave out --transpose, or convert it to .h5 first");
    }
    let (file, mut notes, mut warnings) = (ParquetFile::open(input)?, Vec::new(), Vec::new());
    let only = data_leaf(&file, source.name(), options, &mut warnings)?;
    let list = only.filter(|&leaf| file.leaves[leaf].kind == Kind::List);
    let list = list.map(|leaf| list_width(&file, leaf).map(|width| (leaf, width))).transpose()?;
    limits::check_columns(list.map_or(0, |list| list.1))?;
    let flat = Flattened::of(&file, &index_of(&file, only.is_none(), options), list);
    let (leaf_of, stored_index) = (|column: usize| flat.origins[column].0, file.index());
    let is_data = |column: &usize| {
        only.map_or(
            file.leaves[leaf_of(*column)].kind == Kind::Number
                && !stored_index.contains(&leaf_of(*column)),
            |only| leaf_of(*column) == only,
        )
    };
    let spare: Vec<usize> =
        (flat.index..flat.names.len()).filter(|column| !is_data(column)).collect();
    let plan = ColumnPlan::without(flat.columns(), &spare, options, &mut notes)?;
    if let Some(&column) = plan.kept.iter().find(|column| !is_data(column)) {
        refuse!(
            "{} is data to the model, but holds no numbers here; give it the type of a number",
            flat.columns().describe(column)
        );
    }
    let unused = listed(
        spare
            .iter()
            .filter(|&&column| Some(column) != plan.label && !plan.id.contains(&column))
            .map(|&column| quoted(&file.leaves[leaf_of(column)].name)),
    );
    if only.is_none() && !unused.is_empty() && options.schema.is_none() {
        notes.push(format!("left out {unused}, since only columns of numbers are data"));
    }

    let labels = plan
        .label
        .map(|column| gather_labels(&file, leaf_of(column), plan.collector(options)))
        .transpose()?
        .and_then(Collector::finish);
    let ids = file.ids(&plan.id.clone().map(leaf_of).collect::<Vec<_>>())?;
    let values = match list {
        Some((leaf, width)) => Values::List {
            leaf,
            width,
            kept: plan.kept.iter().map(|&column| flat.origins[column].1).collect(),
        },
        None => Values::Columns(plan.kept.iter().map(|&column| leaf_of(column)).collect()),
    };
    let rows = read_rows(&file, &values, &source.to_string(), options)?;
    let shape = vec![file.rows, list.map_or(file.leaves.len(), |list| list.1)];
    let layout = Layout {
        array: only.map(|leaf| file.leaves[leaf].name.clone()),
        ..Layout::new(Format::Parquet, file.stored_type(leaf_of(plan.kept[0])), shape)
    };
    let kept = if let Values::List { kept, .. } = values { kept } else { plan.kept };
    let dataset = Samples { rows, labels, ids, kept, schema: plan.schema }.described(layout, notes);
    Ok(Dataset {
        warnings,
        has_own_labels: options.own_labels.is_some() && plan.label.is_some(),
        ..dataset
    })
}

fn gather_labels(file: &ParquetFile, leaf: usize, mut collector: Collector) -> Outcome<Collector> {
    let name = quoted(&file.leaves[leaf].name);
    file.for_each_text(&[leaf], |row, cells| {
        collector.push(cells[0], || format!("row {}, column {name}", row + 1))
    })?;
    Ok(collector)
}

/// The column `name`, the only one besides the ids, or the one with a heading such as `label`.
pub(super) fn read_label_column(
    input: Input,
    name: Option<&str>,
    ids: Option<&RowIds>,
) -> Outcome<Labels> {
    let (file, mut notes) = (ParquetFile::open(input)?, Vec::new());
    let heading = ids.map(RowIds::heading).filter(|heading| !heading.is_empty());
    let headed = file.leaves.iter().position(|leaf| Some(leaf.name.as_str()) == heading);
    let index =
        headed.map_or_else(|| index_of(&file, false, &ReadOptions::default()), |leaf| vec![leaf]);
    let flat = Flattened::of(&file, &index, None);
    let others: Vec<usize> =
        (flat.index..flat.names.len()).filter(|&column| !flat.names[column].is_empty()).collect();
    let column = match (name, &others[..], flat.columns().label_by_heading()) {
        (Some(name), ..) => flat.columns().find(&Column::from(name), "column", &mut notes)?,
        (None, &[only], _) | (None, _, Some(only)) => only,
        _ => refuse!(
            "it has {} columns; name the one with the labels as FILE:COLUMN",
            flat.names.len()
        ),
    };
    let mut labels =
        gather_labels(&file, flat.origins[column].0, Collector::strict())?.into_labels();
    labels.row_ids = file.ids(&index)?;
    Ok(labels.with_notes(notes))
}

//! What a file of rows holds, and how it would be read.

use dataio::{ArrayInfo, Labels, Layout};
use serde::Serialize;
use serde_json::json;
use tables::{Coder, Kind};
use training::{Context, Fields, Warning, WarningKind};

use super::input::Input;
use super::labels::sizes;
use super::ranges::Ranges;
use super::read::{for_tables, options, read_rows};
use super::samples::Data;
use crate::error::{About, Result};

/// What `ksub inspect` says of data.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DataReport {
    /// What a file of several arrays holds.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub arrays: Vec<ArrayInfo>,
    /// `None` if one of those must be named first.
    #[serde(flatten)]
    pub rows: Option<RowsReport>,
    /// What reading found, and what in the rows would spoil a model.
    pub warnings: Vec<Warning>,
}

/// The rows that would be read.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RowsReport {
    /// How the file stores them.
    #[serde(flatten)]
    pub layout: Option<Layout>,
    /// Their number.
    pub rows: usize,
    /// Their width.
    pub columns: usize,
    /// Whether they are kept without their zeros.
    pub sparse: bool,
    /// The name or number of the column that gives the labels.
    pub label_column: Option<String>,
    /// Where the ids come from.
    pub ids: Option<String>,
    /// What a classifier would take each column of a table for.
    pub kinds: Option<Fields>,
    /// The classes.
    pub classes: Option<Vec<ClassSize>>,
    /// The values of the columns of numbers.
    #[serde(flatten)]
    pub ranges: Ranges,
}

/// One class of some data.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ClassSize {
    /// Its name.
    pub class: String,
    /// The rows that have it.
    pub rows: usize,
}

/// Reads rows as training would, but lets any cell pass, and describes them.
pub fn inspect(input: &Input, context: &Context) -> Result<DataReport> {
    let whole_file = input.shards.first().filter(|source| source.name().is_none());
    let arrays = whole_file.map(|source| dataio::list_arrays(source.path())).transpose()?;
    let (arrays, options) = (
        arrays.unwrap_or_default(),
        for_tables(input, options(input, context)?).allow_unlabelled(true),
    );
    let (rows, warnings) =
        match read_rows(input, &options.allow_missing(true).spill(true), None, context) {
            // The list of arrays is what the user needs in order to name one.
            Err(error) if error.is_bad_input() && arrays.len() > 1 => {
                (None, vec![Warning::new(WarningKind::Input, error.to_string())])
            }
            data => {
                let data = data?;
                let (rows, findings) = describe(&data, context).about(data.name())?;
                (Some(rows), [data.origin.warnings, findings].concat())
            }
        };
    Ok(DataReport { arrays, rows, warnings })
}

fn describe(data: &Data, context: &Context) -> Result<(RowsReport, Vec<Warning>)> {
    let (schema, all) = (&data.schema, &*data.rows_for(&data.schema)?);
    let numeric = schema.without_columns(&schema.text_columns);
    let (rows, mut warnings) = (&*data.rows_for(&numeric)?, Vec::new());
    if numeric.width > 0 {
        let numbers = data.column_numbers(&numeric)?;
        // Only classifiers take text, and they bring the numbers beside it to one scale.
        let health = health::Check::new()
            .names(numeric.names.as_deref())
            .numbers(numbers.as_deref())
            .standardized(numeric.width < schema.width)
            .labels(data.labels().map(|labels| (labels.ids(), labels.names())));
        warnings = health.run(rows, context)?.warnings;
    }
    let kinds = match data.levels.as_ref().map(|_| kinds(data, all, context)).transpose() {
        Err(error) if error.is_bad_input() => {
            warnings.push(Warning::new(WarningKind::Data, error.to_string()));
            None
        }
        kinds => kinds?,
    };
    let label_column = schema.label_column.as_ref();
    let heading = data.ids().map(|ids| ids.heading());
    let report = RowsReport {
        layout: data.origin.layout.clone(),
        rows: rows.row_count(),
        columns: schema.width,
        sparse: rows.is_sparse(),
        label_column: label_column
            .map(|column| column.name.clone().unwrap_or((column.position + 1).to_string())),
        ids: heading.map(|heading| if heading.is_empty() { "the index" } else { heading }.into()),
        kinds,
        classes: data.labels().map(class_sizes),
        ranges: Ranges::of(rows, &numeric)?,
    };
    Ok((report, warnings))
}

fn kinds(data: &Data, rows: &dyn training::Rows, context: &Context) -> Result<Fields> {
    let (table, labels) = (data.table(rows, &data.schema)?, data.labels().map(Labels::ids));
    let found = context.install(|| Coder::fit(&table, labels, &data.kinds))?;
    let ids = data.ids().map(|ids| ids.heading()).filter(|heading| !heading.is_empty());
    let labels = data.schema.label_column.as_ref().and_then(|column| column.name.as_deref());
    let named = (ids.map(|name| (name, Kind::Id)).into_iter())
        .chain(table.names.iter().map(String::as_str).zip(found.kinds))
        .chain(labels.map(|name| (name, Kind::Label)));
    Ok(named.map(|(name, kind)| (name.into(), json!(kind))).collect())
}

fn class_sizes(labels: &Labels) -> Vec<ClassSize> {
    let classes = labels.names().iter().cloned().zip(sizes(labels));
    classes.map(|(class, rows)| ClassSize { class, rows }).collect()
}

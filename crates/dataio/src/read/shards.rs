//! Several files as one data set.

use tensor::SparseRows;
use training::{Rows, Stack};

use super::file::{read_data, read_unpaired_labels};
use super::options::ReadOptions;
use super::source::Source;
use crate::data::{Dataset, Format, Matrix};
use crate::error::{Fault, Result};
use crate::labels::Labels;

/// Reads `shards` end to end. All must have the same columns, in any order if they have names;
/// svmlight shards get one base and the widest width.
///
/// `labels` is empty, one file for all rows, or one for each shard. A single `:NAME` without a
/// file means that array or column in every shard. Labels and rows that both have ids are paired by them.
pub fn read_shards(shards: &[Source], labels: &[Source], options: &ReadOptions) -> Result<Dataset> {
    let refuse = |problem: String| Fault::Invalid(problem).of("the data");
    if shards.is_empty() {
        return Err(refuse("no file is named".into()));
    }
    let labels: Vec<Source> = match labels {
        [only] if only.path().as_os_str().is_empty() => {
            shards.iter().map(|shard| shard.with_name_of(only)).collect()
        }
        _ if labels.len() <= 1 || labels.len() == shards.len() => labels.to_vec(),
        _ => {
            return Err(refuse(format!(
                "there are {} files of labels for {} of rows; give one for all, or one for each",
                labels.len(),
                shards.len()
            )));
        }
    };
    let (each, for_all) =
        if labels.len() == shards.len() { (&labels[..], None) } else { (&[][..], labels.first()) };
    let mut parts = read_alike(shards, each, options)?;
    for (part, shard) in parts.iter_mut().zip(shards) {
        let lines = part.notes.iter_mut().chain(&mut part.warnings);
        lines.for_each(|line| *line = format!("{shard}: {line}"));
    }
    for (part, file) in parts.iter_mut().zip(each).filter(|(part, _)| !part.has_own_labels) {
        attach_labels(part, file)?;
    }

    let own_labels = parts.iter_mut().map(|part| part.labels.take()).collect();
    let schema = parts[parts.len() - 1].schema.clone();
    let mut dataset = parts.remove(0);
    dataset.schema = schema;
    if !parts.is_empty() {
        let mut matrices = vec![dataset.rows];
        for part in parts {
            dataset.notes.extend(part.notes);
            dataset.warnings.extend(part.warnings);
            match (&mut dataset.ids, part.ids) {
                (Some(ids), Some(more)) => ids.append(&more),
                (ids, _) => *ids = None,
            }
            matrices.push(part.rows);
        }
        dataset.rows =
            Matrix::Shards(Stack::new(matrices).map_err(|error| refuse(error.to_string()))?);
    }
    match for_all {
        Some(file) => attach_labels(&mut dataset, file)?,
        None => dataset.labels = join(own_labels, shards)?,
    }
    Ok(dataset)
}

/// The shards, all with the same columns. The last one's schema describes them all.
fn read_alike(shards: &[Source], labels: &[Source], options: &ReadOptions) -> Result<Vec<Dataset>> {
    let mut parts: Vec<Dataset> = Vec::new();
    let mut held = 0;
    for (place, shard) in shards.iter().enumerate() {
        let mut options =
            options.clone().memory_limit(options.budget().0.saturating_sub(held).max(1));
        let own = labels.get(place).filter(|labels| labels.is_within(shard));
        options.own_labels = own.map(|labels| labels.name().unwrap_or_default().into());
        if let (Some(earlier), None) = (parts.last(), &options.schema) {
            (options.schema, options.is_later_shard) = (Some(earlier.schema.clone()), true);
        }
        let part = read_data(shard, &options)?;
        // Parquet that could be streamed is held only within half of the budget.
        held += part.rows.bytes_in_memory()
            << u8::from(options.stream && part.layout.format == Format::Parquet);
        parts.push(part);
    }
    // One index 0 anywhere shows that all svmlight shards count from there.
    let base = parts.iter().filter_map(|part| part.layout.index_base).min();
    for (part, shard) in
        parts.iter_mut().zip(shards).filter(|(part, _)| part.layout.index_base > base)
    {
        *part = read_data(shard, &options.clone().index_base(base))?;
    }
    let width = parts.iter().map(|part| part.rows.column_count()).max().unwrap_or(0);
    for (part, shard) in
        parts.iter_mut().zip(shards).filter(|(part, _)| part.rows.column_count() < width)
    {
        let (Matrix::Sparse(rows), Format::Svmlight) = (&part.rows, part.layout.format) else {
            let problem = format!(
                "it has {} columns, but another shard has {width}; give all the same columns",
                part.rows.column_count()
            );
            return Err(Fault::Invalid(problem).of(shard));
        };
        let mut wider = SparseRows::empty(width);
        (0..rows.nrows()).for_each(|row| wider.push_row(rows.entries(row)));
        (part.rows, part.schema.width) = (Matrix::Sparse(wider), width);
    }
    Ok(parts)
}

fn attach_labels(dataset: &mut Dataset, file: &Source) -> Result<()> {
    let (rows, ids, mut warnings) = (dataset.rows.row_count(), dataset.ids.as_ref(), Vec::new());
    let labels = read_unpaired_labels(file, Some(rows), ids)
        .and_then(|labels| labels.paired(rows, ids, &mut warnings))
        .map_err(|fault| fault.of(file))?;
    dataset.notes.extend(labels.notes().iter().map(|note| format!("{file}: {note}")));
    dataset.warnings.extend(warnings.iter().map(|warning| format!("{file}: {warning}")));
    dataset.labels = Some(labels);
    Ok(())
}

fn join(mut parts: Vec<Option<Labels>>, shards: &[Source]) -> Result<Option<Labels>> {
    if parts.len() == 1 || parts.iter().all(Option::is_none) {
        return Ok(parts.swap_remove(0));
    }
    if let Some(bare) = parts.iter().position(Option::is_none) {
        return Err(Fault::Invalid("it has no labels, though other shards do; add them".into())
            .of(&shards[bare]));
    }
    let parts: Vec<Labels> = parts.into_iter().flatten().collect();
    let names = Labels::from_texts(parts.iter().flat_map(Labels::names))?;
    let (mut ids, mut first_name) = (Vec::new(), 0);
    for part in parts {
        ids.extend(part.ids().iter().map(|id| names.ids()[first_name + id]));
        first_name += part.names().len();
    }
    Labels::new(names.names().to_vec(), ids).map(Some)
}

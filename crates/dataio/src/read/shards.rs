//! Several files as one data set.

use training::{Rows, Stack};

use super::file::{read_data, read_labels};
use super::options::ReadOptions;
use super::source::Source;
use crate::data::{Dataset, Matrix};
use crate::error::{Fault, Result};
use crate::labels::Labels;

/// Reads `shards` end to end. Each must have the first one's columns, which describes them all.
///
/// `labels` is empty, one file for all rows, or one for each shard. A single `:NAME` without a
/// file means that array in every shard.
pub fn read_shards(shards: &[Source], labels: &[Source], options: &ReadOptions) -> Result<Dataset> {
    let refuse = |problem: String| Fault::Invalid(problem).of("the data");
    let (first, others) = shards.split_first().ok_or_else(|| refuse("no file is named".into()))?;
    if labels.len() > 1 && labels.len() != shards.len() {
        return Err(refuse(format!(
            "there are {} files of labels for {} of rows; give one for all, or one for each",
            labels.len(),
            shards.len()
        )));
    }
    let mut dataset = read_data(first, options)?;
    dataset.notes.iter_mut().for_each(|note| *note = format!("{first}: {note}"));
    let (mut parts, mut own_labels) = (vec![dataset.rows], vec![dataset.labels.take()]);
    for shard in others {
        let held: u64 = parts.iter().map(Matrix::bytes_in_memory).sum();
        let options = options.clone().memory_limit(options.budget().0.saturating_sub(held).max(1));
        let mut next = read_data(shard, &options.schema(dataset.schema.clone()))?;
        dataset.notes.extend(next.notes.iter().map(|note| format!("{shard}: {note}")));
        own_labels.push(next.labels.take());
        parts.push(next.rows);
    }
    let counts = parts.iter().map(Rows::row_count);
    let files: Vec<(Source, usize)> = match labels {
        [only] if only.path().as_os_str().is_empty() => {
            shards.iter().map(|shard| shard.with_name_of(only)).zip(counts).collect()
        }
        [only] => vec![(only.clone(), counts.sum())],
        _ => labels.iter().cloned().zip(counts).collect(),
    };
    if !files.is_empty() {
        own_labels.clear();
    }
    for (file, rows) in files {
        let labels = read_labels(&file, Some(rows))?;
        dataset.notes.extend(labels.notes().iter().map(|note| format!("{file}: {note}")));
        own_labels.push(Some(labels));
    }
    dataset.labels = join(own_labels, shards)?;
    dataset.rows = match parts.len() {
        1 => parts.remove(0),
        _ => Matrix::Shards(Stack::new(parts).map_err(|error| refuse(error.to_string()))?),
    };
    Ok(dataset)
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

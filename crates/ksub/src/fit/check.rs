//! What a fit learns of its rows before any step or method sees them.

use preprocess::{Stage, Transform, UsedColumns};
use training::{Context, Rows, Warning, WarningKind, picked};

use super::rows::TrainingSet;
use crate::error::Result;

pub struct Checked {
    /// Drops the empty columns of very wide rows.
    pub narrowing: Option<Stage>,
    /// Bounds the outliers of the columns that are left.
    pub bound: Option<Stage>,
    pub warnings: Vec<Warning>,
}

/// Checks `set`, which with its unlabelled rows is `all`. An `earlier` transform keeps its own columns.
pub fn check(
    set: TrainingSet,
    all: &dyn Rows,
    earlier: Option<&Transform>,
    is_standardized: bool,
    context: &Context,
) -> Result<Checked> {
    let found = if set.fields.is_none() { UsedColumns::of(all, context)? } else { None };
    let lost = earlier.zip(found.as_ref()).and_then(|(earlier, used)| lost_columns(earlier, used));
    let used = found.filter(|_| earlier.is_none());
    let (narrow, kept) = used.as_ref().map(|used| (used.view(set.rows), used.kept())).unzip();
    let names = set
        .names
        .zip(kept)
        .map(|(names, kept)| Vec::from_iter(kept.iter().map(|&at| names[at].clone())));
    let numbers = kept.map(|kept| match set.numbers {
        Some(numbers) => picked(numbers, kept),
        None => kept.iter().map(|at| at + 1).collect(),
    });
    let health = health::Check::new()
        .names(names.as_deref().or(set.names))
        .numbers(numbers.as_deref().or(set.numbers))
        .standardized(is_standardized)
        .table(set.fields.is_some() && set.is_coded)
        .labels(set.labels.map(|labels| (labels.ids(), labels.names())))
        .run(narrow.as_ref().map_or(set.rows, |narrow| narrow), context)?;
    Ok(Checked {
        narrowing: used.as_ref().map(UsedColumns::stage),
        bound: health.fences.filter(|_| set.fields.is_none()).map(Stage::from),
        warnings: health.warnings.into_iter().chain(lost).collect(),
    })
}

fn lost_columns(earlier: &Transform, used: &UsedColumns) -> Option<Warning> {
    let kept = earlier.stages().iter().find_map(|stage| match stage {
        Stage::Select { kept, .. } => Some(kept),
        _ => None,
    })?;
    let lost = used.kept().iter().filter(|column| kept.binary_search(column).is_err()).count();
    let message = format!(
        "the model of --init ignores {lost} of the columns in use, which were empty in its first training; to use them, train anew on all rows"
    );
    (lost > 0).then(|| Warning::new(WarningKind::Input, message))
}

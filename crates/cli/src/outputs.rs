//! Checks on the files that a command will write, and warnings about its results.

use std::path::{self, Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use dataio::OutputFormat;

use crate::failure::{Failure, Outcome};

/// Refuses, before any work, outputs that cannot be written or that would replace an input or each other.
pub fn check_outputs<'a>(
    tables: &[Option<&PathBuf>],
    others: &[Option<&Path>],
    inputs: impl Iterator<Item = &'a Path> + Clone,
) -> Outcome {
    for table in tables.iter().flatten() {
        dataio::check_table_output(table, inputs.clone())?;
    }
    for other in others.iter().flatten() {
        dataio::check_output(other, inputs.clone())?;
    }
    let mut seen = Vec::new();
    for output in
        tables.iter().flatten().map(|table| table.as_path()).chain(others.iter().copied().flatten())
    {
        let absolute = path::absolute(output).unwrap_or_else(|_| output.to_owned());
        let place =
            (absolute.parent().and_then(|folder| folder.canonicalize().ok()), output.file_name());
        if seen.contains(&place) {
            return Err(Failure::usage(format!(
                "{}: it is named for two outputs; give each its own file",
                output.display()
            )));
        }
        seen.push(place);
    }
    Ok(())
}

/// Every warning so far, for the summary in JSON.
static WARNINGS: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub fn warn(warning: impl Into<String>) {
    let warning = warning.into();
    tracing::warn!("{warning}");
    // JSON says this under `converged`.
    if warning != pipeline::REACHED_CAP {
        WARNINGS.lock().unwrap_or_else(PoisonError::into_inner).push(warning);
    }
}

pub fn warn_of(warnings: &[String]) {
    warnings.iter().for_each(warn);
}

pub fn warnings_so_far() -> Vec<String> {
    WARNINGS.lock().unwrap_or_else(PoisonError::into_inner).clone()
}

/// Says so if `format` had no room for the labels that were meant to go with the rows.
pub fn warn_if_dropped(labels: Option<&str>, format: OutputFormat, output: &Path) {
    if let Some(labels) = labels.filter(|_| !format.holds_labels()) {
        warn(format!(
            "{}: this format holds one array, so `{labels}` is left out; .h5 and .csv hold both",
            output.display()
        ));
    }
}

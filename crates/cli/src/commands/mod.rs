//! One module for each command.

pub mod cluster;
pub mod convert;
pub mod eval;
pub mod inspect;
pub mod predict;
pub mod synth;
pub mod train;
pub mod transform;

use std::path::{self, Path, PathBuf};

use dataio::OutputFormat;

use crate::args::Command;
use crate::failure::{Failure, Outcome};
use crate::runtime::Runtime;

pub fn run(command: Command, runtime: &Runtime) -> Outcome {
    match command {
        Command::Cluster(command) => command.run(runtime),
        Command::Train(command) => command.run(runtime),
        Command::Predict(command) => command.run(runtime),
        Command::Transform(command) => command.run(runtime),
        Command::Eval(command) => command.run(runtime),
        Command::Inspect(command) => command.run(runtime),
        Command::Convert(command) => command.run(runtime),
        Command::Synth(command) => command.run(runtime),
    }
}

/// Refuses, before any work, outputs that cannot be written or that would replace an input or each other.
pub fn check_outputs<'a>(
    tables: &[Option<&PathBuf>],
    model: Option<&PathBuf>,
    inputs: impl Iterator<Item = &'a Path> + Clone,
) -> Outcome {
    for table in tables.iter().flatten() {
        dataio::check_table_output(table, inputs.clone())?;
    }
    if let Some(model) = model {
        dataio::check_output(model, inputs)?;
    }
    let mut seen = Vec::new();
    for output in tables.iter().copied().chain([model]).flatten() {
        let absolute = path::absolute(output).unwrap_or_else(|_| output.clone());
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

pub fn warn_of(warnings: &[String]) {
    warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
}

/// Says so if `format` had no room for the labels that were meant to go with the rows.
pub fn warn_if_dropped(labels: Option<&str>, format: OutputFormat, output: &Path) {
    if let Some(labels) = labels.filter(|_| !format.holds_labels()) {
        tracing::warn!(
            "{}: this format holds one array, so `{labels}` is left out; .h5 and .csv hold both",
            output.display()
        );
    }
}

//! One module for each command.

pub mod cluster;
pub mod convert;
pub mod eval;
mod fit;
pub mod inspect;
pub mod predict;
pub mod report;
pub mod synth;
pub mod train;
pub mod transform;

use std::io::{Write, stdout};
use std::path::{self, Path, PathBuf};

use clap::CommandFactory;
use dataio::OutputFormat;

use crate::args::{Cli, Command};
use crate::failure::{Failure, Outcome};
use crate::runtime::Runtime;

pub fn run(command: Command, mut runtime: Runtime) -> Outcome {
    // Ranks share training; rank 0 does the rest alone.
    if !matches!(&command, Command::Train(_))
        && !matches!(&command, Command::Cluster(method) if method.has_model())
    {
        if !runtime.is_first() {
            return Ok(());
        }
        runtime.context = runtime.context.alone();
    }
    let runtime = &runtime;
    match command {
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "ksub", &mut script);
            stdout().write_all(&script).map_err(Failure::of_stdout)
        }
        Command::Cluster(command) => command.run(runtime),
        Command::Train(command) => command.run(runtime),
        Command::Predict(command) => command.run(runtime),
        Command::Transform(command) => command.run(runtime),
        Command::Eval(command) => command.run(runtime),
        Command::Report(command) => command.run(runtime),
        Command::Inspect(command) => command.run(runtime),
        Command::Convert(command) => command.run(runtime),
        Command::Synth(command) => command.run(runtime),
    }
}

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

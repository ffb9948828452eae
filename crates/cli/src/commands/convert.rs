//! `ksub convert`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use crate::failure::Outcome;
use crate::input::Input;
use crate::outputs::warn_if_dropped;
use crate::runtime::{Runtime, timed};
use crate::summary::Summary;

/// Write data in another format; HDF5 and .npy are the quickest to read, and can be streamed
#[derive(Args)]
#[command(after_help = "\
Examples:
  ksub convert data.h5 table.csv --labels data.h5:labels
  ksub convert table.csv copy.h5 --label-column last")]
pub struct Command {
    #[command(flatten)]
    input: Input,
    /// A .h5 (with `data` and `labels`), .npy, .csv, .txt or .svm file
    #[arg(value_name = "OUT", help_heading = "Arguments")]
    output: PathBuf,
}

impl Command {
    pub fn run(self, runtime: &Runtime) -> Outcome {
        let format = dataio::check_table_output(&self.output, self.input.paths())?;
        let (dataset, read) =
            timed(|| self.input.read_with(&self.input.reading.options(runtime).spill(true)))?;
        let labels = dataset.labels.as_ref().map(|labels| ("labels", labels));
        warn_if_dropped(labels.map(|(name, _)| name), format, &self.output);
        let names = dataset.schema.names.as_deref();
        let (_, write) = timed(|| {
            Ok(dataio::write_rows(&self.output, ("data", &dataset.rows), labels, names)?)
        })?;
        Summary::default()
            .with_shape(&dataset.rows)
            .with(json!({ "seconds": { "read": read, "write": write } }))
            .print(runtime)
    }
}

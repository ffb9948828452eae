//! `ksub convert`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use training::Rows;

use crate::failure::{About, Failure, Outcome};
use crate::input::Input;
use crate::outputs::{warn_if_dropped, warn_of};
use crate::runtime::{Runtime, timed};
use crate::summary::Summary;

/// Write data in another format; HDF5 and .npy are the quickest to read, and can be streamed
#[derive(Args)]
#[command(after_help = "\
Examples:
  ksub convert data.h5 table.csv --labels data.h5:labels
  ksub convert table.csv copy.h5 --label-column last")]
// The output is the last of the files, since clap lets no flag stand between a list and a further argument.
#[command(override_usage = "ksub convert [OPTIONS] <DATA>... <OUT>")]
#[command(mut_arg("data", |data| data.help("Rows as FILE or FILE:NAME, or - for stdin; several are shards of one data set. Last comes OUT: a .h5 (with `data`, `labels`, `columns` and `ids`), .parquet, .npy, .csv, .txt or .svm file")))]
pub struct Command {
    #[command(flatten)]
    input: Input,
}

impl Command {
    pub fn run(mut self, runtime: &Runtime) -> Outcome {
        let Some(output) = self.input.data.pop().filter(|_| !self.input.data.is_empty()) else {
            return Err(Failure::usage("convert needs the data and then <OUT>, the file to write"));
        };
        let output = output
            .name()
            .map_or_else(|| output.path().to_owned(), |_| PathBuf::from(output.to_string()));
        let (input, context) = (&self.input, &runtime.context);
        let format = dataio::check_table_output(&output, input.paths())?;
        let (dataset, read) =
            timed(|| input.read_with(&input.reading.options(runtime).spill(true)))?;
        warn_if_dropped(dataset.labels.as_ref().map(|_| "labels"), format, &output);
        let imputer = input.reading.impute.then(|| pipeline::imputer(&dataset.rows, context));
        let imputer = imputer.transpose().about(input.name())?;
        let filled = imputer
            .as_ref()
            .map(|imputer| imputer.view(&dataset.rows, context).map_err(pipeline::Error::from));
        let filled = filled.transpose().about(input.name())?;
        let rows = filled.as_ref().map_or(&dataset.rows as &dyn Rows, |filled| filled);
        let (warnings, write) = timed(|| Ok(dataio::write_dataset(&output, &dataset, rows)?))?;
        warn_of(&warnings);
        Summary::default()
            .with_shape(rows)
            .with(json!({ "seconds": { "read": read, "write": write } }))
            .print(runtime)
    }
}

//! `--table`: a line for each row, to join back on its id.

use std::path::PathBuf;

use clap::Args;
use dataio::{Dataset, Labels, OutputFormat};
use pipeline::{Asked, Pipeline};

use crate::failure::{About, Failure, Outcome};
use crate::outputs::warn;
use crate::runtime::Runtime;

#[derive(Args)]
pub struct Table {
    /// Write each row's id, label, confidence and novelty here, as .csv or .parquet
    #[arg(id = "table", long, value_name = "OUT")]
    pub path: Option<PathBuf>,
}

impl Table {
    /// Refuses, before any work, a format that holds no table.
    pub fn check(&self) -> Outcome {
        let Some(path) = &self.path else { return Ok(()) };
        match dataio::check_table_output(path, None::<PathBuf>)? {
            OutputFormat::Csv | OutputFormat::Parquet => Ok(()),
            _ => {
                Err(Failure::usage(format!("{}: --table ends in .csv or .parquet", path.display())))
            }
        }
    }

    /// `data` names the `dataset` in messages.
    pub fn write(
        &self,
        pipeline: &Pipeline,
        (data, dataset): (&str, &Dataset),
        labels: &Labels,
        runtime: &Runtime,
    ) -> Outcome {
        let Some(path) = &self.path else { return Ok(()) };
        pipeline.gaps_in_table(&runtime.context).into_iter().for_each(warn);
        let verdicts =
            pipeline.verdicts(&dataset.rows, Asked::ALL, &runtime.context).about(data)?;
        Ok(pipeline::write_table(path, dataset.ids.as_ref(), labels, &verdicts)?)
    }
}

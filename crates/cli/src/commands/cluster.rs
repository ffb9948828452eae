//! `ksub cluster`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;
use ksub::settings::ImageClustering;
use ksub::{AnswerFiles, Input};

use super::fit::{Job, Starting};
use super::methods::{ByMethod, Verb};
use crate::failure::Outcome;
use crate::input::{Files, Kinds, Skipping};
use crate::runtime::Runtime;
use crate::settings::Given;

#[derive(Args)]
#[command(mut_arg("data", |data| data.help("Rows as FILE or FILE:NAME, or - for stdin; several, or a folder of parts, are shards of one data set. Or a folder or list of images")))]
pub struct Flags {
    /// Write each row's cluster here, as .txt, .csv, .parquet, .npy or .h5 (default: stdout)
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Write each row's id, label, confidence and novelty here, as .csv or .parquet, or into a copy of an .h5ad input
    #[arg(long, value_name = "OUT")]
    table: Option<PathBuf>,
    /// Lay the rows out in a plane: that table gains x and y, and the model can place new rows
    #[arg(long)]
    map: bool,
    /// Count the rows that belong to no cluster, and mark them in that table
    #[arg(long)]
    strays: bool,
    /// Name the clusters by these texts, as COLUMN or FILE:COLUMN; they are no features
    #[arg(long, value_name = "TEXTS")]
    describe_by: Option<OsString>,
    /// Write the genes or columns that set each cluster apart here, as .csv or .parquet
    #[arg(long, value_name = "OUT")]
    markers: Option<PathBuf>,
    /// Store the model here, to label new rows with
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    kinds: Kinds,
    #[command(flatten)]
    starting: Starting,
    #[command(flatten)]
    images: Given<ImageClustering>,
    #[command(flatten)]
    skipping: Skipping,
}

impl Verb for Flags {
    const VERB: &str = "cluster";
}

impl ByMethod<Flags> {
    pub fn run(self, runtime: &Runtime) -> Outcome {
        let Self(mut choice, flags) = self;
        choice.given.extend(flags.images.0);
        let input = flags.files.input(flags.skipping).kinds(flags.kinds.given());
        let job = Job {
            trainer: choice.trainer(runtime)?.strays(flags.strays).map(flags.map),
            input: flags.describe_by.iter().fold(input, Input::describe_by),
            check_flags: &|data| flags.files.check_flags(flags.skipping, data.has_images()),
            model: flags.model.as_ref(),
            out_of_fold: None,
            answers: Some(AnswerFiles {
                labels: runtime.target(flags.output.as_ref()),
                table: runtime.target(flags.table.as_ref()),
                strays: flags.strays,
                map: flags.map,
                markers: runtime.target(flags.markers.as_ref()),
                ..AnswerFiles::default()
            }),
            resuming: &flags.starting.resuming,
            init: flags.starting.init.as_deref(),
            settings: choice.settings.as_deref(),
        };
        job.run(runtime)
    }
}

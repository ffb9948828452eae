//! `ksub train`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use ksub::{Input, Samples, Source};

use super::fit::{Job, Resuming, Starting};
use super::methods::{ByMethod, Choice, Verb};
use crate::failure::Outcome;
use crate::input::{Files, Kinds, Skipping, source};
use crate::runtime::Runtime;

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Rows(ByMethod<OnRows>),
    #[command(flatten)]
    Images(ByMethod<OnImages>),
    #[command(flatten)]
    Pixels(ByMethod<OnPixels>),
}

#[derive(Args)]
pub struct OnRows {
    /// Store the model here
    #[arg(long, value_name = "FILE", required_unless_present = "cv")]
    model: Option<PathBuf>,
    /// First score a classifier by cross-validation on N folds, with the figures of `ksub eval`
    #[arg(long, value_name = "N")]
    cv: Option<usize>,
    /// Write each row's out-of-fold label and confidence here, with its given label and whether that is suspect, as .csv or .parquet
    #[arg(long, value_name = "OUT", requires = "cv")]
    table: Option<PathBuf>,
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    kinds: Kinds,
    #[command(flatten)]
    starting: Starting,
}

#[derive(Args)]
pub struct OnImages {
    /// A folder with a subfolder for each class, a path,label list, or a VOC folder as DIR:trainval
    #[arg(value_parser = source(), help_heading = "Arguments")]
    images: Source,
    #[command(flatten)]
    shared: ImageFlags,
}

#[derive(Args)]
pub struct OnPixels {
    /// Images that show the object
    #[arg(long, value_name = "IMAGES", value_parser = source())]
    positive: Source,
    /// Images that do not
    #[arg(long, value_name = "IMAGES", value_parser = source())]
    negative: Source,
    #[command(flatten)]
    shared: ImageFlags,
}

#[derive(Args)]
struct ImageFlags {
    /// Store the model here
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    #[command(flatten)]
    skipping: Skipping,
    #[command(flatten)]
    resuming: Resuming,
}

impl Verb for OnRows {
    const VERB: &str = "train";
}

impl Verb for OnImages {
    const VERB: &str = "train";
    const SAMPLES: Samples = Samples::Images;
}

impl Verb for OnPixels {
    const VERB: &str = "train";
    const SAMPLES: Samples = Samples::Pixels;
}

impl Command {
    pub fn run(self, runtime: &Runtime) -> Outcome {
        match self {
            Self::Rows(ByMethod(choice, flags)) => flags.run(choice, runtime),
            Self::Images(ByMethod(choice, OnImages { images, shared })) => {
                shared.run(choice, Input::of_shards([images]), runtime)
            }
            Self::Pixels(ByMethod(choice, OnPixels { positive, negative, shared })) => {
                shared.run(choice, Input::of_shards([positive]).extra(negative), runtime)
            }
        }
    }
}

impl OnRows {
    fn run(self, mut choice: Choice, runtime: &Runtime) -> Outcome {
        let job = Job {
            input: self
                .files
                .input(Skipping::default())
                .kinds(self.kinds.given())
                .extra(choice.unlabelled.take()),
            trainer: choice.trainer(runtime)?.cross_validate(self.cv),
            check_flags: &|_| Ok(()),
            model: self.model.as_ref(),
            answers: None,
            out_of_fold: self.table.as_ref(),
            resuming: &self.starting.resuming,
            init: self.starting.init.as_deref(),
            settings: choice.settings.as_deref(),
        };
        job.run(runtime)
    }
}

impl ImageFlags {
    fn run(self, choice: Choice, input: Input, runtime: &Runtime) -> Outcome {
        let job = Job {
            trainer: choice.trainer(runtime)?,
            input: input.strict(self.skipping.strict),
            check_flags: &|_| Ok(()),
            model: Some(&self.model),
            answers: None,
            out_of_fold: None,
            resuming: &self.resuming,
            init: None,
            settings: choice.settings.as_deref(),
        };
        job.run(runtime)
    }
}

//! What the commands that apply a stored model share.

use std::ffi::OsStr;
use std::path::PathBuf;

use clap::Args;
use ksub::{Content, Data, Input, Pipeline, Target};

use crate::failure::{Failure, Outcome};
use crate::input::{Files, Skipping};
use crate::runtime::Runtime;

#[derive(Args)]
pub struct Applying {
    /// A model file
    #[arg(help_heading = "Arguments")]
    pub model: PathBuf,
    #[command(flatten)]
    pub files: Files,
    #[command(flatten)]
    skipping: Skipping,
}

impl Applying {
    pub fn load(&self) -> Outcome<Pipeline> {
        let pipeline = Pipeline::load(&self.model)?;
        self.files.check_flags(self.skipping, pipeline.takes_images())?;
        if self.files.reading.impute && !pipeline.imputes() && !pipeline.takes_tables() {
            return Err(self.refuse("it holds no medians to fill in; train it again with --impute"));
        }
        Ok(pipeline)
    }

    /// Refuses, before any work, `targets` that would cost the user data.
    pub fn check(&self, targets: &[(Option<&Target>, Content)]) -> Outcome {
        let input = self.files.input(self.skipping);
        Ok(Target::check_all(targets, &[input.paths(), vec![&self.model]].concat())?)
    }

    pub fn read(&self, pipeline: &Pipeline, runtime: &Runtime) -> Outcome<Data<'static>> {
        self.read_with(None, pipeline, runtime)
    }

    /// The same, with the `texts` that describe the rows.
    pub fn read_with(
        &self,
        texts: Option<&OsStr>,
        pipeline: &Pipeline,
        runtime: &Runtime,
    ) -> Outcome<Data<'static>> {
        let input = texts.iter().fold(self.files.input(self.skipping), Input::describe_by);
        let data = pipeline.read(input, &runtime.context)?;
        runtime.warn(data.warnings().cloned());
        Ok(data)
    }

    pub fn refuse(&self, problem: &str) -> Failure {
        Failure::usage(format!("{}: {problem}", self.model.display()))
    }
}

//! `ksub inspect`.

use clap::Args;
use ksub::Pipeline;
use ksub::serde_json::json;

use crate::failure::{Failure, Outcome};
use crate::input::{Files, Kinds, Skipping};
use crate::runtime::Runtime;
use crate::summary::Summary;

/// Show what a data or model file holds, and how it would be read
#[derive(Args)]
#[command(after_help = "\
Examples:
  ksub inspect data.h5
  ksub inspect model.h5 --json")]
#[command(mut_arg("data", |data| data.value_name("FILE").help("A data file, as FILE or FILE:NAME, or a model file")))]
pub struct Command {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    kinds: Kinds,
}

impl Command {
    pub fn run(self, runtime: &Runtime) -> Outcome {
        let (input, source) = (self.files.input(Skipping::default()), &self.files.data[0]);
        let kinds = self.kinds.given();
        if source.name().is_some() || !Pipeline::is_stored_in(source.path()) {
            let report = ksub::inspect(&input.kinds(kinds), &runtime.context)?;
            runtime.warn(report.warnings.clone());
            return Summary::of(json!({ "kind": "data" })).with(report).print(runtime);
        }
        self.files.reading.refuse_for("a model")?;
        if input.paths().len() > 1 || !kinds.is_empty() {
            return Err(Failure::usage(
                "a model is inspected alone; leave out the other files and the kinds of column",
            ));
        }
        let pipeline = Pipeline::load(source.path())?;
        Summary::of(json!({ "kind": "model" }))
            .with(pipeline.describe())
            .of_clusters(&pipeline, runtime)
            .print(runtime)
    }
}

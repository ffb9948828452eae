//! `ksub export`.

use std::path::PathBuf;

use clap::Args;
use pipeline::Pipeline;
use serde_json::json;

use crate::failure::{About, Failure, Outcome};
use crate::runtime::Runtime;
use crate::summary::Summary;

/// Write a model of rows, with its preprocessing, as ONNX
///
/// The input `X` is float32 rows × columns, in the order of the training file. The outputs are `label`
/// and `probabilities`; for one RBM, `features`.
#[derive(Args)]
#[command(after_help = "Examples:\n  ksub export model.h5 -o model.onnx")]
pub struct Command {
    /// A model file
    #[arg(help_heading = "Arguments")]
    model: PathBuf,
    /// Write it here
    #[arg(short, long, value_name = "FILE.onnx")]
    output: PathBuf,
}

impl Command {
    pub fn run(self, runtime: &Runtime) -> Outcome {
        dataio::check_output(&self.output, [&self.model])?;
        if self.output.extension().is_some_and(|end| !end.eq_ignore_ascii_case("onnx")) {
            return Err(Failure::usage(format!(
                "{}: only ONNX is exported; end the name in .onnx",
                self.output.display()
            )));
        }
        let pipeline = Pipeline::load(&self.model)?;
        let (bytes, outputs) = pipeline.to_onnx().about(self.model.display())?;
        dataio::write_whole(&self.output, |out| out.write_all(&bytes))?;
        let figures =
            json!({ "columns": pipeline.schema().width, "outputs": outputs, "bytes": bytes.len() });
        Summary::of_model(&pipeline).with(figures).print(runtime)
    }
}

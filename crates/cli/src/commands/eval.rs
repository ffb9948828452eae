//! `ksub eval`.

use clap::Args;
use ksub::serde_json::json;

use super::apply::Applying;
use crate::failure::{Failure, Outcome};
use crate::requirement::Requirement;
use crate::runtime::{Runtime, timed};
use crate::summary::Summary;

/// Score a stored model on rows
///
/// Clusters are matched one to one with the classes. Without labels, it tells whether the rows still
/// look like the training rows.
#[derive(Args)]
#[command(after_help = "Examples:\n  ksub eval model.h5 data.h5 --labels data.h5:labels")]
pub struct Command {
    /// End with status 3 unless a figure of --json keeps a bound, such as 'error<0.05' or 'ari>0.8'; may be repeated
    #[arg(long, value_name = "KEY<VALUE")]
    require: Vec<Requirement>,
    #[command(flatten)]
    applying: Applying,
}

impl Command {
    pub fn run(self, runtime: &Runtime) -> Outcome {
        let pipeline = self.applying.load()?;
        let data = self.applying.read(&pipeline, runtime)?;
        let (evaluation, seconds) = timed(|| pipeline.evaluate(&data, &runtime.context))?;
        runtime.warn(evaluation.warnings.clone());
        let summary = Summary::of_answers(&pipeline, &data, seconds, runtime).with(evaluation);
        let mut unmet = Vec::new();
        for requirement in &self.require {
            unmet.extend(requirement.miss(summary.figures())?);
        }
        if unmet.is_empty() {
            return summary.print(runtime);
        }
        // A reader that has left must not hide the miss.
        match summary.with(json!({ "unmet": runtime.json.then_some(&unmet) })).print(runtime) {
            Ok(()) | Err(Failure::ClosedOutput) => Err(Failure::Unmet {
                message: format!("--require: {}", unmet.join("; ")),
                report: None,
            }),
            failed => failed,
        }
    }
}

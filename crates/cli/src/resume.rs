//! `--checkpoint`: a job that can be stopped and resumed.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use pipeline::{Checkpoint, Fields};
use training::Context;

use crate::failure::{Failure, Outcome};
use crate::runtime::Runtime;
use crate::signals;

#[derive(Args)]
#[command(next_help_heading = "Long jobs")]
pub struct Resuming {
    /// Save progress here, at intervals and on SIGTERM, SIGHUP or Ctrl-C; the same command then resumes
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// The least time between saves
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = parse_seconds, requires = "checkpoint")]
    checkpoint_interval: Duration,
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("expected a number of seconds, such as 600")
}

impl Resuming {
    /// The file that is written, if any.
    pub fn path(&self) -> Option<&Path> {
        self.checkpoint.as_deref()
    }

    /// What the checkpoint is of, if it exists.
    pub fn job(&self) -> Option<Fields> {
        self.path().and_then(Checkpoint::job)
    }

    /// Runs `fit`, from where the checkpoint of the job that `identify` describes has it.
    pub fn run<T>(
        &self,
        runtime: &Runtime,
        identify: impl FnOnce() -> pipeline::Result<Fields>,
        fit: impl FnOnce(&Context) -> Outcome<T>,
    ) -> Outcome<T> {
        let Some(path) = &self.checkpoint else { return fit(&runtime.context) };
        let checkpoint =
            Checkpoint::open(path, self.checkpoint_interval, &runtime.context, identify)?;
        if checkpoint.is_resumed() {
            tracing::info!("resuming from {}", path.display());
        }
        let ((outcome, saved), is_interrupted) = signals::deferred(|stop| {
            let outcome = fit(&checkpoint.follow(&runtime.context).cancel_on(stop));
            // Refused settings would leave a checkpoint that turns the corrected command away.
            let is_refused = matches!(outcome, Err(Failure::Failed { is_bad_input: true, .. }));
            (outcome, if is_refused { Ok(()) } else { checkpoint.save() })
        });
        match (saved, is_interrupted) {
            (Ok(()), true) => Err(Failure::Interrupted(format!(
                "interrupted; progress is saved in {}, and the same command resumes",
                path.display()
            ))),
            (Err(error), true) => Err(Failure::Interrupted(format!(
                "interrupted, and the latest progress is lost: {error}"
            ))),
            (saved, false) => {
                if let Err(error) = saved {
                    tracing::warn!("{error}; the checkpoint is out of date");
                }
                outcome
            }
        }
    }
}

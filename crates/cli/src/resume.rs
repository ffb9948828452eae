//! `--checkpoint`, and the signals that make a job save and stop.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use clap::Args;
use pipeline::{Checkpoint, Fields};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;
use training::Context;

use crate::failure::{Failure, Outcome};
use crate::runtime::Runtime;

#[derive(Args)]
#[command(next_help_heading = "Long jobs")]
pub struct Resuming {
    /// Save progress here, at intervals and on SIGTERM or Ctrl-C; the same command then resumes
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
        let signals = Signals::catch()
            .map_err(|error| Failure::other(format!("cannot catch signals: {error}")))?;
        let outcome = fit(&checkpoint.follow(&runtime.context).cancel_on(signals.received.clone()));
        // Refused settings would leave a checkpoint that turns the corrected command away.
        if !matches!(outcome, Err(Failure::Failed { is_bad_input: true, .. })) {
            checkpoint.save()?;
        }
        signals.are_fatal.store(true, Ordering::SeqCst);
        match signals.received.load(Ordering::SeqCst) {
            true => Err(Failure::other(format!(
                "interrupted; progress is saved in {}, and the same command resumes",
                path.display()
            ))),
            false => outcome,
        }
    }
}

#[derive(Default)]
struct Signals {
    received: Arc<AtomicBool>,
    /// Set once nothing is left to save.
    are_fatal: Arc<AtomicBool>,
}

impl Signals {
    fn catch() -> std::io::Result<Self> {
        let signals = Self::default();
        // A second Ctrl-C does not wait for the save. Schedulers repeat SIGTERM, which does.
        flag::register_conditional_default(SIGINT, signals.received.clone())?;
        for signal in [SIGINT, SIGTERM] {
            flag::register_conditional_default(signal, signals.are_fatal.clone())?;
            flag::register(signal, signals.received.clone())?;
        }
        Ok(signals)
    }
}

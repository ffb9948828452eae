//! What `cluster` and `train` share: the flags of long jobs, and the calls from files to a stored model.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use ksub::{AnswerFiles, Content, Data, Input, Pipeline, Samples, Target, Trainer, Warning};

use crate::failure::Outcome;
use crate::runtime::Runtime;
use crate::signals;
use crate::summary::Summary;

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

#[derive(Args)]
pub struct Starting {
    #[command(flatten)]
    pub resuming: Resuming,
    /// Start from this trained model of the same method; its preprocessing and shape hold
    #[arg(long, value_name = "MODEL", help_heading = "Long jobs")]
    pub init: Option<PathBuf>,
}

/// One fit, as it was typed.
pub struct Job<'a> {
    pub trainer: Trainer,
    pub input: Input,
    /// Refuses the flags that do not suit what was read.
    pub check_flags: &'a dyn Fn(&Data) -> Outcome,
    pub model: Option<&'a PathBuf>,
    /// Where a clustering's answers go.
    pub answers: Option<AnswerFiles>,
    /// Where those of a cross-validation go.
    pub out_of_fold: Option<&'a PathBuf>,
    pub resuming: &'a Resuming,
    pub init: Option<&'a Path>,
    /// The file that settings were read from.
    pub settings: Option<&'a Path>,
}

impl Job<'_> {
    pub fn run(self, runtime: &Runtime) -> Outcome {
        let Self { trainer, input, check_flags, resuming, init, settings, .. } = self;
        let (context, is_clustering) = (&runtime.context, self.answers.is_some());
        let (model, checkpoint) =
            (runtime.target(self.model), runtime.target(resuming.checkpoint.as_ref()));
        let (answers, out_of_fold) =
            (self.answers.unwrap_or_default(), runtime.target(self.out_of_fold));
        let only_labels = model.is_none() && answers.table.is_none();
        if !only_labels || init.is_some() {
            trainer.method().check_has_model()?;
        }
        trainer.check()?;
        if only_labels && answers.map {
            let message = "--map goes into --table or --model, and neither is given";
            runtime.warn([Warning::setting("map", message)]);
        }
        let mut targets = answers.targets(&[]).to_vec();
        targets
            .extend([(model.as_ref(), Content::Model), (checkpoint.as_ref(), Content::Checkpoint)]);
        targets.push((out_of_fold.as_ref(), Content::Table));
        let check_targets = |inputs: Vec<&Path>| {
            let inputs = [&inputs, init.as_slice(), settings.as_slice()].concat();
            if runtime.is_first() { Target::check_all(&targets, &inputs) } else { Ok(()) }
        };
        // Images are listed at once, and an output that is one of them is then named as such.
        if trainer.method().samples == Samples::Rows {
            check_targets(input.paths())?;
        }

        let trainer = trainer
            .start_from(init.map(Pipeline::load).transpose()?)
            .checkpoint(resuming.checkpoint.clone(), resuming.checkpoint_interval)
            .only_labels(only_labels);
        let data = trainer.read(&input, context)?;
        check_flags(&data)?;
        runtime.warn(data.warnings().cloned());
        // Only now are the files of a folder known.
        check_targets(data.files())?;
        if runtime.is_first() {
            answers.check_for(&data)?;
        }
        runtime.check_warnings()?;
        let mut fit = match checkpoint {
            Some(_) => {
                signals::deferred(|stop| trainer.fit(&data, &context.clone().cancel_on(stop)))
            }
            None => trainer.fit(&data, context),
        }?;
        runtime.warn(fit.report.warnings.clone());
        if !runtime.is_first() {
            return Ok(());
        }
        runtime.check_warnings()?;
        runtime.hold_outputs();

        if let Some(model) = &model {
            let outputs = targets.iter().filter_map(|(target, _)| target.map(Target::path));
            let paths = Vec::from_iter(
                input.paths().into_iter().chain(init).chain(settings).chain(outputs),
            );
            fit.pipeline.record_command(&command_words(), &paths);
            fit.pipeline.save(model)?;
        }
        if let Some((answers, table)) = fit.out_of_fold.as_ref().zip(out_of_fold.as_ref()) {
            answers.write(&data, table)?;
        }
        let clusters = fit.prediction.as_ref().filter(|_| is_clustering);
        if let Some(clusters) = clusters {
            runtime.warn(clusters.write(&answers)?);
        }
        let has_file = answers.labels.is_some() || answers.table.is_some();
        let labels = clusters.filter(|_| !has_file).map(|clusters| clusters.labels());
        Summary::of(&fit.report)
            .of_clusters(&fit.pipeline, runtime)
            .with(runtime.traffic())
            .print_or_labels(labels, runtime)
    }
}

fn command_words() -> Vec<String> {
    let arguments = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into());
    ["ksub".into()].into_iter().chain(arguments).collect()
}

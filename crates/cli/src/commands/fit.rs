//! What `cluster` and `train` share: read, fit, warn and save.

use std::path::{Path, PathBuf};

use clap::Args;
use dataio::{Dataset, Source};
use pipeline::{Fields, FitRequest, Pipeline, TrainingSet};
use training::Rows;

use super::methods::Choice;
use crate::failure::{About, Failure, Outcome};
use crate::input::{Input, hold};
use crate::outputs::{check_outputs, warn_of};
use crate::resume::Resuming;
use crate::runtime::{Runtime, timed};

#[derive(Args)]
pub struct Fitting {
    #[command(flatten)]
    pub input: Input,
    #[command(flatten)]
    pub resuming: Resuming,
    /// Start from this trained model of the same method; its preprocessing and shape hold
    #[arg(long, value_name = "MODEL", help_heading = "Long jobs")]
    pub init: Option<PathBuf>,
}

pub struct Fitted {
    pub pipeline: Pipeline,
    /// The figures of cross-validation.
    pub validated: Fields,
    pub dataset: Dataset,
    pub unlabelled_rows: Option<usize>,
    pub read_seconds: f64,
    pub fit_seconds: f64,
}

impl Fitting {
    /// The command writes the labels and the table of `outputs` afterwards. `folds` asks for cross-validation.
    pub fn run(
        &self,
        choice: Choice,
        model: Option<&Path>,
        outputs: [Option<&PathBuf>; 2],
        folds: Option<usize>,
        runtime: &Runtime,
    ) -> Outcome<Fitted> {
        let (input, Choice { method, mut given, tune, unlabelled }) = (&self.input, choice);
        let unlabelled = unlabelled.as_ref();
        let inputs = input.paths().chain(unlabelled.map(Source::path)).chain(self.init.as_deref());
        if runtime.context.place().1 > 1 && inputs.clone().any(|path| path == "-") {
            return Err(Failure::usage(
                "only one rank could read stdin; name a file that all of them see",
            ));
        }
        if runtime.is_first() {
            check_outputs(&outputs, &[model, self.resuming.path()], inputs.clone())?;
        }
        let init = self.init.as_deref().map(Pipeline::load).transpose()?;
        given.insert("seed".into(), runtime.seed.into());
        runtime.agree_on(format!("the settings {}", serde_json::json!(given)))?;
        let request = FitRequest { tune, init, ..FitRequest::new(method.name, given)? };
        let ((dataset, more), read_seconds) = timed(|| {
            let dataset = match &request.init {
                Some(earlier) => input.read_for(earlier, runtime)?,
                None => input.read(runtime)?,
            };
            runtime.agree_on(format!(
                "{} rows of {} columns",
                dataset.rows.row_count(),
                dataset.rows.column_count()
            ))?;
            let dataset = hold(
                dataset,
                |rows| request.busy_rows(rows, &runtime.context),
                &input.data[0],
                runtime,
            )?;
            let more = unlabelled
                .map(|source| input.read_like(source, &dataset.schema, runtime))
                .transpose()?;
            Ok((dataset, more))
        })?;
        let unlabelled = more.as_ref().map(|more| &more.rows as &dyn Rows);
        let set = TrainingSet { unlabelled, ..TrainingSet::of_dataset(&dataset) };
        let validated = folds.map(|folds| request.cross_validate(set, folds, &runtime.context));
        let validated = validated.transpose().about(input.name())?.unwrap_or_default().figures;
        let identify = || request.identify(set, self.init.as_deref(), &runtime.context);
        let (pipeline, fit_seconds) = timed(|| {
            self.resuming.run(runtime, identify, |context| {
                Pipeline::fit(&request, set, context).about(input.name())
            })
        })?;
        let mut pipeline = pipeline.with_schema(dataset.schema.clone());
        warn_of(pipeline.findings());
        warn_of(pipeline.warnings());
        if runtime.is_first() && (model.is_some() || outputs[1].is_some()) {
            pipeline = pipeline
                .with_novelty(&dataset.rows, request.init.as_ref(), &runtime.context)
                .about(input.name())?;
        }
        if let Some(model) = model.filter(|_| runtime.is_first()) {
            pipeline = pipeline.with_provenance(crate::provenance::of_this_command(inputs));
            pipeline.save(model)?;
        }
        Ok(Fitted {
            pipeline,
            validated,
            unlabelled_rows: unlabelled.map(Rows::row_count),
            dataset,
            read_seconds,
            fit_seconds,
        })
    }
}

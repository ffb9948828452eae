//! `ksub inspect`.

use clap::Args;
use dataio::{Archive, Labels, Source};
use pipeline::{Pipeline, Survey, TrainingSet, fields};
use serde_json::{Value, json};
use training::Rows;

use crate::failure::{About, Failure, Outcome};
use crate::input::Input;
use crate::outputs::{warn, warn_of};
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
    input: Input,
}

impl Command {
    pub fn run(self, runtime: &Runtime) -> Outcome {
        let source = &self.input.data[0];
        let is_model =
            source.name().is_none() && !source.is_stdin() && Archive::is_archive(source.path());
        if is_model {
            self.input.reading.refuse_for("a model")?;
            if self.input.paths().count() > 1 {
                return Err(Failure::usage(
                    "a model is inspected alone; leave out the other files",
                ));
            }
        }
        if is_model { describe_model(source)? } else { self.describe_data(runtime)? }.print(runtime)
    }

    fn describe_data(&self, runtime: &Runtime) -> Outcome<Summary> {
        let source = &self.input.data[0];
        let arrays =
            if source.name().is_none() { dataio::list_arrays(source.path())? } else { Vec::new() };
        let summary = Summary::default()
            .with(json!({ "kind": "data", "arrays": (!arrays.is_empty()).then_some(&arrays) }));
        let dataset = match self
            .input
            .read_with(&self.input.reading.options(runtime).allow_missing(true).spill(true))
        {
            Ok(dataset) => dataset,
            // The list of arrays is what the user needs in order to name one.
            Err(Failure::Failed { message, is_bad_input: true }) if arrays.len() > 1 => {
                warn(message);
                return Ok(summary);
            }
            Err(failure) => return Err(failure),
        };
        let survey = Survey::of(&dataset.rows, dataset.schema.names.as_deref()).about(source)?;
        warn_of(
            &TrainingSet::of_dataset(&dataset)
                .check(false, &runtime.context)
                .about(source)?
                .warnings,
        );
        Ok(summary
            .with(fields(&dataset.layout))
            .with_shape(&dataset.rows)
            .with(json!({
                "sparse": dataset.rows.is_sparse(),
                "label_column": dataset.schema.label_column.as_ref().map(|column| column.name.clone().unwrap_or((column.position + 1).to_string())),
                "ids": dataset.ids.as_ref().map(|ids| if ids.heading().is_empty() { "the index" } else { ids.heading() }),
                "classes": dataset.labels.as_ref().map(class_sizes),
            }))
            .with(fields(survey)))
    }
}

fn describe_model(source: &Source) -> Outcome<Summary> {
    let pipeline = Pipeline::load(source.path())?;
    let provenance = fields(pipeline.provenance());
    if pipeline.front_end().is_some() {
        return Ok(crate::images::describe(&pipeline).with(provenance));
    }
    let errors = pipeline
        .history()
        .map(|history| history.epochs.iter().map(|epoch| epoch.error).collect::<Vec<_>>());
    let validation: Option<Vec<f64>> = pipeline
        .history()
        .and_then(|history| history.epochs.iter().map(|epoch| epoch.validation_error).collect());
    Ok(Summary::of_model(&pipeline)
        .with(json!({
            "kind": "model",
            "columns": pipeline.schema().width,
            "column_names": pipeline.schema().names,
            "labels": pipeline.gives_labels().then(|| pipeline.label_names()),
        }))
        .with(pipeline.training_summary())
        .with(json!({ "objective_by_epoch": errors, "validation_by_epoch": validation }))
        .with(provenance))
}

fn class_sizes(labels: &Labels) -> Vec<Value> {
    let groups = training::group_by_label(labels.ids().iter().copied(), labels.names().len());
    labels
        .names()
        .iter()
        .zip(groups)
        .map(|(name, rows)| json!({ "class": name, "rows": rows.len() }))
        .collect()
}

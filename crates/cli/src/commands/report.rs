//! `ksub report`.

use std::path::PathBuf;

use clap::Args;
use dataio::Format;
use pipeline::Pipeline;
use report::{Data, Insight};
use serde_json::json;

use crate::failure::{About, Failure, Outcome};
use crate::images::{OnImages, Skipping};
use crate::input::Input;
use crate::runtime::Runtime;
use crate::summary::Summary;

/// Draw what a model learnt, as one self-contained HTML page
///
/// Without DATA it shows what made the model, and its weights. With DATA it says what each cluster or
/// class is, maps the rows and lists the outliers; with labels, also the mistakes.
#[derive(Args)]
#[command(
    after_help = "Examples:\n  ksub report model.h5 data.h5 --labels data.h5:labels -o report.html"
)]
#[command(mut_arg("data", |data| data.required(false)))]
pub struct Command {
    /// A model file
    #[arg(help_heading = "Arguments")]
    model: PathBuf,
    /// Write the page here
    #[arg(short, long, value_name = "PAGE.html")]
    output: PathBuf,
    /// Each row is a picture of this size, such as 28x28 (default: guessed from the weights)
    #[arg(long, value_name = "HEIGHTxWIDTH", value_parser = parse_sides)]
    picture: Option<(usize, usize)>,
    /// A picture's values run down its columns (default: only in .mat files)
    #[arg(long, value_name = "yes|no", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    by_columns: Option<bool>,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    skipping: Skipping,
}

fn parse_sides(text: &str) -> Result<(usize, usize), &'static str> {
    text.split_once('x')
        .and_then(|(height, width)| height.parse().ok().zip(width.parse().ok()))
        .ok_or("expected a size such as 28x28")
}

impl Command {
    pub fn run(self, runtime: &Runtime) -> Outcome {
        dataio::check_output(&self.output, self.input.paths().chain([&*self.model]))?;
        if self.input.data.is_empty() && !self.input.reading.labels.is_empty() {
            return Err(Failure::usage("--labels needs the rows that it labels; name DATA too"));
        }
        let pipeline = Pipeline::load(&self.model)?;
        let insight = match pipeline.front_end() {
            None => self.of_rows(&pipeline, runtime)?,
            Some(_) if self.input.data.is_empty() => Insight::of(&pipeline),
            Some(front_end) => OnImages::new(
                &pipeline,
                front_end,
                &self.model,
                &self.input,
                self.skipping,
                runtime,
            )?
            .insight(&self.output)?,
        };
        dataio::write_whole(&self.output, |out| out.write_all(report::page(&insight)?.as_bytes()))?;

        let summary = Summary::default()
            .with(json!({ "method": insight.title }))
            .with(insight.figures.clone());
        summary
            .with(json!({ "page": self.output.to_string_lossy(), "panels": insight.panels.len() }))
            .print(runtime)
    }

    fn of_rows(&self, pipeline: &Pipeline, runtime: &Runtime) -> Outcome<Insight> {
        let dataset = (!self.input.data.is_empty())
            .then(|| self.input.read_for(pipeline, runtime))
            .transpose()?;
        // Arrays of more axes were flattened row by row, whatever their format.
        let is_matlab = dataset.as_ref().is_some_and(|data| {
            data.layout.format == Format::Mat && data.layout.stored_shape.len() == 2
        });
        let data = dataset.as_ref().map(|data| Data {
            rows: &data.rows,
            truth: data.labels.as_ref(),
            ids: data.ids.as_ref(),
        });
        let subject =
            if data.is_some() { self.input.name() } else { self.model.display().to_string() };
        report::of_rows(
            pipeline,
            data,
            self.picture,
            self.by_columns.unwrap_or(is_matlab),
            &runtime.context,
        )
        .about(subject)
    }
}

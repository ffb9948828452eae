//! `ksub report`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;
use ksub::serde_json::json;
use ksub::{Content, Data, Pictures, Pipeline};

use super::apply::Applying;
use crate::failure::{Failure, Outcome};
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
    /// Write the page here
    #[arg(short, long, value_name = "PAGE.html")]
    output: PathBuf,
    /// Show these texts in the map, as COLUMN or FILE:COLUMN (default: the column that named the clusters)
    #[arg(long, value_name = "TEXTS", requires = "data")]
    describe_by: Option<OsString>,
    /// Each row is a picture of this size, such as 28x28 (default: guessed from the weights)
    #[arg(long, value_name = "HEIGHTxWIDTH", value_parser = parse_sides)]
    picture: Option<(usize, usize)>,
    /// A picture's values run down its columns (default: only in .mat files)
    #[arg(long, value_name = "yes|no", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    by_columns: Option<bool>,
    #[command(flatten)]
    applying: Applying,
}

fn parse_sides(text: &str) -> Result<(usize, usize), &'static str> {
    text.split_once('x')
        .and_then(|(height, width)| height.parse().ok().zip(width.parse().ok()))
        .ok_or("expected a size such as 28x28")
}

impl Command {
    pub fn run(self, runtime: &Runtime) -> Outcome {
        let (target, files) = (runtime.output(&self.output), &self.applying.files);
        self.applying.check(&[(Some(&target), Content::Page)])?;
        if files.data.is_empty() && !files.reading.labels.is_empty() {
            return Err(Failure::usage("--labels needs the rows that it labels; name DATA too"));
        }
        let pipeline = self.applying.load()?;
        let data = (!files.data.is_empty()).then(|| self.read(&pipeline, runtime)).transpose()?;
        let pictures = Pictures { sides: self.picture, by_columns: self.by_columns };
        let report = pipeline.report(data.as_ref(), pictures, &runtime.context)?;
        runtime.warn(report.warnings.clone());
        report.save(target)?;
        Summary::of(json!({ "method": pipeline.method().name }))
            .with(report.figures())
            .with(json!({ "page": self.output.to_string_lossy(), "panels": report.panels() }))
            .print(runtime)
    }

    /// New rows need not have the texts that the training rows had.
    fn read(&self, pipeline: &Pipeline, runtime: &Runtime) -> Outcome<Data<'static>> {
        let read = |texts| self.applying.read_with(texts, pipeline, runtime);
        let can_be_read_twice = self.applying.files.data.iter().all(|data| !data.is_stdin());
        match (&self.describe_by, pipeline.described_by().filter(|_| can_be_read_twice)) {
            (None, Some(column)) => read(Some(column.as_ref())).or_else(|_| read(None)),
            (given, _) => read(given.as_deref()),
        }
    }
}

//! What a command reports when it is done: one JSON object, or the same as lines for people.

use std::io::{Write, stdout};

use dataio::Labels;
use pipeline::wording::{figure, listed};
use pipeline::{Fields, Pipeline, fields};
use serde_json::{Value, json};
use training::Rows;

use crate::failure::{Failure, Outcome};
use crate::outputs::warnings_so_far;
use crate::runtime::Runtime;

#[derive(Default)]
pub struct Summary(Fields);

impl Summary {
    pub fn of_model(pipeline: &Pipeline) -> Self {
        Self::default()
            .with(json!({ "method": pipeline.method().name, "settings": pipeline.settings() }))
    }

    /// Adds the entries of a JSON object, but for those that are null.
    pub fn with(mut self, entries: impl Into<Value>) -> Self {
        self.0.extend(fields(entries.into()));
        self
    }

    pub fn with_shape(self, rows: &dyn Rows) -> Self {
        self.with(json!({ "rows": rows.row_count(), "columns": rows.column_count() }))
    }

    pub fn print(self, runtime: &Runtime) -> Outcome {
        let text = match runtime.json {
            true => Value::from(self.with(json!({ "warnings": warnings_so_far() })).0).to_string(),
            false => self.lines().join("\n"),
        };
        writeln!(stdout().lock(), "{text}").map_err(Failure::of_stdout)
    }

    /// Gives stdout to `labels` if there are any and JSON was not asked for; the summary is then logged.
    pub fn print_or_labels(self, labels: Option<&Labels>, runtime: &Runtime) -> Outcome {
        let Some(labels) = labels.filter(|_| !runtime.json) else { return self.print(runtime) };
        self.lines().iter().for_each(|line| tracing::info!("{line}"));
        dataio::print_labels(&mut stdout().lock(), labels).map_err(Failure::of_stdout)
    }

    fn lines(&self) -> Vec<String> {
        let width = self.0.keys().map(String::len).max().unwrap_or(0);
        let mut lines = Vec::new();
        for (key, value) in &self.0 {
            let name = key.replace('_', " ");
            match value {
                Value::Array(items) if items.first().is_some_and(Value::is_object) => {
                    lines.push(name);
                    lines.extend(listed(items, |item| format!("  {}", figure(key, item))));
                }
                _ => lines.push(format!("{name:width$}  {}", figure(key, value))),
            }
        }
        lines
    }
}

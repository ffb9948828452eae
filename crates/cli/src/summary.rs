//! What a command reports when it is done: one JSON object, or the same as lines for people.

use std::io::{Write, stdout};

use dataio::Labels;
use pipeline::{Fields, Pipeline, fields};
use serde_json::{Value, json};
use training::Rows;

use crate::failure::{Failure, Outcome};
use crate::runtime::Runtime;

/// Figures that people read as percentages.
const RATES: [&str; 4] = ["error", "mean_class_accuracy", "map", "validation_error"];
/// People are shown this many items of a list; JSON has them all.
const LISTED_ITEMS: usize = 40;

#[derive(Default)]
pub struct Summary(Fields);

impl Summary {
    pub fn of_model(pipeline: &Pipeline) -> Self {
        Self::default()
            .with(json!({ "method": pipeline.method(), "settings": pipeline.settings() }))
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
        let text =
            if runtime.json { Value::from(self.0).to_string() } else { self.lines().join("\n") };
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
                    lines.extend(listed(items, |item| format!("  {}", show(key, item))));
                }
                _ => lines.push(format!("{name:width$}  {}", show(key, value))),
            }
        }
        lines
    }
}

fn listed(items: &[Value], show: impl Fn(&Value) -> String) -> Vec<String> {
    let more = (items.len() > LISTED_ITEMS).then(|| format!("  … {} in all", items.len()));
    items.iter().take(LISTED_ITEMS).map(show).chain(more).collect()
}

fn show(key: &str, value: &Value) -> String {
    match value {
        Value::Number(value) if value.is_f64() => {
            let value = value.as_f64().unwrap_or_default();
            if RATES.contains(&key) || key == "accuracy" {
                format!("{:.2}%", 100.0 * value)
            } else {
                number(value)
            }
        }
        Value::Bool(value) => if *value { "yes" } else { "no" }.into(),
        // Names come from users' files, and must not steer the terminal.
        Value::String(text) => text
            .chars()
            .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() })
            .collect(),
        Value::Array(items) => listed(items, |item| show(key, item)).join(" "),
        Value::Object(entries) => {
            let is_shown = |value: &Value| key != "settings" || *value != Value::Bool(false);
            let entries = entries.iter().filter(|(_, value)| is_shown(value));
            entries
                .map(|(key, value)| format!("{} {}", key.replace('_', "-"), show(key, value)))
                .collect::<Vec<_>>()
                .join(", ")
        }
        _ => value.to_string(),
    }
}

/// `value` to four significant digits.
pub fn number(value: f64) -> String {
    let rounded = format!("{value:.3e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-4..1e9).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

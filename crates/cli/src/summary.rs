//! What a command reports when it is done: one JSON object, or the same as lines for people.

use std::io::{Write, stdout};

use ksub::figures::wording::{figure, listed};
use ksub::serde_json::{Value, json};
use ksub::settings::fields;
use ksub::{Data, Fields, Labels, Pipeline};
use serde::Serialize;

use crate::failure::{Failure, Outcome};
use crate::progress;
use crate::runtime::Runtime;

#[derive(Default)]
pub struct Summary(Fields);

impl Summary {
    pub fn of(report: impl Serialize) -> Self {
        Self::default().with(report)
    }

    pub fn of_model(pipeline: &Pipeline) -> Self {
        Self::of(json!({ "method": pipeline.method().name, "settings": pipeline.settings() }))
    }

    /// Of a model that took so many `seconds` on `data`.
    pub fn of_answers(pipeline: &Pipeline, data: &Data, seconds: f64, runtime: &Runtime) -> Self {
        Self::of_model(pipeline).with(json!({
            "rows": data.count(),
            "skipped": data.has_images().then(|| runtime.skipped_images()),
            "columns": pipeline.columns(),
            "seconds": { "read": data.read_seconds(), "predict": seconds },
        }))
    }

    /// Adds the entries of a struct or a JSON object, but for those that are null.
    pub fn with(mut self, entries: impl Serialize) -> Self {
        self.0.extend(fields(entries));
        self
    }

    pub fn figures(&self) -> &Fields {
        &self.0
    }

    /// People get the clusters' names only if those say something, and of the levels only their counts.
    pub fn of_clusters(mut self, pipeline: &Pipeline, runtime: &Runtime) -> Self {
        if !runtime.json {
            self.0.entry("levels").and_modify(|levels| *levels = json!(pipeline.level_counts()));
            self.0.retain(|key, _| key != "groups" || pipeline.has_telling_names());
        }
        self
    }

    pub fn print(self, runtime: &Runtime) -> Outcome {
        self.print_or_labels(None, runtime)
    }

    /// Gives stdout to `labels` if there are any and JSON was not asked for; the summary is then logged.
    pub fn print_or_labels(mut self, labels: Option<&Labels>, runtime: &Runtime) -> Outcome {
        progress::clear();
        runtime.release_outputs()?;
        // The time comes last, and the warnings are those of the whole command.
        self.0.shift_remove("warnings");
        let seconds = self.0.shift_remove_entry("seconds");
        self.0.extend(seconds);
        let out = &mut stdout().lock();
        let written = match labels {
            _ if runtime.json => {
                let all = self.with(json!({ "warnings": runtime.warnings() }));
                writeln!(out, "{}", Value::from(all.0))
            }
            Some(labels) => {
                self.lines().iter().for_each(|line| tracing::info!("{line}"));
                ksub::files::print_labels(out, labels)
            }
            None => writeln!(out, "{}", self.lines().join("\n")),
        };
        written.map_err(Failure::of_stdout)
    }

    fn lines(&self) -> Vec<String> {
        let width = self.0.keys().map(String::len).max().unwrap_or(0);
        let mut lines = Vec::new();
        for (key, value) in &self.0 {
            let name = key.replace('_', " ");
            match value {
                Value::Array(groups) if key == "groups" => {
                    let cell = |group: &Value, key| figure(key, &group[key]);
                    lines.push(name);
                    lines.extend(listed(groups, |own| {
                        format!(
                            "{:>5} {:>7} rows  {}",
                            cell(own, "label"),
                            cell(own, "size"),
                            cell(own, "name")
                        )
                    }));
                }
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

//! Records of earlier format versions, brought up to date before any method sees them.
//!
//! Model files, checkpoints and serde all pass through this one list. A model may lie anywhere in a
//! record (within an image model, a class, a step), so a migration finds it by its entries.

use ndarray::Array1;

use crate::{Record, Stored};

/// `MIGRATIONS[n]` takes a record from version `n + 1` to the next.
const MIGRATIONS: [fn(&mut Record); 1] = [to_version_2];

/// The format version that this release writes.
pub const FORMAT_VERSION: u32 = MIGRATIONS.len() as u32 + 1;

impl Record {
    /// Brings a record of `version` up to [`FORMAT_VERSION`].
    pub fn migrate(mut self, version: u32) -> Self {
        let done = version.saturating_sub(1) as usize;
        MIGRATIONS.iter().skip(done).for_each(|migration| migration(&mut self));
        self
    }

    /// Gives every group that has the entry `marker` what `add` puts there.
    fn extend_groups(&mut self, marker: &str, add: impl Fn(&mut Self, &str)) {
        let suffix = format!("/{marker}");
        let names = self.entries.keys().filter_map(|name| name.strip_suffix(&suffix));
        names.map(String::from).collect::<Vec<_>>().iter().for_each(|group| add(self, group));
    }

    fn rename(&mut self, old: &str, new: &str) {
        if let Some(value) = self.entries.remove(old) {
            self.entries.insert(new.into(), value);
        }
    }
}

fn to_version_2(record: &mut Record) {
    // Models of images had a file layout of their own.
    if record.entries.contains_key("longest_side") {
        record.rename("longest_side", "images/longest_side");
        false.put(record, "images/multi_label");
        record.rename("multi_label", "images/multi_label");
        if !record.entries.contains_key("labels") {
            record.put_texts("labels", ["background", "object"]);
        }
        record.put_text("tuning", "{}");
    }
    // k-metrics had only the hinge, on rows that were not prepared.
    record.extend_groups("appends_length", |record, lift| {
        add_empty_preparation(record, lift, "centre");
        record.put_at(lift, "makes_sparse", &false);
    });
    record.extend_groups("own_margin", |record, chosen| {
        record.put_at(chosen, "loss", &"hinge".to_owned())
    });
    if record.get_text("method").is_ok_and(|method| method == "kmetrics")
        && let Ok(mut settings) = record.get_json::<serde_json::Map<_, _>>("settings")
    {
        settings.insert("loss".into(), "hinge".into());
        record.put_json("settings", &settings);
    }
    record.extend_groups("votes", |record, model| {
        record.put_at(model, "biases", &Array1::<f32>::zeros(0));
        record.put_at(model, "summaries/count", &0_usize);
    });
    record.extend_groups("classes/count", |record, model| {
        add_empty_preparation(record, model, "classes/0/frame/centre");
        record.put_at(model, "raw/count", &0_usize);
    });
    // No classifier was calibrated.
    for marker in ["votes", "cost", "classes/count"] {
        record.extend_groups(marker, |record, model| record.put_at(model, "sharpness", &0.0_f32));
    }
}

/// Preprocessing without a stage, for rows as wide as the entry `centre` of the group `at`.
fn add_empty_preparation(record: &mut Record, at: &str, centre: &str) {
    let columns = record.get_at::<Array1<f32>>(at, centre).map_or(0, |centre| centre.len());
    record.put_at(at, "preparation/columns", &columns);
    record.put_at(at, "preparation/stages/count", &0_usize);
}

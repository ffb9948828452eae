//! Records of earlier format versions, brought up to date before any method sees them.
//!
//! Model files, checkpoints and serde all pass through this one list. A model may lie anywhere in a
//! record (within an image model, a class, a step), so a migration finds it by its entries.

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
}

//! The entries under which this crate's models are stored.

use seeding::Findings;
use training::{Record, Result, Stored};

use crate::KFlatsModel;

training::serde_as_stored!(KFlatsModel);

impl Stored for KFlatsModel {
    fn put(&self, record: &mut Record, at: &str) {
        let (frame, flats) = self.parts();
        record.put_at(at, "frame", frame);
        record.put_list(at, "flats", flats);
        record.put_at(at, "dim", &self.dim());
        record.put_at(at, "seeding", &self.seeding().to_owned());
        record.put_at(at, "history", self.history());
        self.findings.put(record, at);
    }

    fn get(record: &Record, at: &str) -> Result<Self> {
        let (frame, flats, dim) =
            (record.get_at(at, "frame")?, record.get_at(at, "flats")?, record.get_at(at, "dim")?);
        Self::from_parts(
            frame,
            flats,
            dim,
            record.get_at(at, "seeding")?,
            record.get_at(at, "history")?,
            Findings::get(record, at)?,
        )
    }
}

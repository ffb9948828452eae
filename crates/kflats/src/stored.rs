//! The entries under which this crate's models are stored.

use training::{Record, Result, Stored, stored_by_field};

use crate::flat::Flat;
use crate::{KFlatsClassifierModel, KFlatsModel};

training::serde_as_stored!(KFlatsModel, KFlatsClassifierModel);

stored_by_field!(Flat { anchor, basis, variances });

impl Stored for KFlatsModel {
    fn put(&self, record: &mut Record, at: &str) {
        let (frame, flats) = self.parts();
        record.put_at(at, "frame", frame);
        record.put_list(at, "flats", flats);
        record.put_at(at, "dim", &self.dim());
        record.put_at(at, "seeding", &self.seeding().to_owned());
        record.put_at(at, "history", self.history());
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
        )
    }
}

impl Stored for KFlatsClassifierModel {
    fn put(&self, record: &mut Record, at: &str) {
        record.put_list(at, "classes", self.classes());
    }

    fn get(record: &Record, at: &str) -> Result<Self> {
        Self::from_parts(record.get_at(at, "classes")?)
    }
}

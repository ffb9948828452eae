//! The entries under which this crate's models are stored.

use seeding::Findings;
use training::{Record, Result, Stored};

use crate::{KRbmModel, TwoLevelModel};

training::serde_as_stored!(KRbmModel, TwoLevelModel);

impl Stored for KRbmModel {
    fn put(&self, record: &mut Record, at: &str) {
        let (frame, machines, plan) = self.parts();
        record.put_at(at, "frame", frame);
        record.put_list(at, "machines", machines);
        record.put_at(at, "learning", plan);
        record.put_at(at, "seeding", &self.seeding().to_owned());
        record.put_at(at, "history", self.history());
        self.findings.put(record, at);
    }

    fn get(record: &Record, at: &str) -> Result<Self> {
        let (frame, machines) = (record.get_at(at, "frame")?, record.get_at(at, "machines")?);
        let (plan, seeding) = (record.get_at(at, "learning")?, record.get_at(at, "seeding")?);
        Self::from_parts(
            frame,
            machines,
            plan,
            seeding,
            record.get_at(at, "history")?,
            Findings::get(record, at)?,
        )
    }
}

impl Stored for TwoLevelModel {
    fn put(&self, record: &mut Record, at: &str) {
        self.first_level().put(record, at);
        record.put_at(at, "words", &self.words());
        record.put_list(at, "vocabularies", self.vocabularies());
    }

    fn get(record: &Record, at: &str) -> Result<Self> {
        Self::from_parts(
            KRbmModel::get(record, at)?,
            record.get_at(at, "words")?,
            record.get_at(at, "vocabularies")?,
        )
    }
}

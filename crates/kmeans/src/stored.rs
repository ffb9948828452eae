//! The entries under which this crate's models are stored.

use training::{Record, Result, Stored};

use crate::{GmmModel, KMeansModel};

training::serde_as_stored!(KMeansModel, GmmModel);

impl Stored for KMeansModel {
    fn put(&self, record: &mut Record, at: &str) {
        let (frame, centres) = self.parts();
        record.put_at(at, "frame", frame);
        record.put_at(at, "centres", centres);
        record.put_at(at, "history", self.history());
    }

    fn get(record: &Record, at: &str) -> Result<Self> {
        Self::from_parts(
            record.get_at(at, "frame")?,
            record.get_at(at, "centres")?,
            record.get_at(at, "history")?,
        )
    }
}

impl Stored for GmmModel {
    fn put(&self, record: &mut Record, at: &str) {
        let (frame, means, variances) = self.parts();
        record.put_at(at, "frame", frame);
        record.put_at(at, "priors", self.priors());
        record.put_at(at, "means", means);
        record.put_at(at, "variances", variances);
        record.put_at(at, "history", self.history());
    }

    fn get(record: &Record, at: &str) -> Result<Self> {
        Self::from_parts(
            record.get_at(at, "frame")?,
            record.get_at(at, "priors")?,
            record.get_at(at, "means")?,
            record.get_at(at, "variances")?,
            record.get_at(at, "history")?,
        )
    }
}

//! The entries under which this crate's models are stored.

use training::{Record, Result, Stored};

use crate::LinearSvmModel;

training::serde_as_stored!(LinearSvmModel);

impl Stored for LinearSvmModel {
    fn put(&self, record: &mut Record, at: &str) {
        let (frame, weights, bias) = self.parts();
        record.put_at(at, "frame", frame);
        record.put_at(at, "weights", weights);
        record.put_at(at, "bias", bias);
        record.put_at(at, "cost", &self.cost());
        record.put_at(at, "converged", &self.converged());
        record.put_at(at, "sharpness", &self.sharpness);
    }

    fn get(record: &Record, at: &str) -> Result<Self> {
        let (frame, weights, bias) = (
            record.get_at(at, "frame")?,
            record.get_at(at, "weights")?,
            record.get_at(at, "bias")?,
        );
        Self::from_parts(
            frame,
            weights,
            bias,
            record.get_at(at, "cost")?,
            record.get_at(at, "converged")?,
            record.get_at(at, "sharpness")?,
        )
    }
}

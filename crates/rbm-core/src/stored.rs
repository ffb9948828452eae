//! The entries under which this crate's models are stored.

use training::{Record, Result, Stored, stored_by_field};

use crate::RbmModel;
use crate::learning::Plan;
use crate::machine::Machine;

training::serde_as_stored!(RbmModel);

stored_by_field!(Machine { visible, weights, visible_bias, hidden_bias });
stored_by_field!(Plan { batch, rate, momentum, weight_decay, sample_hidden });

impl Stored for RbmModel {
    fn put(&self, record: &mut Record, at: &str) {
        let (frame, machine, plan) = self.parts();
        record.put_at(at, "frame", frame);
        record.put_at(at, "machine", machine);
        record.put_at(at, "learning", plan);
        record.put_at(at, "history", self.history());
    }

    fn get(record: &Record, at: &str) -> Result<Self> {
        let (frame, machine) = (record.get_at(at, "frame")?, record.get_at(at, "machine")?);
        Self::from_parts(
            frame,
            machine,
            record.get_at(at, "learning")?,
            record.get_at(at, "history")?,
        )
    }
}

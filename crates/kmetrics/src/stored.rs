//! The entries under which this crate's models are stored.

use training::{Record, Result, Stored, stored_by_field};

use crate::lift::Lift;
use crate::{Chosen, Join, KMetricsModel};

training::serde_as_stored!(KMetricsModel);

stored_by_field!(Lift { centre, factors, constant, appends_length });
stored_by_field!(Chosen {
    k,
    dim,
    constant,
    own_margin,
    other_margin,
    own_weight,
    other_weight,
    rate,
    noise,
    push,
    epochs,
    restarts
});

impl Stored for KMetricsModel {
    fn put(&self, record: &mut Record, at: &str) {
        let (lift, metrics, join) = self.parts();
        record.put_at(at, "lift", lift);
        record.put_at(at, "metrics", metrics);
        record.put_at(at, "chosen", self.chosen());
        record.put_at(at, "votes", &(join == Join::Vote));
        record.put_at(at, "history", self.history());
    }

    fn get(record: &Record, at: &str) -> Result<Self> {
        let (lift, metrics) = (record.get_at(at, "lift")?, record.get_at(at, "metrics")?);
        let join = if record.get_at(at, "votes")? { Join::Vote } else { Join::Average };
        Self::from_parts(
            lift,
            metrics,
            record.get_at(at, "chosen")?,
            join,
            record.get_at(at, "history")?,
        )
    }
}

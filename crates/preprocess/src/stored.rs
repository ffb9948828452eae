//! The entries under which this crate's models are stored.

use training::{Record, Result, Stored};

use crate::{Stage, Transform};

training::serde_as_stored!(Transform);

impl Stored for Stage {
    fn put(&self, record: &mut Record, at: &str) {
        let kind = match self {
            Self::Shift(centre) => {
                record.put_at(at, "centre", centre);
                "shift"
            }
            Self::Scale(factors) => {
                record.put_at(at, "factors", factors);
                "scale"
            }
            Self::Normalize => "normalize",
            Self::Project { centre, matrix } => {
                record.put_at(at, "centre", centre);
                record.put_at(at, "matrix", matrix);
                "project"
            }
        };
        record.put_at(at, "kind", &kind.to_owned());
    }

    fn get(record: &Record, at: &str) -> Result<Self> {
        Ok(match record.get_at::<String>(at, "kind")?.as_str() {
            "shift" => Self::Shift(record.get_at(at, "centre")?),
            "scale" => Self::Scale(record.get_at(at, "factors")?),
            "normalize" => Self::Normalize,
            "project" => Self::Project {
                centre: record.get_at(at, "centre")?,
                matrix: record.get_at(at, "matrix")?,
            },
            kind => {
                return Err(Record::invalid(at, format!("is of the unknown kind `{kind}`")));
            }
        })
    }
}

impl Stored for Transform {
    fn put(&self, record: &mut Record, at: &str) {
        record.put_at(at, "columns", &self.columns());
        record.put_list(at, "stages", self.stages());
    }

    fn get(record: &Record, at: &str) -> Result<Self> {
        Self::from_stages(record.get_at(at, "columns")?, record.get_at(at, "stages")?)
    }
}

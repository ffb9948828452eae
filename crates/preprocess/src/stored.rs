//! The entries under which this crate's models are stored.

use ndarray::Array1;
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
            Self::Fill(values) => {
                record.put_at(at, "values", values);
                "fill"
            }
            Self::Normalize => "normalize",
            Self::Shares => "shares",
            Self::Root => "root",
            Self::Log => "log",
            Self::Clamp { low, high } => {
                record.put_at(at, "low", low);
                record.put_at(at, "high", high);
                "clamp"
            }
            Self::Bound { low, high, reach } => {
                record.put_at(at, "low", low);
                record.put_at(at, "high", high);
                record.put_at(at, "reach", reach);
                "bound"
            }
            Self::Expand(expansion) => {
                expansion.put(record, at);
                "expand"
            }
            Self::Select { columns, kept } => {
                record.put_at(at, "columns", columns);
                record.put_at(
                    at,
                    "kept",
                    &kept.iter().map(|&column| column as i64).collect::<Array1<i64>>(),
                );
                "select"
            }
            Self::Join(chains) => {
                record.put_at(at, "chains", chains);
                "join"
            }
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
            "fill" => Self::Fill(record.get_at(at, "values")?),
            "normalize" => Self::Normalize,
            "shares" => Self::Shares,
            "root" => Self::Root,
            "log" => Self::Log,
            "clamp" => {
                Self::Clamp { low: record.get_at(at, "low")?, high: record.get_at(at, "high")? }
            }
            "bound" => Self::Bound {
                low: record.get_at(at, "low")?,
                high: record.get_at(at, "high")?,
                reach: record.get_at(at, "reach")?,
            },
            "expand" => Self::Expand(Stored::get(record, at)?),
            "select" => Self::Select {
                columns: record.get_at(at, "columns")?,
                kept: record
                    .get_at::<Array1<i64>>(at, "kept")?
                    .mapv(|column| column as usize)
                    .to_vec(),
            },
            "join" => Self::Join(record.get_at(at, "chains")?),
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

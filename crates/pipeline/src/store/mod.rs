//! The model file. `docs/model-files.md` describes each entry; a change to any needs a new version
//! and a migration.

mod images;

use std::path::Path;

use dataio::Archive;
use preprocess::Transform;
use training::{Record, Stored};

use crate::model::Model;
use crate::{Pipeline, Result};

const MODEL: Archive = Archive::new("model", training::with_serde::MODEL_VERSION);

impl Pipeline {
    /// Writes one HDF5 file, whole or not at all.
    pub fn save(&self, path: &Path) -> Result<()> {
        Ok(MODEL.save(&self.to_record(), path)?)
    }

    pub(crate) fn to_record(&self) -> Record {
        let mut record = Record::default();
        record.put_text("method", self.method());
        record.put_texts("labels", &self.names);
        record.put_json("settings", &self.settings);
        record.put_json("tuning", &self.tuning);
        record.put_json("schema", &self.schema);
        self.transform.put(&mut record, "preprocessing");
        match &self.model {
            Model::KMeans(model) => model.put(&mut record, "model"),
            Model::KFlats(model) => model.put(&mut record, "model"),
            Model::KRbm(model) => model.put(&mut record, "model"),
            Model::TwoLevel(model) => model.put(&mut record, "model"),
            Model::Rbm(model) => model.put(&mut record, "model"),
            Model::KMetrics(model) => model.put(&mut record, "model"),
            Model::KFlatsClassifier(model) => model.put(&mut record, "model"),
            Model::KRbmClassifier(model) => model.put(&mut record, "model"),
            Model::Svm(model) => model.put(&mut record, "model"),
        }
        record
    }

    /// Reads a model file. One that is damaged, or from a newer release, is refused.
    pub fn load(path: &Path) -> Result<Self> {
        load(path, Self::from_record)
    }

    fn from_record(record: &Record) -> training::Result<Self> {
        let model = match record.get_text("method")? {
            "kmeans" => Model::KMeans(Stored::get(record, "model")?),
            "kflats" => Model::KFlats(Stored::get(record, "model")?),
            "krbm" => Model::KRbm(Stored::get(record, "model")?),
            "krbm-words" => Model::TwoLevel(Stored::get(record, "model")?),
            "rbm" => Model::Rbm(Stored::get(record, "model")?),
            "kmetrics" => Model::KMetrics(Stored::get(record, "model")?),
            "kflats-classifier" => Model::KFlatsClassifier(Stored::get(record, "model")?),
            "krbm-classifier" => Model::KRbmClassifier(Stored::get(record, "model")?),
            "svm" => Model::Svm(Stored::get(record, "model")?),
            method => {
                return Err(Record::invalid("method", format!("is `{method}`, which is unknown")));
            }
        };
        let (transform, names) =
            (Transform::get(record, "preprocessing")?, record.get_texts("labels")?.to_vec());
        training::check::parts(
            transform.output_columns() == model.columns() && names.len() == model.label_count(),
            model.method(),
        )?;
        let (schema, settings) = (record.get_json("schema")?, record.get_json("settings")?);
        Ok(Self {
            transform,
            model,
            names,
            schema,
            settings,
            tuning: record.get_json("tuning")?,
            warnings: Vec::new(),
        })
    }
}

fn load<T>(path: &Path, read: impl FnOnce(&Record) -> training::Result<T>) -> Result<T> {
    let (record, _version) = MODEL.load(path)?;
    Ok(read(&record).map_err(|error| Archive::invalid(path, error))?)
}

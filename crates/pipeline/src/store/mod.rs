//! The model file. `docs/model-files.md` describes each entry; a change to any needs a new version
//! and a migration.

mod classifiers;
mod clusterers;
mod common;
mod images;

use std::path::Path;

use dataio::Archive;
use preprocess::Transform;

use self::common::Stored;
use crate::model::Model;
use crate::{Error, Pipeline, Result};

const KIND: &str = "model";
const VERSION: u32 = 1;

impl Pipeline {
    /// Writes one HDF5 file, whole or not at all.
    pub fn save(&self, path: &Path) -> Result<()> {
        let mut archive = Archive::new();
        archive.put_text("method", self.method());
        archive.put_texts("labels", &self.names);
        common::put_json(&mut archive, "settings", &self.settings);
        common::put_json(&mut archive, "tuning", &self.tuning);
        common::put_json(&mut archive, "schema", &self.schema);
        self.transform.put(&mut archive, "preprocessing");
        match &self.model {
            Model::KMeans(model) => model.put(&mut archive, "model"),
            Model::KFlats(model) => model.put(&mut archive, "model"),
            Model::KRbm(model) => model.put(&mut archive, "model"),
            Model::TwoLevel(model) => model.put(&mut archive, "model"),
            Model::Rbm(model) => model.put(&mut archive, "model"),
            Model::KMetrics(model) => model.put(&mut archive, "model"),
            Model::KFlatsClassifier(model) => model.put(&mut archive, "model"),
            Model::KRbmClassifier(model) => model.put(&mut archive, "model"),
            Model::Svm(model) => model.put(&mut archive, "model"),
        }
        Ok(archive.save(path, KIND, VERSION)?)
    }

    /// Reads a model file. One that is damaged, or from a newer release, is refused.
    pub fn load(path: &Path) -> Result<Self> {
        let (archive, _version) = Archive::load(path, KIND, VERSION)?;
        Self::from_archive(&archive).map_err(|error| match error {
            Error::Method(error) => archive.invalid(error).into(),
            error => error,
        })
    }

    fn from_archive(archive: &Archive) -> Result<Self> {
        let model = match archive.get_text("method")? {
            "kmeans" => Model::KMeans(Stored::get(archive, "model")?),
            "kflats" => Model::KFlats(Stored::get(archive, "model")?),
            "krbm" => Model::KRbm(Stored::get(archive, "model")?),
            "krbm-words" => Model::TwoLevel(Stored::get(archive, "model")?),
            "rbm" => Model::Rbm(Stored::get(archive, "model")?),
            "kmetrics" => Model::KMetrics(Stored::get(archive, "model")?),
            "kflats-classifier" => Model::KFlatsClassifier(Stored::get(archive, "model")?),
            "krbm-classifier" => Model::KRbmClassifier(Stored::get(archive, "model")?),
            "svm" => Model::Svm(Stored::get(archive, "model")?),
            method => {
                return Err(archive.invalid(format!("its method `{method}` is unknown")).into());
            }
        };
        let (transform, names) =
            (Transform::get(archive, "preprocessing")?, archive.get_texts("labels")?.to_vec());
        training::check::parts(
            transform.output_columns() == model.columns() && names.len() == model.label_count(),
            model.method(),
        )?;
        let (schema, settings) =
            (common::get_json(archive, "schema")?, common::get_json(archive, "settings")?);
        Ok(Self {
            transform,
            model,
            names,
            schema,
            settings,
            tuning: common::get_json(archive, "tuning")?,
            warnings: Vec::new(),
        })
    }
}

//! The model file. `docs/model-files.md` describes each entry; a change to any needs a migration.

use std::path::Path;

use bow::Embedding;
use dataio::{Archive, Schema};
use preprocess::Transform;
use training::{FORMAT_VERSION, Record, Stored};

use crate::novelty::Novelty;
use crate::{METHODS, Method, Pipeline, Result};

pub const MODEL: Archive = Archive::new("model", FORMAT_VERSION);

impl Pipeline {
    /// Writes one HDF5 file, whole or not at all.
    pub fn save(&self, path: &Path) -> Result<()> {
        let mut record = Record::default();
        record.put_text("method", self.method.name);
        record.put_texts("labels", &self.names);
        record.put_json("settings", &self.settings);
        record.put_json("tuning", &self.tuning);
        self.images.iter().for_each(|images| images.put(&mut record, "images"));
        self.embedding.iter().for_each(|embedding| embedding.put(&mut record, "embedding"));
        if self.method.takes_rows() {
            record.put_json("schema", &self.schema);
            self.transform.put(&mut record, "preprocessing");
        }
        self.novelty.iter().for_each(|novelty| novelty.put(&mut record, "novelty"));
        self.provenance.iter().for_each(|provenance| record.put_json("provenance", provenance));
        self.model.store(&mut record, "model");
        Ok(MODEL.save(&record, path)?)
    }

    /// Reads a model file. One that is damaged, or from a newer release, is refused.
    pub fn load(path: &Path) -> Result<Self> {
        Self::load_among(METHODS, path)
    }

    /// As [`load`](Self::load), with another registry.
    pub fn load_among(methods: &[Method], path: &Path) -> Result<Self> {
        let (record, version) = MODEL.load(path)?;
        Ok(Self::from_record(methods, &record.migrate(version))
            .map_err(|error| Archive::invalid(path, error))?)
    }

    fn from_record(methods: &[Method], record: &Record) -> training::Result<Self> {
        let method = Method::named(methods, record.get_text("method")?)?;
        let (model, names) =
            ((method.load)(record, "model")?, record.get_texts("labels")?.to_vec());
        let embedding = record
            .has_group("embedding")
            .then(|| Embedding::get(record, "embedding"))
            .transpose()?;
        let takes_images = embedding.is_some() || !method.takes_rows();
        let images = takes_images.then(|| Stored::get(record, "images")).transpose()?;
        let (transform, schema) = if method.takes_rows() {
            (Transform::get(record, "preprocessing")?, record.get_json("schema")?)
        } else {
            let columns = model.columns();
            (Transform::from_stages(columns, Vec::new())?, Schema::new(columns))
        };
        let fits = transform.output_columns() == model.columns()
            && names.len() == model.label_count()
            && embedding.iter().all(|embedding| embedding.columns() == transform.columns());
        training::check::parts(fits, method.name)?;
        let (settings, tuning) = (record.get_json("settings")?, record.get_json("tuning")?);
        let novelty =
            record.has_group("novelty").then(|| Novelty::get(record, "novelty")).transpose()?;
        training::check::parts(
            novelty.iter().all(|novelty| novelty.suits(transform.columns())),
            "novelty",
        )?;
        let provenance = record
            .get_text("provenance")
            .is_ok()
            .then(|| record.get_json("provenance"))
            .transpose()?;
        Ok(Self {
            images,
            embedding: embedding.map(Into::into),
            schema,
            tuning,
            novelty: novelty.map(Into::into),
            provenance,
            ..Self::new(method, transform, model, names, settings)
        })
    }
}

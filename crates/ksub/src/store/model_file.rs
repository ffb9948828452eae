//! The model file. `docs/model-files.md` describes each entry; a change to any needs a migration.

use std::path::Path;
use std::sync::Arc;

use atlas::Atlas;
use dataio::{Archive, Schema};
use preprocess::Transform;
use training::{FORMAT_VERSION, Record, Stored, check};

use super::fingerprint;
use crate::column_summary::ColumnSummary;
use crate::error::{About, Result};
use crate::featurizer::Featurizer;
use crate::methods::method::{Method, Samples};
use crate::methods::registry::METHODS;
use crate::names::Names;
use crate::novelty::Novelty;
use crate::pipeline::Pipeline;
use crate::write::target::{Content, Target};

const MODEL: Archive = Archive::new("model", FORMAT_VERSION);

impl Pipeline {
    /// Writes one HDF5 file, whole or not at all. It replaces only a model, unless the target says otherwise.
    pub fn save(&self, target: impl Into<Target>) -> Result<()> {
        self.method.check_has_model()?;
        Ok(MODEL.save(&self.to_record(), target.into().checked(Content::Model)?)?)
    }

    /// Reads a model file. One that is damaged, or from a newer release, is refused.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_among(METHODS, path.as_ref())
    }

    /// As [`load`](Self::load), with another registry.
    pub fn load_among(methods: &[Method], path: &Path) -> Result<Self> {
        let (record, version) = MODEL.load(path)?;
        let (record, invalid) = (record.migrate(version), |error| Archive::invalid(path, error));
        let method = Method::named(methods, record.get_text("method").map_err(invalid)?);
        let pipeline =
            Self::from_record(method.about(path.display())?, &record).map_err(invalid)?;
        pipeline.method.check_has_model().about(path.display())?;
        Ok(Self { file: Some(path.into()), ..pipeline })
    }

    /// Whether `path` starts as a model file or a checkpoint does.
    pub fn is_stored_in(path: &Path) -> bool {
        Archive::is_archive(path)
    }

    /// Of the entries as its file has them, so that no migration changes the mark.
    pub(crate) fn fingerprint(&self) -> Result<String> {
        let stored = self.file.as_ref().map(|file| MODEL.load(file)).transpose()?;
        let record = stored.map_or_else(|| self.to_record(), |(record, _)| record);
        Ok(fingerprint::of_bytes(&serde_json::to_vec(&record).expect("a record has text keys")))
    }

    fn to_record(&self) -> Record {
        let mut record = Record::default();
        record.put_text("method", self.method.name);
        record.put_texts("labels", &self.names);
        record.put_json("settings", &self.settings);
        record.put_json("tuning", &self.tuning);
        self.featurizer.store(&mut record);
        if self.method.samples == Samples::Rows {
            record.put_json("schema", &self.schema);
            self.transform.put(&mut record, "preprocessing");
        }
        self.novelty.iter().for_each(|novelty| novelty.put(&mut record, "novelty"));
        self.column_summary.iter().for_each(|summary| summary.put(&mut record, "column_summary"));
        self.importance.iter().for_each(|rises| record.put_json("importance", rises));
        self.atlas.iter().for_each(|atlas| atlas.put(&mut record, "map"));
        self.cluster_names.iter().for_each(|names| record.put_json("groups", &**names));
        self.provenance.iter().for_each(|provenance| record.put_json("provenance", provenance));
        self.model.store(&mut record, "model");
        record
    }

    fn from_record(method: Method, record: &Record) -> training::Result<Self> {
        let (model, names) =
            ((method.load)(record, "model")?, record.get_texts("labels")?.to_vec());
        let (transform, schema) = match method.samples {
            Samples::Rows => (Transform::get(record, "preprocessing")?, record.get_json("schema")?),
            _ => (Transform::identity(model.columns()), Schema::new(model.columns())),
        };
        let (columns, schema): (_, Schema) = (transform.columns(), schema);
        let featurizer = Featurizer::load(record, &model, columns)?;
        let coder = featurizer.coder();
        let importance: Option<Vec<f64>> = optional_json(record, "importance")?;
        let column_summary: Option<ColumnSummary> = Stored::get(record, "column_summary")?;
        let cluster_names: Option<Names> = optional_json(record, "groups")?;
        let fits = transform.output_columns() == model.columns()
            && names.len() == model.label_count()
            && schema.width == coder.map_or(columns, |coder| coder.codings().len())
            && coder
                .is_none_or(|coder| coder.output_columns() == columns && schema.names.is_some())
            && schema.names.iter().all(|names| names.len() == schema.width)
            && importance.iter().all(|rises| rises.len() == schema.width)
            && cluster_names.iter().all(|names| names.suit(&*model))
            && column_summary.iter().all(|summary| summary.suits(columns));
        check::parts(fits, method.name)?;
        let novelty =
            record.has_group("novelty").then(|| Novelty::get(record, "novelty")).transpose()?;
        check::parts(novelty.iter().all(|novelty| novelty.suits(columns)), "novelty")?;
        Ok(Self {
            featurizer,
            importance,
            column_summary,
            atlas: Option::<Atlas>::get(record, "map")?.map(Arc::new),
            cluster_names: cluster_names.map(Arc::new),
            schema,
            tuning: record.get_json("tuning")?,
            novelty: novelty.map(Arc::new),
            provenance: optional_json(record, "provenance")?,
            ..Self::new(method, transform, model, names, record.get_json("settings")?)
        })
    }
}

fn optional_json<T: serde::de::DeserializeOwned>(
    record: &Record,
    name: &str,
) -> training::Result<Option<T>> {
    record.get_text(name).is_ok().then(|| record.get_json(name)).transpose()
}

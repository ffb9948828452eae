//! The entries of the image models. `docs/images.md` describes them.

use std::path::Path;

use bow::BowModel;
use training::{Record, Stored};

use super::{MODEL, load};
use crate::images::{AnyModel, ImageClassifier, ImageModel, ObjectFinder};
use crate::{Pipeline, Result};

impl AnyModel {
    /// Reads a model file. One that is damaged, or from a newer release, is refused.
    pub fn load(path: &Path) -> Result<Self> {
        load(path, |record| match record.get_text("method")? {
            "bow" | "pixels" => ImageModel::from_record(record).map(Self::Images),
            _ => Pipeline::from_record(record).map(|pipeline| Self::Rows(pipeline.into())),
        })
    }
}

impl ImageModel {
    /// Writes one HDF5 file, whole or not at all.
    pub fn save(&self, path: &Path) -> Result<()> {
        let mut record = Record::default();
        record.put_text("method", self.method());
        record.put_json("settings", self.settings());
        match self {
            Self::Bow(classifier) => {
                record.put_texts("labels", &classifier.names);
                classifier.longest_side.put(&mut record, "longest_side");
                classifier.multi_label.put(&mut record, "multi_label");
                classifier.model.put(&mut record, "model");
            }
            Self::Pixels(finder) => {
                finder.longest_side.put(&mut record, "longest_side");
                finder.model.put(&mut record, "model");
            }
        }
        Ok(MODEL.save(&record, path)?)
    }

    fn from_record(record: &Record) -> training::Result<Self> {
        let (settings, longest_side) =
            (record.get_json("settings")?, usize::get(record, "longest_side")?);
        if record.get_text("method")? == "pixels" {
            return Ok(Self::Pixels(
                ObjectFinder { model: Stored::get(record, "model")?, longest_side, settings }
                    .into(),
            ));
        }
        let (model, names) =
            (BowModel::get(record, "model")?, record.get_texts("labels")?.to_vec());
        training::check::parts(names.len() == model.svm().classes(), "image")?;
        let multi_label = bool::get(record, "multi_label")?;
        Ok(Self::Bow(ImageClassifier { model, names, longest_side, multi_label, settings }.into()))
    }
}

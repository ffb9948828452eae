//! The entries of the image models. `docs/images.md` describes them.

use std::path::Path;

use bow::{BowModel, Codebook, Encoder, Standardiser};
use dataio::Archive;
use kmeans::GmmModel;
use pixels::{PixelsModel, Scorer};

use super::common::{Group, Stored, get_json, get_list, put_json, put_list, stored_by_field};
use super::{KIND, VERSION};
use crate::images::{AnyModel, ImageClassifier, ImageModel, ObjectFinder};
use crate::{Error, Pipeline, Result};

impl AnyModel {
    /// Reads a model file. One that is damaged, or from a newer release, is refused.
    pub fn load(path: &Path) -> Result<Self> {
        let (archive, _version) = Archive::load(path, KIND, VERSION)?;
        let read = match archive.get_text("method")? {
            "bow" | "pixels" => ImageModel::from_archive(&archive).map(Self::Images),
            _ => Pipeline::from_archive(&archive).map(|pipeline| Self::Rows(pipeline.into())),
        };
        read.map_err(|error| match error {
            Error::Method(error) => archive.invalid(error).into(),
            error => error,
        })
    }
}

impl ImageModel {
    /// Writes one HDF5 file, whole or not at all.
    pub fn save(&self, path: &Path) -> Result<()> {
        let mut archive = Archive::new();
        archive.put_text("method", self.method());
        put_json(&mut archive, "settings", self.settings());
        match self {
            Self::Bow(classifier) => {
                archive.put_texts("labels", &classifier.names);
                classifier.longest_side.put(&mut archive, "longest_side");
                classifier.multi_label.put(&mut archive, "multi_label");
                classifier.model.put(&mut archive, "model");
            }
            Self::Pixels(finder) => {
                finder.longest_side.put(&mut archive, "longest_side");
                finder.model.put(&mut archive, "model");
            }
        }
        Ok(archive.save(path, KIND, VERSION)?)
    }

    fn from_archive(archive: &Archive) -> Result<Self> {
        let (settings, longest_side) =
            (get_json(archive, "settings")?, usize::get(archive, "longest_side")?);
        if archive.get_text("method")? == "pixels" {
            return Ok(Self::Pixels(
                ObjectFinder { model: Stored::get(archive, "model")?, longest_side, settings }
                    .into(),
            ));
        }
        let (model, names) =
            (BowModel::get(archive, "model")?, archive.get_texts("labels")?.to_vec());
        training::check::parts(names.len() == model.svm().classes(), "image")?;
        let multi_label = bool::get(archive, "multi_label")?;
        Ok(Self::Bow(ImageClassifier { model, names, longest_side, multi_label, settings }.into()))
    }
}

impl Stored for BowModel {
    fn put(&self, archive: &mut Archive, at: &str) {
        let (transform, position_scale, codebook) = self.encoder().parts();
        put_json(archive, &format!("{at}/recipe"), self.encoder().recipe());
        archive.put_at(at, "descriptors", transform);
        archive.put_at(at, "position_scale", &position_scale);
        archive.put_at(at, "vocabulary", codebook);
        archive.put_at(at, "svm", self.svm());
    }

    fn get(archive: &Archive, at: &str) -> Result<Self> {
        let encoder = Encoder::from_parts(
            get_json(archive, &format!("{at}/recipe"))?,
            archive.get_at(at, "descriptors")?,
            archive.get_at(at, "position_scale")?,
            archive.get_at(at, "vocabulary")?,
        )?;
        Ok(Self::from_parts(encoder, archive.get_at(at, "svm")?)?)
    }
}

impl Stored for Codebook {
    fn put(&self, archive: &mut Archive, at: &str) {
        let kind = match self {
            Self::Centres(model) => {
                model.put(archive, at);
                "kmeans"
            }
            Self::TwoLevel(model) => {
                model.put(archive, at);
                "krbm-words"
            }
            Self::Mixture(model) => {
                model.put(archive, at);
                "gmm"
            }
            Self::Machines(model, moments) => {
                model.put(archive, at);
                put_list(archive, at, "moments", moments);
                "krbm"
            }
        };
        archive.put_at(at, "kind", &kind.to_owned());
    }

    fn get(archive: &Archive, at: &str) -> Result<Self> {
        Ok(match archive.get_at::<String>(at, "kind")?.as_str() {
            "kmeans" => Self::Centres(Stored::get(archive, at)?),
            "krbm-words" => Self::TwoLevel(Stored::get(archive, at)?),
            "gmm" => Self::Mixture(Stored::get(archive, at)?),
            "krbm" => Self::Machines(Stored::get(archive, at)?, get_list(archive, at, "moments")?),
            kind => {
                return Err(archive.invalid(format!("its vocabulary `{kind}` is unknown")).into());
            }
        })
    }
}

stored_by_field!(Standardiser { prior, mean, whitening, residual_gains });

impl Stored for GmmModel {
    fn put(&self, archive: &mut Archive, at: &str) {
        let (frame, means, variances) = self.parts();
        archive.put_at(at, "frame", frame);
        archive.put_at(at, "priors", self.priors());
        archive.put_at(at, "means", means);
        archive.put_at(at, "variances", variances);
        archive.put_at(at, "history", self.history());
    }

    fn get(archive: &Archive, at: &str) -> Result<Self> {
        Ok(Self::from_parts(
            archive.get_at(at, "frame")?,
            archive.get_at(at, "priors")?,
            archive.get_at(at, "means")?,
            archive.get_at(at, "variances")?,
            archive.get_at(at, "history")?,
        )?)
    }
}

impl Stored for PixelsModel {
    fn put(&self, archive: &mut Archive, at: &str) {
        let (transform, scorer, spread) = self.parts();
        put_json(archive, &format!("{at}/recipe"), self.recipe());
        archive.put_at(at, "descriptors", transform);
        archive.put_at(at, "spread", &spread);
        match scorer {
            Scorer::KMetrics(model) => archive.put_at(at, "kmetrics", model),
            Scorer::Svm(model) => archive.put_at(at, "svm", model),
        }
    }

    fn get(archive: &Archive, at: &str) -> Result<Self> {
        let recipe: pixels::Recipe = get_json(archive, &format!("{at}/recipe"))?;
        let scorer = match recipe.classifier {
            pixels::Classifier::Svm => Scorer::Svm(archive.get_at(at, "svm")?),
            _ => Scorer::KMetrics(archive.get_at(at, "kmetrics")?),
        };
        Ok(Self::from_parts(
            recipe,
            archive.get_at(at, "descriptors")?,
            scorer,
            archive.get_at(at, "spread")?,
        )?)
    }
}

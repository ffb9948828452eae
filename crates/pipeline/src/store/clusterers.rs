//! The entries of k-means, flats and RBMs.

use dataio::Archive;
use kflats::KFlatsModel;
use kflats::parts::Flat;
use kmeans::KMeansModel;
use krbm::{KRbmModel, TwoLevelModel};
use rbm_core::parts::{Machine, Plan};
use rbm_core::{RbmModel, Visible};

use super::common::{Group, Stored, get_list, put_list, stored_by_field};
use crate::Result;

stored_by_field!(Flat { anchor, basis, variances });
stored_by_field!(Machine { visible, weights, visible_bias, hidden_bias });
stored_by_field!(Plan { batch, rate, momentum, weight_decay, sample_hidden });

impl Stored for Visible {
    fn put(&self, archive: &mut Archive, at: &str) {
        archive.put_text(at, if *self == Self::Binary { "binary" } else { "gaussian" });
    }

    fn get(archive: &Archive, at: &str) -> Result<Self> {
        match archive.get_text(at)? {
            "binary" => Ok(Self::Binary),
            "gaussian" => Ok(Self::Gaussian),
            kind => Err(archive.invalid(format!("its visible units `{kind}` are unknown")).into()),
        }
    }
}

impl Stored for KMeansModel {
    fn put(&self, archive: &mut Archive, at: &str) {
        let (frame, centres) = self.parts();
        archive.put_at(at, "frame", frame);
        archive.put_at(at, "centres", centres);
        archive.put_at(at, "history", self.history());
    }

    fn get(archive: &Archive, at: &str) -> Result<Self> {
        Ok(Self::from_parts(
            archive.get_at(at, "frame")?,
            archive.get_at(at, "centres")?,
            archive.get_at(at, "history")?,
        )?)
    }
}

impl Stored for KFlatsModel {
    fn put(&self, archive: &mut Archive, at: &str) {
        let (frame, flats) = self.parts();
        archive.put_at(at, "frame", frame);
        put_list(archive, at, "flats", flats);
        archive.put_at(at, "dim", &self.dim());
        archive.put_at(at, "seeding", &self.seeding().to_owned());
        archive.put_at(at, "history", self.history());
    }

    fn get(archive: &Archive, at: &str) -> Result<Self> {
        let (frame, flats, dim) = (
            archive.get_at(at, "frame")?,
            get_list(archive, at, "flats")?,
            archive.get_at(at, "dim")?,
        );
        Ok(Self::from_parts(
            frame,
            flats,
            dim,
            archive.get_at(at, "seeding")?,
            archive.get_at(at, "history")?,
        )?)
    }
}

impl Stored for RbmModel {
    fn put(&self, archive: &mut Archive, at: &str) {
        let (frame, machine, plan) = self.parts();
        archive.put_at(at, "frame", frame);
        archive.put_at(at, "machine", machine);
        archive.put_at(at, "learning", plan);
        archive.put_at(at, "history", self.history());
    }

    fn get(archive: &Archive, at: &str) -> Result<Self> {
        let (frame, machine) = (archive.get_at(at, "frame")?, archive.get_at(at, "machine")?);
        Ok(Self::from_parts(
            frame,
            machine,
            archive.get_at(at, "learning")?,
            archive.get_at(at, "history")?,
        )?)
    }
}

impl Stored for KRbmModel {
    fn put(&self, archive: &mut Archive, at: &str) {
        let (frame, machines, plan) = self.parts();
        archive.put_at(at, "frame", frame);
        put_list(archive, at, "machines", machines);
        archive.put_at(at, "learning", plan);
        archive.put_at(at, "seeding", &self.seeding().to_owned());
        archive.put_at(at, "history", self.history());
    }

    fn get(archive: &Archive, at: &str) -> Result<Self> {
        let (frame, machines) = (archive.get_at(at, "frame")?, get_list(archive, at, "machines")?);
        let (plan, seeding) = (archive.get_at(at, "learning")?, archive.get_at(at, "seeding")?);
        Ok(Self::from_parts(frame, machines, plan, seeding, archive.get_at(at, "history")?)?)
    }
}

impl Stored for TwoLevelModel {
    fn put(&self, archive: &mut Archive, at: &str) {
        self.first_level().put(archive, at);
        archive.put_at(at, "words", &self.words());
        put_list(archive, at, "vocabularies", self.vocabularies());
    }

    fn get(archive: &Archive, at: &str) -> Result<Self> {
        Ok(Self::from_parts(
            KRbmModel::get(archive, at)?,
            archive.get_at(at, "words")?,
            get_list(archive, at, "vocabularies")?,
        )?)
    }
}

//! The entries of the classifiers.

use classify::{Join, LinearSvmModel};
use dataio::Archive;
use kflats::KFlatsClassifierModel;
use kmetrics::{Chosen, KMetricsModel, Lift};
use krbm::KRbmClassifierModel;

use super::common::{Group, Stored, get_list, put_list, stored_by_field};
use crate::Result;

stored_by_field!(Lift { centre, factors, constant, appends_length });

/// As `stored_by_field`, for a struct that other crates cannot build by a literal.
macro_rules! stored_from_default {
    ($type:ty { $($field:ident),* }) => {
        impl Stored for $type {
            fn put(&self, archive: &mut Archive, at: &str) {
                $(archive.put_at(at, stringify!($field), &self.$field);)*
            }

            fn get(archive: &Archive, at: &str) -> Result<Self> {
                let mut value = Self::default();
                $(value.$field = archive.get_at(at, stringify!($field))?;)*
                Ok(value)
            }
        }
    };
}

stored_from_default!(Chosen {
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
    fn put(&self, archive: &mut Archive, at: &str) {
        let (lift, metrics, join) = self.parts();
        archive.put_at(at, "lift", lift);
        archive.put_at(at, "metrics", metrics);
        archive.put_at(at, "chosen", self.chosen());
        archive.put_at(at, "votes", &(join == Join::Vote));
        archive.put_at(at, "history", self.history());
    }

    fn get(archive: &Archive, at: &str) -> Result<Self> {
        let (lift, metrics) = (archive.get_at(at, "lift")?, archive.get_at(at, "metrics")?);
        let join = if archive.get_at(at, "votes")? { Join::Vote } else { Join::Average };
        Ok(Self::from_parts(
            lift,
            metrics,
            archive.get_at(at, "chosen")?,
            join,
            archive.get_at(at, "history")?,
        )?)
    }
}

impl Stored for KFlatsClassifierModel {
    fn put(&self, archive: &mut Archive, at: &str) {
        put_list(archive, at, "classes", self.classes());
    }

    fn get(archive: &Archive, at: &str) -> Result<Self> {
        Ok(Self::from_parts(get_list(archive, at, "classes")?)?)
    }
}

impl Stored for KRbmClassifierModel {
    fn put(&self, archive: &mut Archive, at: &str) {
        put_list(archive, at, "classes", self.classes());
    }

    fn get(archive: &Archive, at: &str) -> Result<Self> {
        Ok(Self::from_parts(get_list(archive, at, "classes")?)?)
    }
}

impl Stored for LinearSvmModel {
    fn put(&self, archive: &mut Archive, at: &str) {
        let (frame, weights, bias) = self.parts();
        archive.put_at(at, "frame", frame);
        archive.put_at(at, "weights", weights);
        archive.put_at(at, "bias", bias);
        archive.put_at(at, "cost", &self.c());
        archive.put_at(at, "converged", &self.converged());
    }

    fn get(archive: &Archive, at: &str) -> Result<Self> {
        let (frame, weights, bias) = (
            archive.get_at(at, "frame")?,
            archive.get_at(at, "weights")?,
            archive.get_at(at, "bias")?,
        );
        Ok(Self::from_parts(
            frame,
            weights,
            bias,
            archive.get_at(at, "cost")?,
            archive.get_at(at, "converged")?,
        )?)
    }
}

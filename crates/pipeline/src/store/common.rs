//! The entries that many kinds of model share.

use dataio::Archive;
use ndarray::{Array1, Ix0, Ix1, arr0, aview1};
use preprocess::{Stage, Transform};
use serde::Serialize;
use serde::de::DeserializeOwned;
use training::{Epoch, Frame, History};

use crate::Result;

/// A value that lives under one name, or in one group, of an archive.
pub trait Stored: Sized {
    fn put(&self, archive: &mut Archive, at: &str);
    fn get(archive: &Archive, at: &str) -> Result<Self>;
}

/// Stores and fetches the members of a group by their short names.
pub trait Group {
    fn put_at(&mut self, at: &str, name: &str, value: &impl Stored);
    fn get_at<T: Stored>(&self, at: &str, name: &str) -> Result<T>;
}

impl Group for Archive {
    fn put_at(&mut self, at: &str, name: &str, value: &impl Stored) {
        value.put(self, &format!("{at}/{name}"));
    }

    fn get_at<T: Stored>(&self, at: &str, name: &str) -> Result<T> {
        T::get(self, &format!("{at}/{name}"))
    }
}

/// Stores a struct as a group with one member for each field.
macro_rules! stored_by_field {
    ($type:ty { $($field:ident),* }) => {
        impl Stored for $type {
            fn put(&self, archive: &mut Archive, at: &str) {
                $(archive.put_at(at, stringify!($field), &self.$field);)*
            }

            fn get(archive: &Archive, at: &str) -> Result<Self> {
                Ok(Self { $($field: archive.get_at(at, stringify!($field))?),* })
            }
        }
    };
}
pub(super) use stored_by_field;

pub fn put_json(archive: &mut Archive, name: &str, value: &impl Serialize) {
    archive.put_text(name, serde_json::to_string(value).expect("settings have text keys"));
}

pub fn get_json<T: DeserializeOwned>(archive: &Archive, name: &str) -> Result<T> {
    Ok(serde_json::from_str(archive.get_text(name)?)
        .map_err(|error| archive.invalid(format!("`{name}`: {error}")))?)
}

/// Stores a list as the groups `0`, `1`, … and their `count`.
pub fn put_list<T: Stored>(archive: &mut Archive, at: &str, name: &str, items: &[T]) {
    let at = format!("{at}/{name}");
    archive.put_at(&at, "count", &items.len());
    items
        .iter()
        .enumerate()
        .for_each(|(index, item)| archive.put_at(&at, &index.to_string(), item));
}

pub fn get_list<T: Stored>(archive: &Archive, at: &str, name: &str) -> Result<Vec<T>> {
    let at = format!("{at}/{name}");
    (0..archive.get_at::<usize>(&at, "count")?)
        .map(|index| archive.get_at(&at, &index.to_string()))
        .collect()
}

impl<D: ndarray::Dimension> Stored for ndarray::Array<f32, D> {
    fn put(&self, archive: &mut Archive, at: &str) {
        archive.put_f32(at, self);
    }

    fn get(archive: &Archive, at: &str) -> Result<Self> {
        Ok(archive.get_f32(at)?)
    }
}

impl Stored for Array1<f64> {
    fn put(&self, archive: &mut Archive, at: &str) {
        archive.put_f64(at, self);
    }

    fn get(archive: &Archive, at: &str) -> Result<Self> {
        Ok(archive.get_f64(at)?)
    }
}

impl Stored for f32 {
    fn put(&self, archive: &mut Archive, at: &str) {
        archive.put_f32(at, &arr0(*self));
    }

    fn get(archive: &Archive, at: &str) -> Result<Self> {
        Ok(archive.get_f32::<Ix0>(at)?.into_scalar())
    }
}

impl Stored for usize {
    fn put(&self, archive: &mut Archive, at: &str) {
        archive.put_i64(at, &arr0(*self as i64));
    }

    fn get(archive: &Archive, at: &str) -> Result<Self> {
        let value = archive.get_i64::<Ix0>(at)?.into_scalar();
        Ok(value.try_into().map_err(|_| archive.invalid(format!("`{at}` is {value}")))?)
    }
}

impl Stored for bool {
    fn put(&self, archive: &mut Archive, at: &str) {
        usize::from(*self).put(archive, at);
    }

    fn get(archive: &Archive, at: &str) -> Result<Self> {
        Ok(usize::get(archive, at)? != 0)
    }
}

impl Stored for String {
    fn put(&self, archive: &mut Archive, at: &str) {
        archive.put_text(at, self);
    }

    fn get(archive: &Archive, at: &str) -> Result<Self> {
        Ok(archive.get_text(at)?.to_owned())
    }
}

impl Stored for Frame {
    fn put(&self, archive: &mut Archive, at: &str) {
        archive.put_f32(&format!("{at}/centre"), &aview1(&self.centre));
        archive.put_at(at, "scale", &self.scale);
    }

    fn get(archive: &Archive, at: &str) -> Result<Self> {
        Ok(Self {
            centre: archive.get_at::<Array1<f32>>(at, "centre")?.to_vec(),
            scale: archive.get_at(at, "scale")?,
        })
    }
}

impl Stored for History {
    fn put(&self, archive: &mut Archive, at: &str) {
        let series =
            |figure: fn(&Epoch) -> f64| self.epochs.iter().map(figure).collect::<Array1<f64>>();
        archive.put_at(at, "error", &series(|epoch| epoch.error));
        archive.put_at(at, "changed", &series(|epoch| epoch.changed));
        archive.put_i64(
            &format!("{at}/reseeded"),
            &self.epochs.iter().map(|epoch| epoch.reseeded as i64).collect::<Array1<_>>(),
        );
        archive.put_at(
            at,
            "validation_error",
            &self.epochs.iter().filter_map(|epoch| epoch.validation_error).collect::<Array1<f64>>(),
        );
        archive.put_at(at, "converged", &self.converged);
    }

    fn get(archive: &Archive, at: &str) -> Result<Self> {
        let series = |name| archive.get_at::<Array1<f64>>(at, name);
        let figures = series("error")?
            .into_iter()
            .zip(series("changed")?)
            .zip(archive.get_i64::<Ix1>(&format!("{at}/reseeded"))?);
        let mut history = Self::default();
        history.epochs = figures
            .map(|((error, changed), reseeded)| Epoch::new(error, changed, reseeded as usize))
            .collect();
        for (epoch, error) in history.epochs.iter_mut().zip(series("validation_error")?) {
            epoch.validation_error = Some(error);
        }
        history.converged = archive.get_at(at, "converged")?;
        Ok(history)
    }
}

impl Stored for Stage {
    fn put(&self, archive: &mut Archive, at: &str) {
        let kind = match self {
            Self::Shift(centre) => {
                archive.put_at(at, "centre", centre);
                "shift"
            }
            Self::Scale(factors) => {
                archive.put_at(at, "factors", factors);
                "scale"
            }
            Self::Normalize => "normalize",
            Self::Project { centre, matrix } => {
                archive.put_at(at, "centre", centre);
                archive.put_at(at, "matrix", matrix);
                "project"
            }
        };
        archive.put_at(at, "kind", &kind.to_owned());
    }

    fn get(archive: &Archive, at: &str) -> Result<Self> {
        Ok(match archive.get_at::<String>(at, "kind")?.as_str() {
            "shift" => Self::Shift(archive.get_at(at, "centre")?),
            "scale" => Self::Scale(archive.get_at(at, "factors")?),
            "normalize" => Self::Normalize,
            "project" => Self::Project {
                centre: archive.get_at(at, "centre")?,
                matrix: archive.get_at(at, "matrix")?,
            },
            kind => {
                return Err(archive
                    .invalid(format!("its preprocessing step `{kind}` is unknown"))
                    .into());
            }
        })
    }
}

impl Stored for Transform {
    fn put(&self, archive: &mut Archive, at: &str) {
        archive.put_at(at, "columns", &self.columns());
        put_list(archive, at, "stages", self.stages());
    }

    fn get(archive: &Archive, at: &str) -> Result<Self> {
        Ok(Self::from_stages(archive.get_at(at, "columns")?, get_list(archive, at, "stages")?)?)
    }
}

//! serde for models. They travel as the entries of their model file, with its format version, so
//! they are checked on the way in and stay readable as the file does.

use serde::{Deserialize, Serialize};

use crate::FORMAT_VERSION;

/// Implements `Serialize` and `Deserialize` for [`Stored`](crate::Stored) types, under the calling
/// crate's feature `serde`.
#[macro_export]
macro_rules! serde_as_stored {
    (impl<$($part:ident)?> $type:ty) => {
        #[cfg(feature = "serde")]
        const _: () = {
            use $crate::serde::{Deserialize, Deserializer, Serialize, Serializer};

            impl<$($part: $crate::Stored)?> Serialize for $type {
                fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
                    $crate::with_serde::Envelope::of(self).serialize(serializer)
                }
            }

            impl<'de, $($part: $crate::Stored)?> Deserialize<'de> for $type {
                fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
                    $crate::with_serde::Envelope::deserialize(deserializer)?.open()
                }
            }
        };
    };
    ($($type:ty),*) => {$($crate::serde_as_stored!(impl<> $type);)*};
}

/// A model as serde sees it.
#[derive(Serialize, Deserialize)]
pub struct Envelope {
    format_version: u32,
    entries: crate::Record,
}

impl Envelope {
    /// The entries of `model`.
    pub fn of(model: &impl crate::Stored) -> Self {
        let mut entries = crate::Record::default();
        model.put(&mut entries, "model");
        Self { format_version: FORMAT_VERSION, entries }
    }

    /// Fails on a newer version, and on entries that make no model.
    pub fn open<T: crate::Stored, E: serde::de::Error>(self) -> Result<T, E> {
        let version = self.format_version;
        if version > FORMAT_VERSION {
            return Err(E::custom(format!(
                "the model has format version {version}, and this ksub reads up to {FORMAT_VERSION}; upgrade ksub"
            )));
        }
        T::get(&self.entries.migrate(version), "model").map_err(E::custom)
    }
}

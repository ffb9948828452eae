#![doc = include_str!("../README.md")]

mod checkpoint;
mod error;
mod fingerprint;
mod fit;
pub mod images;
pub mod insight;
mod model;
pub mod options;
mod outputs;
mod pipeline;
mod score;
mod store;
mod survey;
mod tune;
mod warm;
pub mod wording;

pub use checkpoint::Checkpoint;
pub use error::{Error, Result};
pub use fit::{Examples, Recipe};
pub use pipeline::{Pipeline, Prediction};
pub use score::{Evaluation, score_clusters};
pub use survey::Survey;

/// Named settings or figures, in the order in which they are shown.
pub type Fields = serde_json::Map<String, serde_json::Value>;

/// The entries of a struct or a JSON object, without those that have no value.
pub fn fields(value: impl serde::Serialize) -> Fields {
    // Through text, an f32 keeps its short spelling: 0.1, not 0.10000000149.
    let parsed =
        serde_json::to_string(&value).and_then(|text| serde_json::from_str::<Fields>(&text));
    parsed.into_iter().flatten().filter(|(_, value)| !value.is_null()).collect()
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
mod manual {}

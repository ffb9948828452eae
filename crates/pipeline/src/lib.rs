//! Preprocessing, a model and its class names as one value, with its defaults and its model file.
//!
//! **This crate is internal**: the `ksub` command and the Python package are faces on it. Each setting is declared
//! once, in [`options`], and serves as a flag, as a JSON key and as an entry of the model file.
//!
//! ```
//! use pipeline::options::{KMeansOptions, Method};
//! use pipeline::{Examples, Pipeline, Recipe};
//! use training::Context;
//!
//! let x = ndarray::array![[0.0, 0.0], [0.0, 1.0], [9.0, 9.0], [9.0, 8.0]];
//! let recipe = Recipe::new(Method::KMeans(KMeansOptions { k: 2, ..Default::default() }));
//! let context = Context::new();
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("model.h5");
//! Pipeline::fit(&recipe, Examples::of(&x), &context)?.save(&path)?;
//! let labels = Pipeline::load(&path)?.predict(&x, &context)?.labels;
//! assert_eq!(labels.ids()[0], labels.ids()[1]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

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

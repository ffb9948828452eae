#![doc = include_str!("../README.md")]

mod channel;
mod classifier;
mod codebook;
mod embedding;
mod encoded;
mod encoder;
mod extractor;
mod front;
mod palette;
mod pooling;
mod recipe;
mod settings;
mod stored;
mod typical;
mod vectors;

pub use classifier::{Bow, BowModel};
pub use classify::Solver;
use codebook::Codebook;
pub use codebook::QuantisationError;
pub use embedding::Embedding;
pub use encoded::Encoded;
pub use encoder::Encoder;
pub use recipe::{Encoding, Features, Preset, Recipe, Vocabulary};
#[doc(hidden)]
pub use settings::BowSettings;
pub use typical::Word;
#[doc(hidden)]
pub use vectors::Scratch;
pub use vision_features::{Descriptors, Images, Subset};

training::reexport_shared_types!();

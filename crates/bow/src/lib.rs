#![doc = include_str!("../README.md")]

mod classifier;
mod codebook;
mod encoded;
mod encoder;
mod front;
mod pooling;
mod recipe;
mod settings;
mod stored;
mod typical;

pub use classifier::{Bow, BowModel};
pub use classify::Solver;
use codebook::Codebook;
pub use codebook::QuantisationError;
pub use encoded::Encoded;
pub use encoder::Encoder;
pub use recipe::{Encoding, Features, Preset, Recipe, Vocabulary};
#[doc(hidden)]
pub use settings::BowSettings;
pub use typical::Word;
pub use vision_features::{Descriptors, Images, Subset};

training::reexport_shared_types!();

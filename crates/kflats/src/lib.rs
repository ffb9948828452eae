#![doc = include_str!("../README.md")]

mod classifier;
mod fit;
mod flat;
mod model;
mod refine;
mod seeding;
mod stored;

pub use classifier::{KFlatsClassifier, KFlatsClassifierModel};
pub use classify::ByClass;
pub use fit::{KFlats, Start};
pub use model::{Factors, KFlatsModel};

training::reexport_shared_types!();

/// The pieces that other subspace methods start from. Not a stable interface.
#[doc(hidden)]
pub mod parts {
    pub use crate::flat::Flat;
    pub use crate::refine::fresh_flats;
}

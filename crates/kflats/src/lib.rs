#![doc = include_str!("../README.md")]

mod assign;
mod classifier;
mod fit;
mod model;
mod refine;
mod settings;
mod start;
mod stored;

pub use classifier::{KFlatsClassifier, KFlatsClassifierModel};
pub use classify::{ByClass, ClassWeight};
pub use model::{Factors, KFlatsModel};
pub use seeding::View;
pub use settings::{KFlats, Start};

training::reexport_shared_types!();

/// The pieces that other subspace methods start from. Not a stable interface.
#[doc(hidden)]
pub mod parts {
    pub use seeding::Flat;

    pub use crate::assign::assigner;
    pub use crate::refine::fresh_flats;
}

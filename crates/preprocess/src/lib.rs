#![doc = include_str!("../README.md")]

mod expansion;
mod formula;
mod pca;
mod stage;
mod step;
mod stored;
mod transform;
mod used;

pub use expansion::Expansion;
pub use stage::Stage;
pub use step::Step;
pub use transform::{Transform, Transformed};
pub use used::UsedColumns;

training::reexport_shared_types!();

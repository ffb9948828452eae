#![doc = include_str!("../README.md")]

mod defaults;
mod descent;
mod estimator;
mod learner;
mod lift;
mod model;
mod propagation;
mod settings;
mod start;
mod stored;
mod train;

pub use classify::Join;
pub use model::KMetricsModel;
pub use settings::{Chosen, KMetrics};

training::reexport_shared_types!();

#![doc = include_str!("../README.md")]

mod bank;
mod chosen;
mod contest;
mod estimator;
mod fit;
mod model;
mod noise;
mod propagation;
mod replay;
mod settings;
mod start;
mod task;
mod weighting;

/// How rows reach the unit sphere.
mod sphere {
    pub mod lift;
    pub mod spacing;
}

/// The paper's energy: each class against the rest, one row at a time.
mod hinge {
    pub mod defaults;
    pub mod descent;
    pub mod learner;
    pub mod train;
}

/// Cross-entropy over all classes, in batches.
mod softmax {
    pub mod defaults;
    pub mod metric;
    pub mod slopes;
    pub mod train;
}

pub use chosen::{Chosen, Loss};
pub use classify::{ClassWeight, Join};
pub use model::KMetricsModel;
pub use settings::KMetrics;

training::reexport_shared_types!();

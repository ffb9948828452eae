#![doc = include_str!("../README.md")]

mod bank;
mod chosen;
mod estimator;
mod fit;
mod model;
mod noise;
mod propagation;
mod replay;
mod selection;
mod settings;
mod start;
mod summary;
mod task;
mod weighting;

/// How rows reach the unit sphere.
mod sphere {
    pub mod map;
    pub mod model;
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
    mod batch;
    pub mod defaults;
    pub mod gradient;
    mod memory;
    pub mod metric;
    mod shard;
    mod shortlist;
    pub mod train;
}

/// Tables as they come: a learnt curve for each column, under an ensemble of metrics.
mod table {
    mod basis;
    mod fit;
    mod formula;
    mod importance;
    mod layout;
    mod member;
    mod metrics;
    pub mod model;
    mod repeats;
    #[cfg(test)]
    mod tests;
    mod train;
    mod update;
}

pub use chosen::{Chosen, Loss};
pub use classify::{ClassWeight, Join};
pub use model::KMetricsModel;
pub use settings::KMetrics;

training::reexport_shared_types!();

#![doc = include_str!("../README.md")]

mod error;
pub mod images;
mod novelty;
mod onnx;
mod survey;
pub mod wording;

/// The methods, each behind one interface.
mod methods {
    pub mod method;
    pub mod preprocessing;
    pub mod registry;
    pub mod ssc;
    pub mod tune;
}

/// A fitted pipeline, and what it makes of rows.
mod applying {
    pub mod confidence;
    pub mod outputs;
    pub mod pipeline;
    pub mod score;
    pub mod single;
    pub mod verdicts;
}

/// Model files and checkpoints.
mod storing {
    pub mod checkpoint;
    pub mod fingerprint;
    pub mod model_file;
    pub mod provenance;
}

/// From a request and rows to a pipeline.
mod fitting {
    pub mod cross_validation;
    pub mod fit;
    pub mod request;
    pub mod warm;
}

pub use applying::confidence::withhold;
pub use applying::pipeline::{Pipeline, Prediction};
pub use applying::score::{Evaluation, reliability, score_clusters};
pub use applying::verdicts::{Asked, Verdict, write_table};
pub use error::{Error, Result};
pub use fitting::request::{FitRequest, TrainingSet};
pub use methods::method::Method;
pub use methods::preprocessing::{Preprocessing, imputer};
pub use methods::registry::METHODS;
pub use methods::ssc::{Ssc, cluster_by_ssc};
pub use novelty::Space;
pub use storing::checkpoint::Checkpoint;
pub use storing::provenance::{InputFile, Provenance};
pub use survey::Survey;
pub use training::{Fields, Output, Role, fields};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
mod manual {}

pub use fitting::fit::REACHED_CAP;

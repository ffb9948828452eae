#![doc = include_str!("../README.md")]

mod coding;
mod column_summary;
mod error;
mod features;
mod featurizer;
#[cfg(feature = "images")]
mod images;
mod names;
mod novelty;
mod onnx;
mod pipeline;
mod ranks;
mod reading;
#[cfg(feature = "report")]
mod report;

/// Rows or images, from files or from memory.
mod data {
    pub mod columns;
    pub mod input;
    pub mod inspect;
    pub mod labels;
    pub mod offsets;
    pub mod ranges;
    pub mod read;
    pub mod samples;
}

/// The methods, each behind one interface.
mod methods {
    pub mod flags;
    pub mod method;
    pub mod preprocessing;
    pub mod registry;
    pub mod ssc;
    pub mod tune;
}

/// From a trainer and data to a pipeline.
mod fit {
    mod check;
    pub mod cross_validation;
    pub mod finish;
    pub mod importance;
    pub mod ordinary;
    pub mod partly_labelled;
    pub mod report;
    pub mod rows;
    pub mod run;
    pub mod table;
    pub mod trainer;
    pub mod warm_start;
}

/// What a pipeline makes of data.
mod predict {
    pub mod clusters;
    pub mod confidence;
    pub mod drift;
    pub mod evaluation;
    pub mod matrix;
    pub mod places;
    pub mod prediction;
    pub mod reasons;
    pub mod scoring;
    pub mod single;
    pub mod suspects;
}

/// Model files and checkpoints.
mod store {
    pub mod checkpoint;
    pub mod fingerprint;
    pub mod model_file;
    pub mod provenance;
}

/// All other outputs.
mod write {
    pub mod answers;
    pub mod contents;
    pub mod convert;
    pub mod table;
    pub mod target;
}

pub use dataio::{Labels, Levels, ReadOptions, RowIds, Source};
pub use naming::{Group, Marker};
pub use tables::Kind;
pub use training::{
    Backend, Context, Fields, Output, Progress, Role, Rows, SparseRows, Tensor, Warning,
    WarningKind,
};
pub use {ndarray, serde_json};

pub use self::data::input::Input;
pub use self::data::inspect::inspect;
pub use self::data::samples::Data;
pub use self::error::{Error, Result};
pub use self::fit::cross_validation::OutOfFold;
pub use self::fit::report::{Fit, FitReport};
pub use self::fit::trainer::Trainer;
pub use self::methods::method::{Method, Samples};
pub use self::methods::registry::METHODS;
pub use self::onnx::Onnx;
pub use self::pipeline::Pipeline;
pub use self::predict::confidence::Confidence;
pub use self::predict::evaluation::Evaluation;
pub use self::predict::prediction::Prediction;
#[cfg(feature = "report")]
pub use self::report::{Pictures, Report};
pub use self::write::answers::{AnswerFiles, Written};
pub use self::write::convert::convert;
pub use self::write::target::{Content, Target};

/// The parts of what is said of data, fits and models.
pub mod figures {
    #[cfg(feature = "report")]
    pub use ::report::wording;

    pub use crate::data::inspect::{ClassSize, DataReport, RowsReport};
    pub use crate::data::ranges::{ColumnRange, Range, Ranges};
    pub use crate::fit::report::Seconds;
    #[cfg(feature = "images")]
    pub use crate::images::scores::{
        ClassPrecision, CurvePoint, ImageScores, PixelScores, Ranking,
    };
    pub use crate::names::Level;
    pub use crate::novelty::Drift;
    pub use crate::pipeline::{ModelReport, TrainingSummary};
    pub use crate::predict::evaluation::{
        ClassAccuracy, ClassScores, ClusterScores, Mistake, ProbabilityScores,
    };
    pub use crate::store::provenance::{InputFile, Provenance};
}

/// The options of reading, and the data that can be generated.
pub mod files {
    pub use dataio::{
        ArrayInfo, Coefficients, Column, Decimal, Format, HeldOutputs, Layout, Schema, Separator,
        Synth, available_memory, print_labels, without_temporary_files,
    };
}

/// Settings as they are declared, for a face that offers them by name.
pub mod settings {
    pub use training::{Declaration, Form, Settings, fields, spelling};

    pub use crate::methods::preprocessing::{ImageClustering, Preprocessing, Scaling};
}

/// Sharing a fit among processes. [`Context::ranks`] takes the link between them.
pub mod distributed {
    pub use training::{Error, Ranks, Recipients, Record, Result};

    pub use crate::ranks::check_ranks_agree;
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
mod manual {}

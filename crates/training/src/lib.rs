#![doc = include_str!("../README.md")]

mod error;
pub mod formula;
pub mod parallel;
mod random;
mod warning;

/// Data as blocks of rows, and the checks on it.
mod rows {
    pub mod check;
    pub mod combine;
    pub mod mapped;
    pub mod source;
}

/// The one stored form.
mod store {
    pub mod migrate;
    pub mod record;
    pub mod stored;
    pub mod with_serde;
}

/// How a fit runs: over tiles, threads and ranks, and again after an interruption.
mod run {
    pub mod context;
    pub mod exchange;
    pub mod history;
    pub mod journal;
    pub mod pass;
    pub mod ranks;
    pub mod restarts;
    pub mod sample;
    pub mod schedule;
    pub mod steps;
    pub mod window;
}

/// Each row's best component.
mod assign {
    pub mod assigner;
    pub mod bounds;
    pub mod carried;
    pub mod components;
    pub mod formula;
    pub mod screen;
    pub mod screened;
    pub mod sparse;
}

/// The arithmetic that methods share.
mod numerics {
    pub mod frame;
    pub mod groups;
    pub mod membership;
    pub mod odds;
    pub mod offsets;
    pub mod product;
    pub mod subspace;
    pub mod tally;
}

/// What a method is: settings that fit a model.
mod method {
    pub mod estimator;
    pub mod graph;
    pub mod model;
    pub mod settings;
    pub mod table;
    pub mod value;
    pub mod view;
}

pub use assign::assigner::{Assigner, Assignment, members};
pub use assign::carried::Carried;
pub use assign::components::Components;
pub use assign::screened::Screen;
pub use error::{Error, Result};
pub use method::estimator::{Estimator, Examples, Role};
pub use method::graph::RowGraph;
pub use method::model::{Model, Output, best_classes, each_row};
pub use method::settings::{Declaration, Fields, Settings, Slot, fields, text_fields};
pub use method::table::{Field, Tables};
pub use method::value::{CountOrAuto, Form, Setting, spelling};
pub use method::view::View;
pub use numerics::frame::{Frame, Moments};
pub use numerics::groups::{class_count, group_by_label, picked, shuffled_by_label};
pub use numerics::membership::Membership;
pub use numerics::odds::{odds_exponent, probabilities_of_errors};
pub use numerics::offsets::Offsets;
pub use numerics::product::{gram, shared_product};
pub use numerics::subspace::{
    Principal, nystrom_directions, orthonormal_rows, principal_directions,
};
pub use numerics::tally::Tally;
pub use random::{Random, substream};
pub use rows::check;
pub use rows::combine::{Held, Slice, Stack, Subset};
pub use rows::mapped::Mapped;
pub use rows::source::Rows;
pub use run::context::{Context, Progress};
pub use run::history::{Epoch, History};
pub use run::journal::{Journal, LoopState};
pub use run::pass::{MOST_TILE_ROWS, Pass, TILE_ROWS, Tile, for_each_part};
pub use run::ranks::{Ranks, Recipients};
pub use run::restarts::best_of;
pub use run::sample::{VERY_WIDE, copy_rows, gather, lean_sample, sample};
pub use run::schedule::Schedule;
pub use run::window::{Row, Window, Windows};
pub use store::migrate::FORMAT_VERSION;
pub use store::record::{Record, Value};
pub use store::stored::{LEAST_SUMMARY_ROWS, Stored};
pub use store::with_serde;
pub use tensor::{Backend, Contiguous, SparseRows, Tensor};
pub use warning::{Warning, WarningKind};
pub use {serde, serde_json, tracing};

/// Opens the `tracing` span of a stage, which lasts to the end of the block.
#[macro_export]
macro_rules! stage {
    ($($span:tt)+) => {
        let _stage = $crate::tracing::debug_span!($($span)+).entered();
    };
}

/// Re-exports, in a method crate, the shared types that appear in its signatures.
#[macro_export]
macro_rules! reexport_shared_types {
    () => {
        pub use ndarray;
        pub use $crate::{
            Backend, Context, Epoch, Error, Estimator, Examples, History, Model, Output, Progress,
            Rows, SparseRows, Tensor, Warning, WarningKind,
        };
    };
}

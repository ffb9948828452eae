#![doc = include_str!("../README.md")]

mod assign;
pub mod check;
mod combine;
mod context;
mod error;
mod frame;
mod history;
mod journal;
mod membership;
mod pass;
mod product;
mod random;
mod ranks;
mod record;
mod restarts;
mod rows;
mod sample;
mod schedule;
mod stored;
mod subspace;
mod tally;
mod window;
pub mod with_serde;

pub use assign::{Assigner, Assignment, Components, group_by_label};
pub use combine::{Held, Slice, Stack, Subset};
pub use context::{Context, Progress};
pub use error::{Error, Result};
pub use frame::{Frame, Moments};
pub use history::{Epoch, History};
pub use journal::{Bookmark, Journal};
pub use membership::Membership;
pub use pass::{MOST_TILE_ROWS, Pass, TILE_ROWS, Tile};
pub use product::shared_product;
pub use random::{Random, substream};
pub use ranks::{Audience, Ranks};
pub use record::{Record, Value};
pub use restarts::best_of;
pub use rows::Rows;
pub use sample::{gather, sample};
pub use schedule::Schedule;
pub use stored::Stored;
pub use subspace::{Principal, nystrom_directions, orthonormal_rows, principal_directions};
pub use tally::Tally;
pub use tensor::{Backend, Block, SparseRows};
pub use window::{Row, Window, Windows};

/// Re-exports, in a method crate, the shared types that appear in its signatures.
#[macro_export]
macro_rules! reexport_shared_types {
    () => {
        pub use ndarray;
        pub use $crate::{
            Backend, Block, Context, Epoch, Error, History, Progress, Rows, SparseRows,
        };
    };
}

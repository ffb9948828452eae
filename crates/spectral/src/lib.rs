#![doc = include_str!("../README.md")]

mod algebra;
mod embedding;
mod fuzzy;
mod graph;
mod hierarchy;
mod layout;
mod modularity;
mod neighbours;
mod search;
mod walk;

pub use graph::{Graph, Partition};
pub use neighbours::{Affinity, Neighbours};

training::reexport_shared_types!();

/// The steps that the seeding is made of. Not a stable interface.
#[doc(hidden)]
pub mod parts {
    pub use crate::embedding::leading_eigenvectors;
    pub use crate::fuzzy::Nearest;
    pub use crate::graph::unit_rows;
    pub use crate::hierarchy::Hierarchy;
    pub use crate::layout::{DIMS as LAYOUT_DIMS, layout};
    pub use crate::modularity::{Mover, Shares, carried, communities, renumbered};
    pub use crate::search::Metric;
}

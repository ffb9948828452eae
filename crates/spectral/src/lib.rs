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

pub use graph::{Graph, Partition, unit_rows};
pub use hierarchy::Hierarchy;
pub use modularity::{Balance, LocalMoves, PartWeights, communities, labels_of_groups, renumbered};
pub use neighbours::{Affinity, Neighbours};

training::reexport_shared_types!();

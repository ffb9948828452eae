#![doc = include_str!("../README.md")]

mod embedding;
mod forest;
mod graph;
mod neighbours;
mod walk;

pub use graph::{Graph, Partition};
pub use neighbours::{Affinity, Neighbours};

training::reexport_shared_types!();

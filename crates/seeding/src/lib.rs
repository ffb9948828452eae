#![doc = include_str!("../README.md")]

mod columns;
mod copies;
mod graph;
mod narrowing;
mod neighbours;
mod sample;
mod strays;

/// The transforms of the rows in which neighbours are sought.
mod views {
    pub mod catalogue;
    pub mod joined;
    pub mod principal;
    pub mod ranking;
    pub mod scales;
}

/// Ways to cut a graph, or its points, into `k` parts.
mod cuts {
    pub mod bonds;
    pub mod even;
    pub mod kmeans;
    pub mod merge;
    pub mod search;
    pub mod uneven;
}

/// Partitions into one flat for each cluster.
mod flats {
    pub mod candidates;
    pub mod coordinates;
    pub mod dimension;
    pub mod flat;
    pub mod margins;
    pub mod problem;
    pub mod proposals;
    pub mod shape;
    pub mod spans;
}

/// The choice of `k`, and between the flats' partition and the graph's.
mod choice {
    pub mod communities;
    pub mod count;
    pub mod search;
    pub mod survey;
}

/// What a model keeps of the search, and how it labels new rows.
mod model {
    pub mod answers;
    pub mod cores;
    pub mod cover;
    pub mod extents;
    pub mod findings;
    pub mod labeller;
    pub mod levels;
    pub mod support;
}

pub use choice::search::{Clusters, Request, Seeds, search};
pub use flats::flat::{Flat, Shape};
pub use flats::problem::{Breadth, Refine};
pub use model::answers::Asked;
pub use model::cores::Cores;
pub use model::cover::Cover;
pub use model::extents::Extents;
pub use model::findings::{Findings, Pieces};
pub use model::labeller::Labeller;
pub use model::levels::Levels;
pub use model::support::Support;
pub use narrowing::Narrowing;
pub use sample::{FLAT_ROWS, dense_rows};
pub use training::View;
pub use views::joined::Viewed;

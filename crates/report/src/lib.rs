#![doc = include_str!("../README.md")]

/// What a model learnt, as data for charts and pictures.
mod insight {
    pub mod classes;
    pub mod columns;
    pub mod explain;
    pub mod image_clusters;
    pub mod images;
    pub mod map;
    pub mod model;
    pub mod panels;
    pub mod pictures;
    pub mod rows;
}

/// That data as HTML.
mod drawing {
    pub mod charts;
    pub mod grids;
    pub mod page;
    pub mod tables;
}

pub use drawing::page::page;
pub use insight::image_clusters::illustrate_clusters;
pub use insight::images::{illustrate_classifier, illustrate_finder};
pub use insight::panels::{Cell, Content, Example, Insight, Panel, Series};
pub use insight::rows::{Data, of_rows};

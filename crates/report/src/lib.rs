#![doc = include_str!("../README.md")]

/// What a model learnt, as data for charts and pictures.
mod insight {
    pub mod classes;
    pub mod images;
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
}

pub use drawing::page::page;
pub use insight::images::{illustrate_classifier, illustrate_finder};
pub use insight::panels::{Content, Insight, Panel, Series};
pub use insight::rows::of_rows;

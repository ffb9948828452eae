#![doc = include_str!("../README.md")]

mod charts;
mod grids;
mod map;
mod page;
mod panels;
mod tables;
pub mod wording;

pub use page::page;
pub use panels::{Cell, Content, Example, Insight, Layer, Map, Panel, Series};

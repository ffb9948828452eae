#![doc = include_str!("../README.md")]

mod archive;
mod array;
mod binary;
mod columns;
mod dataset;
mod error;
mod hold;
mod input;
mod labels;
pub mod limits;
mod memory;
mod options;
mod read;
mod shards;
mod source;
mod synth;
mod text;
mod write;

pub use archive::Archive;
pub use array::Streamed;
pub use binary::ArrayInfo;
pub use columns::{OmittedColumn, Schema};
pub use dataset::{Dataset, Layout, Matrix};
pub use error::{Error, Result};
pub use labels::Labels;
pub use memory::available_memory;
pub use options::{Column, Decimal, Format, ReadOptions, Separator};
pub use read::{list_arrays, read_data, read_labels};
pub use shards::read_shards;
pub use source::Source;
pub use synth::{Coefficients, Synth};
pub use write::whole::{check_output, write_whole};
pub use write::{
    OutputFormat, check_table_output, csv_cell, print_labels, write_labels, write_rows,
};

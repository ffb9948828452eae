#![doc = include_str!("../README.md")]

mod archive;
mod array;
mod data;
mod decode;
mod error;
mod labels;
pub mod limits;
mod memory;
mod read;
mod synth;
mod temporary;
mod write;

pub use archive::Archive;
pub use array::Streamed;
pub use data::{Dataset, Decimal, Format, Layout, Matrix, OmittedColumn, Schema, Separator};
pub use error::{Error, Result};
pub use labels::{Labels, RowIds};
pub use memory::available_memory;
pub use read::{
    ArrayInfo, Column, ReadOptions, Source, list_arrays, read_cells, read_data, read_labels,
    read_labels_by_id, read_shards,
};
pub use synth::{Coefficients, Synth};
pub use temporary::without_temporary_files;
pub use write::{
    OutputFormat, check_output, check_table_output, csv_cell, print_labels, write_dataset,
    write_labels, write_results, write_rows, write_table, write_whole,
};

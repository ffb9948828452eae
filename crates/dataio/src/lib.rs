#![doc = include_str!("../README.md")]
// Some fields and helpers of the shared types serve Parquet alone.
#![cfg_attr(not(feature = "parquet"), allow(dead_code))]

mod archive;
mod array;
mod convert;
mod data;
mod decode;
mod error;
mod formula;
mod labels;
pub mod limits;
mod memory;
mod offset;
mod read;
mod synth;
mod temporary;
mod write;

pub use archive::Archive;
pub use array::{Streamed, StreamedSparse};
pub use convert::{Conversion, Medians, convert};
pub use data::{
    Cells, ColumnKind, Dataset, Decimal, Format, Layout, Levels, Matrix, OmittedColumn, Schema,
    Separator, TableColumn,
};
pub use error::{Error, Result};
pub use labels::{Labels, RowIds};
pub use memory::available_memory;
pub use offset::{OFFSET_ROWS, column_offset};
pub use read::{
    ArrayInfo, Column, ReadOptions, Source, TableReader, list_arrays, read_cells, read_data,
    read_described, read_labels, read_labels_by_id, read_shards, table_headings,
};
pub use synth::{Coefficients, Synth};
pub use temporary::without_temporary_files;
pub use write::{
    AnnData, ExtraColumn, HeldOutputs, OutputFormat, check_output, check_table_output, csv_cell,
    print_labels, write_columns, write_dataset, write_labels, write_results, write_rows,
    write_table, write_whole,
};

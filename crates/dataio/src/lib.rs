//! Every file format of ksub, and generated data.
//!
//! [`read_data`] turns HDF5, `.npy`, `.npz`, `.mat`, IDX, delimited text and svmlight into rows of
//! `f32`. It says what it guessed, and refuses what is ambiguous. [`write_rows`], [`write_labels`]
//! and [`Archive::save`] write files whole or not at all.
//!
//! ```
//! use dataio::{Column, ReadOptions, Source, read_data, write_rows};
//! use training::Rows;
//!
//! let folder = tempfile::tempdir()?;
//! let table = folder.path().join("plants.csv");
//! std::fs::write(&table, "height;width;kind\n1,5;0,25;fern\n12,0;3,5;oak\n")?;
//!
//! let options = ReadOptions::default().label_column(Column::from("kind"));
//! let plants = read_data(&Source::parse(table.as_os_str()), &options)?;
//! assert_eq!(plants.rows.block(0..1)?.into_dense(), ndarray::array![[1.5, 0.25]]);
//!
//! let labels = plants.labels.as_ref().map(|labels| ("labels", labels));
//! write_rows(&folder.path().join("plants.h5"), ("data", &plants.rows), labels, None)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The feature `libhdf5` reads HDF5 filters that the built-in reader lacks, through the system's library.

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

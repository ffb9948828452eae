//! Writing: labels and rows in each format, whole or not at all.

mod anndata;
mod cells;
mod file;
mod format;
mod hdf5;
mod held;
mod npy;
#[cfg(feature = "parquet")]
mod parquet;
mod table;
mod text;
mod whole;

pub use self::anndata::AnnData;
pub use self::cells::write_columns;
pub use self::file::{
    check_table_output, print_labels, write_dataset, write_labels, write_results, write_rows,
    write_table,
};
pub use self::format::OutputFormat;
pub(crate) use self::hdf5::{create, failed, put_numbers, put_texts};
pub use self::held::HeldOutputs;
pub(crate) use self::table::CellTable;
pub use self::table::ExtraColumn;
pub use self::text::csv_cell;
pub(crate) use self::whole::replace;
pub use self::whole::{check_output, write_whole};

//! Reading: from a source and options, through its format's reader, to a data set.

mod binary;
mod cells;
mod coder;
mod columns;
mod dense;
mod detect;
mod file;
mod folder;
mod hold;
mod input;
mod margins;
mod options;
#[cfg_attr(not(feature = "parquet"), path = "no_parquet.rs")]
mod parquet;
mod plan;
mod shards;
mod source;
mod sparse;
mod tenx;
mod text;
mod texts;

pub use self::binary::ArrayInfo;
pub(crate) use self::binary::open_hdf5;
pub use self::cells::TableReader;
pub use self::file::{list_arrays, read_cells, table_headings};
pub use self::options::{Column, ReadOptions};
pub use self::shards::{read_data, read_labels, read_labels_by_id, read_shards};
pub use self::source::Source;
pub(crate) use self::text::is_missing;
pub use self::texts::read_described;

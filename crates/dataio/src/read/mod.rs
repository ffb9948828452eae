//! Reading: from a source and options, through its format's reader, to a data set.

mod binary;
mod columns;
mod dense;
mod detect;
mod file;
mod hold;
mod input;
mod margins;
mod options;
mod parquet;
mod plan;
mod shards;
mod source;
mod sparse;
mod text;

pub use self::binary::ArrayInfo;
pub(crate) use self::binary::open_hdf5;
pub use self::file::{list_arrays, read_cells, read_data, read_labels, read_labels_by_id};
pub use self::options::{Column, ReadOptions};
pub use self::shards::read_shards;
pub use self::source::Source;

//! What a read returns: the rows, their columns, and how the file stored them.

mod dataset;
mod format;
mod matrix;
mod schema;
mod sink;

pub(crate) use self::dataset::Samples;
pub use self::dataset::{Dataset, Layout};
pub use self::format::{Decimal, Format, Separator};
pub use self::matrix::Matrix;
pub use self::schema::{OmittedColumn, Schema};
pub(crate) use self::sink::RowSink;

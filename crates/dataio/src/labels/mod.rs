//! Class labels: numbered for algorithms, named for people.

mod classes;
mod collector;
mod ids;
mod number;
mod pairing;

pub use self::classes::Labels;
pub(crate) use self::classes::is_number;
pub(crate) use self::collector::Collector;
pub use self::ids::RowIds;
pub(crate) use self::ids::{EncodedIds, plain_id};

//! Class labels: numbered for algorithms, named for people.

mod classes;
mod collector;
mod number;

pub use self::classes::Labels;
pub(crate) use self::classes::is_number;
pub(crate) use self::collector::Collector;

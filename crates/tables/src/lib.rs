#![doc = include_str!("../README.md")]

mod category;
mod coded;
mod coder;
mod date;
mod find;
mod number;
mod scan;
mod table;
mod words;

pub use category::Category;
pub use coded::Coded;
pub use coder::{Coder, Coding};
pub use date::Date;
pub use find::Found;
pub use number::Number;
pub use table::{Kind, Table};
pub use training::Field;
pub use words::{Vocabulary, words};

training::reexport_shared_types!();

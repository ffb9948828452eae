//! The container of model files and checkpoints: a [`Record`](training::Record) as one HDF5 file
//! that detects its own damage.

mod file;
mod seal;

pub use self::file::Archive;

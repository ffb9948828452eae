//! What can go wrong with an image or a set of them.

use std::fmt::Display;
use std::path::{Path, PathBuf};

/// A file or folder that cannot be used, and why.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct Error {
    path: PathBuf,
    problem: String,
}

impl Error {
    /// An error that blames `path`.
    pub fn new(path: &Path, problem: impl Display) -> Self {
        Self { path: path.to_owned(), problem: problem.to_string() }
    }

    /// What is wrong, without the path.
    pub fn problem(&self) -> &str {
        &self.problem
    }
}

/// The result of reading an image or a set.
pub type Result<T, E = Error> = std::result::Result<T, E>;

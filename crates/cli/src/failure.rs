//! Why a command ends early.

use std::fmt::Display;
use std::io;

#[derive(Clone, Debug)]
pub enum Failure {
    Failed {
        message: String,
        is_bad_input: bool,
    },
    /// A signal asked the job to stop.
    Interrupted(String),
    /// The reader of stdout has seen enough, as `head` does.
    ClosedOutput,
}

pub type Outcome<T = ()> = Result<T, Failure>;

impl Failure {
    pub fn usage(message: impl Into<String>) -> Self {
        Self::Failed { message: message.into(), is_bad_input: true }
    }

    pub fn other(message: impl Into<String>) -> Self {
        Self::Failed { message: message.into(), is_bad_input: false }
    }

    pub fn of_stdout(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::BrokenPipe {
            return Self::ClosedOutput;
        }
        Self::other(format!("standard output: {error}"))
    }
}

impl From<dataio::Error> for Failure {
    fn from(error: dataio::Error) -> Self {
        Self::Failed { message: error.to_string(), is_bad_input: error.is_bad_input() }
    }
}

impl From<pipeline::Error> for Failure {
    fn from(error: pipeline::Error) -> Self {
        Self::Failed { message: error.to_string(), is_bad_input: error.is_bad_input() }
    }
}

/// Names the file in errors of code that knows no files.
pub trait About<T> {
    fn about(self, file: impl Display) -> Outcome<T>;
}

impl<T, E: Into<pipeline::Error>> About<T> for Result<T, E> {
    fn about(self, file: impl Display) -> Outcome<T> {
        self.map_err(|error| match error.into() {
            pipeline::Error::File(error) => error.into(),
            error => Failure::Failed {
                message: format!("{file}: {error}"),
                is_bad_input: error.is_bad_input(),
            },
        })
    }
}

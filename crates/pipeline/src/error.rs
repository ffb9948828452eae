/// Why a pipeline could not be fitted, applied, saved or loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The method refused the data or its settings, or failed.
    #[error(transparent)]
    Method(training::Error),
    /// A file could not be read or written.
    #[error(transparent)]
    File(#[from] dataio::Error),
    /// The results cannot be scored against these labels.
    #[error(transparent)]
    Score(#[from] evaluate::Error),
    /// The model has no such output, or the settings contradict each other.
    #[error("{0}")]
    Unsupported(String),
}

impl Error {
    /// Whether the input or the request is at fault, rather than the machine.
    pub fn is_bad_input(&self) -> bool {
        use training::Error::{Cancelled, Compute, Diverged, Source};
        match self {
            Self::Method(Cancelled | Compute(_) | Diverged { .. } | Source(_)) => false,
            Self::File(error) => error.is_bad_input(),
            _ => true,
        }
    }
}

impl From<training::Error> for Error {
    /// A streamed file's error comes back through the trainer, and is unwrapped here.
    fn from(error: training::Error) -> Self {
        match error {
            training::Error::Source(source) => match source.downcast::<dataio::Error>() {
                Ok(file) => Self::File(*file),
                Err(source) => Self::Method(training::Error::Source(source)),
            },
            error => Self::Method(error),
        }
    }
}

impl From<Error> for training::Error {
    /// The way back, for work that a trainer or a writer calls on.
    fn from(error: Error) -> Self {
        match error {
            Error::Method(error) => error,
            Error::File(error) => Self::Source(error.into()),
            error => Self::Source(error.into()),
        }
    }
}

/// The result of working with a pipeline.
pub type Result<T, E = Error> = std::result::Result<T, E>;

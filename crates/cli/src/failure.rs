//! Why a command ends early.

use std::io::{self, Write};

use ksub::Fields;
use ksub::serde_json::{Value, json};
use ksub::settings::fields;

#[derive(Clone, Debug)]
pub enum Failure {
    Failed {
        message: String,
        is_bad_input: bool,
    },
    /// The job ran, but did not pass a gate.
    Unmet {
        message: String,
        /// What JSON gives beside the message, or `None` if the summary has been printed.
        report: Option<Fields>,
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

    /// The exit status.
    pub fn status(&self) -> u8 {
        match self {
            Self::ClosedOutput => 0,
            Self::Failed { is_bad_input: true, .. } => 2,
            Self::Unmet { .. } => 3,
            Self::Failed { .. } | Self::Interrupted(_) => 1,
        }
    }

    /// Gives stdout the one object that `--json` promises.
    pub fn print_json(&self) {
        let (message, report) = match self {
            Self::Failed { message, .. } | Self::Interrupted(message) => (message, Fields::new()),
            Self::Unmet { message, report: Some(report) } => (message, report.clone()),
            Self::Unmet { report: None, .. } | Self::ClosedOutput => return,
        };
        let mut object = fields(json!({ "error": message, "status": self.status() }));
        object.extend(report);
        // Stderr has it too.
        _ = writeln!(io::stdout(), "{}", Value::from(object));
    }

    pub fn of_stdout(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::BrokenPipe {
            return Self::ClosedOutput;
        }
        Self::other(format!("standard output: {error}"))
    }
}

impl From<ksub::Error> for Failure {
    fn from(error: ksub::Error) -> Self {
        if error.is_cancelled() {
            return Self::Interrupted(error.to_string());
        }
        Self::Failed { message: error.to_string(), is_bad_input: error.is_bad_input() }
    }
}

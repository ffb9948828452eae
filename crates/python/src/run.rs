//! Calls into the library: settings in, the GIL released, Ctrl-C heard, errors raised.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use pipeline::{Error, Fields, Output};
use pyo3::exceptions::{PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use training::Context;

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

pub fn raise(error: Error) -> PyErr {
    match (&error, error.is_bad_input()) {
        (_, true) => PyValueError::new_err(error.to_string()),
        (Error::File(_), false) => PyOSError::new_err(error.to_string()),
        _ => PyRuntimeError::new_err(error.to_string()),
    }
}

/// An estimator's parameters, from a JSON object.
pub fn parameters(json: &str) -> PyResult<Fields> {
    serde_json::from_str(json).map_err(|error| PyValueError::new_err(error.to_string()))
}

/// The matrix that Python calls `kind`.
pub fn output(kind: &str) -> Output {
    match kind {
        "scores" => Output::Scores,
        "errors" => Output::Errors,
        "probabilities" => Output::Probabilities,
        _ => Output::Features,
    }
}

/// Runs `job` on `threads` threads of its own, which unlike a lasting pool survive `fork`. This
/// thread waits without the GIL, and cancels the job if a signal handler raises.
pub fn interruptibly<T: Send>(
    py: Python,
    threads: usize,
    job: impl FnOnce(&Context) -> pipeline::Result<T> + Send,
) -> PyResult<T> {
    let cancelled = Arc::new(AtomicBool::new(false));
    let context = Context::new()
        .threads(threads)
        .memory(dataio::available_memory() / 4)
        .cancel_on(cancelled.clone());
    py.detach(|| {
        std::thread::scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            scope.spawn(move || sender.send(context.install(|| Ok(job(&context)))));
            loop {
                match receiver.recv_timeout(SIGNAL_INTERVAL) {
                    Ok(outcome) => return outcome.map_err(Error::from).flatten().map_err(raise),
                    Err(mpsc::RecvTimeoutError::Disconnected) => {
                        return Err(PyRuntimeError::new_err("ksub failed unexpectedly"));
                    }
                    Err(mpsc::RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())
                        .inspect_err(|_| cancelled.store(true, Ordering::Relaxed))?,
                }
            }
        })
    })
}

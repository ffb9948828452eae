//! Calls into the library: flags in, the GIL released, Ctrl-C heard, errors raised.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use clap::{Args, Command};
use pipeline::Error;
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

pub fn parse<T: Args>(flags: &[String]) -> PyResult<T> {
    let matches =
        T::augment_args(Command::new("ksub").no_binary_name(true)).try_get_matches_from(flags);
    matches.and_then(|matches| T::from_arg_matches(&matches)).map_err(|error| {
        let text = error.to_string();
        PyValueError::new_err(
            text.lines().next().unwrap_or_default().trim_start_matches("error: ").to_owned(),
        )
    })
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

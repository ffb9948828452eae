//! The threads, memory and backend that a command runs with.

use std::time::Instant;

use training::Context;

use crate::args::{Backend, Global};
use crate::failure::{Failure, Outcome};
use crate::progress;

pub struct Runtime {
    pub context: Context,
    pub seed: u64,
    pub json: bool,
    /// The bytes that the process should stay under.
    pub memory: u64,
}

impl Runtime {
    pub fn start(global: Global) -> Outcome<Self> {
        let backend = match global.backend {
            Backend::Auto => training::Backend::Auto,
            Backend::Faer => training::Backend::Faer,
            Backend::Blas => training::Backend::Blas,
        };
        backend.check().map_err(|error| Failure::usage(format!("--backend blas: {error}")))?;
        // The main thread is one of the pool, so that a single thread never waits for another.
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(global.threads.map_or(0, usize::from))
            .use_current_thread();
        let cannot_start = |error| Failure::Failed {
            message: format!("cannot start threads: {error}"),
            is_bad_input: false,
        };
        pool.build_global().map_err(cannot_start)?;
        let memory = global.memory.unwrap_or_else(|| dataio::available_memory() / 4 * 3);
        let context = Context::new()
            .backend(backend)
            .memory(memory / 4)
            .on_progress(progress::listener(&global));
        Ok(Self { context, seed: global.seed, json: global.json, memory })
    }
}

/// The result of `job`, and the seconds that it took.
pub fn timed<T>(job: impl FnOnce() -> Outcome<T>) -> Outcome<(T, f64)> {
    let start = Instant::now();
    let result = job();
    progress::clear();
    Ok((result?, start.elapsed().as_secs_f64()))
}

//! The threads, memory and backend that a command runs with.

use std::time::Instant;

use serde_json::{Value, json};
use training::{Context, Recipients};

use crate::failure::{About, Failure, Outcome};
use crate::global::{Backend, Global};
use crate::progress;
use crate::ranks::World;

pub struct Runtime {
    pub context: Context,
    pub seed: u64,
    pub json: bool,
    /// The bytes that the process should stay under.
    pub memory: u64,
    world: Option<World>,
}

impl Runtime {
    pub fn start(global: Global, world: Option<World>) -> Outcome<Self> {
        let backend = match global.backend {
            Backend::Auto => training::Backend::Auto,
            Backend::Faer => training::Backend::Faer,
            Backend::Blas => training::Backend::Blas,
        };
        backend.check().map_err(|error| Failure::usage(format!("--backend blas: {error}")))?;
        let context =
            world.iter().fold(Context::new(), |context, world| context.ranks(world.ranks()));
        let (on_this_machine, on_these_cpus) = neighbours(&context).about("starting the ranks")?;
        let cpus = std::thread::available_parallelism().map_or(1, usize::from);
        // The main thread is one of the pool, so that a single thread never waits for another.
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(global.threads.map_or((cpus / on_these_cpus).max(1), usize::from))
            .use_current_thread();
        let cannot_start = |error| Failure::other(format!("cannot start threads: {error}"));
        pool.build_global().map_err(cannot_start)?;
        let memory = global
            .memory
            .unwrap_or_else(|| dataio::available_memory() / 4 * 3 / on_this_machine as u64);
        let listener = progress::listener(&global, context.place().0 == 0);
        let context =
            context.backend(backend).memory(memory / 4).limit(memory).on_progress(listener);
        Ok(Self { context, seed: global.seed, json: global.json, memory, world })
    }

    /// Whether this is the rank that writes.
    pub fn is_first(&self) -> bool {
        self.context.place().0 == 0
    }

    /// For a summary: the number of ranks, and what this one has sent.
    pub fn traffic(&self) -> Value {
        json!({ "ranks": self.world.as_ref().map(|_| self.context.place().1), "bytes_exchanged": self.world.as_ref().map(World::bytes_exchanged) })
    }

    /// Fails unless all ranks have found the same `input`.
    pub fn agree_on(&self, input: String) -> Outcome {
        let all = self.context.gather(input, Recipients::All).about("comparing the ranks' data")?;
        let Some(rank) = all.iter().position(|other| *other != all[0]) else { return Ok(()) };
        Err(Failure::usage(format!(
            "rank 0 has {}, but rank {rank} has {}; every rank must have the same command and see the same files",
            all[0], all[rank]
        )))
    }
}

/// The ranks that share this one's machine, and those that also share its CPUs, itself included.
fn neighbours(context: &Context) -> training::Result<(usize, usize)> {
    let read = |path| std::fs::read_to_string(path).unwrap_or_default();
    let cpus = read("/proc/self/status")
        .lines()
        .filter(|line| line.starts_with("Cpus_allowed:"))
        .collect();
    let own: (String, String) = (read("/proc/sys/kernel/hostname"), cpus);
    let all = context.gather(own.clone(), Recipients::All)?;
    Ok((
        all.iter().filter(|other| other.0 == own.0).count(),
        all.iter().filter(|&other| *other == own).count(),
    ))
}

/// The result of `job`, and the seconds that it took.
pub fn timed<T>(job: impl FnOnce() -> Outcome<T>) -> Outcome<(T, f64)> {
    let start = Instant::now();
    let result = job();
    progress::clear();
    Ok((result?, start.elapsed().as_secs_f64()))
}

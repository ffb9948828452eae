//! The threads, memory and backend that a command runs with, and the warnings that it has given.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::time::Instant;

use ksub::distributed::Recipients;
use ksub::files::HeldOutputs;
use ksub::serde_json::{Value, json};
use ksub::settings::fields;
use ksub::{Context, Target, Warning, WarningKind};

use crate::failure::{Failure, Outcome};
use crate::global::{Backend, Global};
use crate::progress;
use crate::ranks::World;

pub struct Runtime {
    pub context: Context,
    pub seed: Option<u64>,
    pub json: bool,
    pub overwrites: bool,
    denies_warnings: bool,
    held: RefCell<Option<HeldOutputs>>,
    world: Option<World>,
    warnings: RefCell<Vec<Warning>>,
}

impl Runtime {
    pub fn start(global: Global, world: Option<World>) -> Outcome<Self> {
        let backend = match global.backend {
            Backend::Auto => ksub::Backend::Auto,
            Backend::Faer => ksub::Backend::Faer,
            Backend::Blas => ksub::Backend::Blas,
        };
        backend.check().map_err(|error| Failure::usage(format!("--backend blas: {error}")))?;
        let context =
            world.iter().fold(Context::new(), |context, world| context.ranks(world.ranks()));
        let (on_this_machine, on_these_cpus) = neighbours(&context)?;
        let cpus = std::thread::available_parallelism().map_or(1, usize::from);
        // The main thread is one of the pool, so that a single thread never waits for another.
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(global.threads.map_or((cpus / on_these_cpus).max(1), usize::from))
            .use_current_thread();
        let cannot_start = |error| Failure::other(format!("cannot start threads: {error}"));
        pool.build_global().map_err(cannot_start)?;
        let memory = global
            .memory
            .unwrap_or_else(|| ksub::files::available_memory() / 4 * 3 / on_this_machine as u64);
        let listener = progress::listener(&global, context.place().0 == 0);
        let context =
            context.backend(backend).memory(memory / 4).limit(memory).on_progress(listener);
        Ok(Self {
            context,
            seed: global.seed,
            json: global.json,
            overwrites: global.overwrite,
            denies_warnings: global.deny_warnings,
            held: RefCell::default(),
            world,
            warnings: RefCell::default(),
        })
    }

    /// Whether this is the rank that writes.
    pub fn is_first(&self) -> bool {
        self.context.place().0 == 0
    }

    /// For a summary: the number of ranks, and what this one has sent.
    pub fn traffic(&self) -> Value {
        json!({ "ranks": self.world.as_ref().map(|_| self.context.place().1), "bytes_exchanged": self.world.as_ref().map(World::bytes_exchanged) })
    }

    pub fn output(&self, path: &Path) -> Target {
        Target::from(path).overwrite(self.overwrites)
    }

    /// The same for an output that may not have been asked for.
    pub fn target(&self, path: Option<&PathBuf>) -> Option<Target> {
        path.map(|path| self.output(path))
    }

    /// Logs them, and keeps them for the summary.
    pub fn warn(&self, warnings: impl IntoIterator<Item = Warning>) {
        for warning in warnings {
            tracing::warn!("{warning}");
            self.warnings.borrow_mut().push(warning);
        }
    }

    /// Under `--deny-warnings`, fails if there has been one.
    pub fn check_warnings(&self) -> Outcome {
        let warnings = self.warnings.borrow();
        let Some(first) = warnings.first().filter(|_| self.denies_warnings) else { return Ok(()) };
        let more = match warnings.len() {
            1 => String::new(),
            count => format!(" (and {} more)", count - 1),
        };
        Err(Failure::Unmet {
            message: format!(
                "--deny-warnings stopped the run, and no output was replaced: {first}{more}"
            ),
            report: Some(fields(json!({ "warnings": *warnings }))),
        })
    }

    /// Under `--deny-warnings` outputs wait from now on, since writing them may raise one.
    pub fn hold_outputs(&self) {
        self.held.replace(self.denies_warnings.then(HeldOutputs::start));
    }

    /// Puts them in place, unless a warning forbids it.
    pub fn release_outputs(&self) -> Outcome {
        self.check_warnings()?;
        Ok(self.held.take().map_or(Ok(()), HeldOutputs::release).map_err(ksub::Error::from)?)
    }

    /// Those for JSON, which tells of the cap on epochs under `converged`.
    pub fn warnings(&self) -> Vec<Warning> {
        let all = self.warnings.borrow();
        all.iter().filter(|warning| warning.kind != WarningKind::EpochCap).cloned().collect()
    }

    pub fn skipped_images(&self) -> usize {
        self.warnings
            .borrow()
            .iter()
            .filter(|warning| warning.kind == WarningKind::SkippedImage)
            .count()
    }
}

/// The ranks that share this one's machine, and those that also share its CPUs, itself included.
fn neighbours(context: &Context) -> ksub::Result<(usize, usize)> {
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
pub fn timed<T>(job: impl FnOnce() -> ksub::Result<T>) -> Outcome<(T, f64)> {
    let start = Instant::now();
    let result = job();
    progress::clear();
    Ok((result?, start.elapsed().as_secs_f64()))
}

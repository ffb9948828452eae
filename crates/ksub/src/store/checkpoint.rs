//! A fit's journal, kept in a file. `docs/model-files.md` describes it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use dataio::Archive;
use training::{Context, FORMAT_VERSION, Fields, Journal, Record, Settings};

use crate::error::{About, Error, Result, refuse};
use crate::methods::method::Method;
use crate::methods::preprocessing::Preprocessing;
use crate::methods::registry::METHODS;

pub const CHECKPOINT: Archive = Archive::new("checkpoint", FORMAT_VERSION);
/// The entry of a job that began under an earlier format version.
const FIRST_VERSION: &str = "first_version";

/// The file from which one job resumes. Every rank reads it, and rank 0 writes it.
pub struct Checkpoint {
    path: PathBuf,
    /// The least time between saves.
    interval: Duration,
    record: Record,
    /// What the file is of, and its format version, if it was there already.
    earlier: Option<(Fields, u32)>,
}

impl Checkpoint {
    /// Ranks meet between this and [`run`](Self::run), so all have read the file before rank 0 replaces it.
    pub fn open(path: &Path, interval: Duration) -> Result<Self> {
        let (mut record, mut earlier) = (Record::default(), None);
        if path.exists() {
            let (stored, version) = CHECKPOINT.load(path)?;
            record = stored.migrate(version);
            if version < 3 {
                record.put_json(FIRST_VERSION, &version);
            }
            let job = record.get_json("job").map_err(|error| Archive::invalid(path, error))?;
            earlier = Some((job, version));
        }
        Ok(Self { path: path.into(), interval, record, earlier })
    }

    /// The defaults that its job began with, where they have changed since.
    #[cfg(feature = "images")]
    pub fn defaults(&self) -> Fields {
        self.record.get_json("defaults").unwrap_or_default()
    }

    /// Whether its job began before format version 3, and so goes on with the rows as they are:
    /// with their offsets and any column `id`, and never as a table.
    pub fn is_former(&self) -> bool {
        self.record.get_text(FIRST_VERSION).is_ok()
    }

    /// Runs `fit` from where the file has it. A file of another `job` is refused.
    pub fn run<T>(
        self,
        job: Fields,
        context: &Context,
        fit: impl FnOnce(&Context) -> Result<T>,
    ) -> Result<T> {
        let Self { path, interval, mut record, earlier } = self;
        if let Some((mut stored, version)) = earlier {
            if version == 1 {
                spell_as_now(&mut stored, &job);
            }
            add_later_settings(&mut stored, &job);
            refuse_another_job(&stored, &job).about(path.display())?;
            tracing::info!("resuming from {}", path.display());
        }
        record.put_json("job", &job);
        let output = (context.place().0 == 0).then(|| path.clone());
        let journal = Arc::new(Journal::new(record, saver(output.clone(), interval)));
        let outcome = fit(&context.clone().journal(journal.clone()));
        // Refused settings would leave a checkpoint that turns the corrected ones away.
        let output = output.filter(|_| !outcome.as_ref().is_err_and(Error::is_bad_input));
        let saved = output.iter().try_for_each(|path| CHECKPOINT.save(&journal.record(), path));
        if context.check_cancelled().is_err() {
            return Err(saved.map_or_else(Error::ProgressLost, |()| Error::Interrupted(path)));
        }
        if let Err(error) = saved {
            tracing::warn!("{error}; the checkpoint is out of date");
        }
        outcome
    }
}

/// Writes a record to `path` whenever `interval` has passed.
fn saver(
    path: Option<PathBuf>,
    interval: Duration,
) -> impl Fn(&Record) -> training::Result<()> + Send + Sync + 'static {
    let last_saved = Mutex::new(Instant::now());
    move |record| {
        let mut last_saved = last_saved.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(path) = path.as_ref().filter(|_| last_saved.elapsed() >= interval) {
            // A disk that is full for a while is no reason to end a healthy job.
            if let Err(error) = CHECKPOINT.save(record, path) {
                tracing::warn!("{error}; the job goes on, and will try to save it again");
            }
            *last_saved = Instant::now();
        }
        Ok(())
    }
}

/// Version 1 left out the defaults that were not given, and `--batch full` with them.
fn spell_as_now(stored: &mut Fields, job: &Fields) {
    stored
        .retain(|key, value| job.contains_key(key) || !value.as_array().is_some_and(Vec::is_empty));
    // It also spelt out the sample, which is now left to the data.
    stored.retain(|key, value| key != "sample" || job.contains_key(key) || *value != 10_000);
    let full = job.get("batch").filter(|&batch| batch == "full");
    full.into_iter().for_each(|batch| _ = stored.entry("batch").or_insert(batch.clone()));
}

/// A setting that a job does not name had its default.
fn add_later_settings(stored: &mut Fields, job: &Fields) {
    let method = Method::named(METHODS, job["method"].as_str().unwrap_or_default());
    let defaults = method.and_then(|method| (method.complete)(&Fields::new())).unwrap_or_default();
    let shared = Preprocessing::default().to_fields();
    for (key, value) in defaults.into_iter().chain(shared).filter(|(key, _)| job.contains_key(key))
    {
        stored.entry(key).or_insert(value);
    }
}

fn refuse_another_job(stored: &Fields, job: &Fields) -> Result<()> {
    if let Some(key) = job.keys().chain(stored.keys()).find(|&key| stored.get(key) != job.get(key))
    {
        let shown = |fields: &Fields| fields.get(key).map_or("unset".into(), ToString::to_string);
        refuse!(
            "this checkpoint is of other data or settings: its `{key}` is {}, not {}; repeat its command, or delete it to start afresh",
            shown(stored),
            shown(job)
        );
    }
    Ok(())
}

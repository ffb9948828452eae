//! A fit's journal, kept in a file. `docs/model-files.md` describes it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use dataio::Archive;
use training::{Context, FORMAT_VERSION, Journal, Record, Settings};

use crate::{Error, Fields, METHODS, Method, Result};

const CHECKPOINT: Archive = Archive::new("checkpoint", FORMAT_VERSION);

/// The file from which one job resumes. Every rank reads it, and rank 0 writes it.
pub struct Checkpoint {
    /// `None` on the other ranks.
    output: Option<PathBuf>,
    journal: Arc<Journal>,
    is_resumed: bool,
}

impl Checkpoint {
    /// Opens `path`, or starts it, for the job that `identify` describes. A file of another job is
    /// refused. It is saved whenever the fit has moved on and `interval` has passed.
    pub fn open(
        path: &Path,
        interval: Duration,
        context: &Context,
        identify: impl FnOnce() -> Result<Fields>,
    ) -> Result<Self> {
        // Ranks meet in `identify`, so all have read the file before rank 0 replaces it.
        let earlier = path.exists().then(|| CHECKPOINT.load(path)).transpose()?;
        let (job, is_resumed) = (identify()?, earlier.is_some());
        let mut record = Record::default();
        if let Some((earlier, version)) = earlier {
            record = earlier.migrate(version);
            let mut stored =
                record.get_json("job").map_err(|error| Archive::invalid(path, error))?;
            if version == 1 {
                spell_as_now(&mut stored, &job);
            }
            refuse_another_job(path, &stored, &job)?;
        }
        record.put_json("job", &job);
        let output = (context.place().0 == 0).then(|| path.to_owned());
        let (target, last_saved) = (output.clone(), Mutex::new(Instant::now()));
        let journal = Journal::new(record, move |record| {
            let mut last_saved = last_saved.lock().unwrap_or_else(PoisonError::into_inner);
            if let Some(path) = target.as_ref().filter(|_| last_saved.elapsed() >= interval) {
                // A disk that is full for a while is no reason to end a healthy job.
                if let Err(error) = CHECKPOINT.save(record, path) {
                    tracing::warn!("{error}; the job goes on, and will try to save it again");
                }
                *last_saved = Instant::now();
            }
            Ok(())
        });
        Ok(Self { output, journal: journal.into(), is_resumed })
    }

    /// What the checkpoint at `path` is of; `None` unless it can be read.
    pub fn job(path: &Path) -> Option<Fields> {
        let (record, version) = CHECKPOINT.load(path).ok()?;
        record.migrate(version).get_json("job").ok()
    }

    /// Whether the file was there already.
    pub fn is_resumed(&self) -> bool {
        self.is_resumed
    }

    /// `context`, for the one fit that this checkpoint follows.
    pub fn follow(&self, context: &Context) -> Context {
        context.clone().journal(self.journal.clone())
    }

    /// Writes the state of the last finished epoch.
    pub fn save(&self) -> Result<()> {
        Ok(self.output.iter().try_for_each(|path| CHECKPOINT.save(&self.journal.record(), path))?)
    }
}

/// Version 1 left out the defaults that were not given, and `--batch full` with them.
fn spell_as_now(stored: &mut Fields, job: &Fields) {
    stored
        .retain(|key, value| job.contains_key(key) || !value.as_array().is_some_and(Vec::is_empty));
    // It also spelt out the sample, which is now left to the data.
    stored.retain(|key, value| key != "sample" || job.contains_key(key) || *value != 10_000);
    let method = Method::named(METHODS, job["method"].as_str().unwrap_or_default());
    let defaults = method.and_then(|method| (method.complete)(&Fields::new())).unwrap_or_default();
    let shared = crate::Preprocessing::default().to_fields();
    let full = job
        .get("batch")
        .filter(|&batch| batch == "full")
        .map(|batch| ("batch".into(), batch.clone()));
    for (key, value) in
        defaults.into_iter().chain(shared).chain(full).filter(|(key, _)| job.contains_key(key))
    {
        stored.entry(key).or_insert(value);
    }
}

fn refuse_another_job(path: &Path, stored: &Fields, job: &Fields) -> Result<()> {
    let Some(key) = job.keys().chain(stored.keys()).find(|&key| stored.get(key) != job.get(key))
    else {
        return Ok(());
    };
    let shown = |fields: &Fields| fields.get(key).map_or("unset".into(), ToString::to_string);
    Err(Error::Unsupported(format!(
        "{}: this checkpoint is of other data or settings: its `{key}` is {}, not {}; repeat its command, or delete it to start afresh",
        path.display(),
        shown(stored),
        shown(job)
    )))
}

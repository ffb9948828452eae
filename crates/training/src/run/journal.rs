//! What a fit has done so far, kept so that it can be resumed.
//!
//! A fit is deterministic, so its steps can be numbered in the order in which they begin. Running
//! it again with the same journal skips the finished steps, and takes up each unfinished loop at its
//! last epoch. Step 2 within step 0 is the group `0/2`; it holds the result as `done`, or a loop's
//! state as `state`. A change to any trainer's steps or state needs a new checkpoint version.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::{Record, Result, Stored};

type Watcher = dyn Fn(&Record) -> Result<()> + Send + Sync;

/// The resumable state of a fit.
pub struct Journal {
    record: Mutex<Record>,
    watcher: Box<Watcher>,
}

impl Journal {
    /// Goes on from `record`, and shows it to `watcher` after each change.
    pub fn new(
        record: Record,
        watcher: impl Fn(&Record) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self { record: Mutex::new(record), watcher: Box::new(watcher) }
    }

    /// The state as it stands.
    pub fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One step's group in a journal.
pub(crate) struct Step {
    journal: Arc<Journal>,
    at: String,
    begun: AtomicUsize,
}

impl Step {
    pub fn first(journal: Arc<Journal>) -> Self {
        Self { journal, at: "steps".into(), begun: AtomicUsize::new(0) }
    }

    pub fn inner(&self, number: usize) -> Arc<Self> {
        let at = format!("{}/{number}", self.at);
        Arc::new(Self { journal: self.journal.clone(), at, begun: AtomicUsize::new(0) })
    }

    pub fn next(&self) -> Arc<Self> {
        self.inner(self.begun.fetch_add(1, Ordering::Relaxed))
    }

    pub fn load<T: Stored>(&self, name: &str) -> Result<Option<T>> {
        let (record, at) = (self.journal.record(), format!("{}/{name}", self.at));
        (record.has_group(&at) || record.entries.contains_key(&at))
            .then(|| T::get(&record, &at))
            .transpose()
    }

    pub fn replace(&self, name: &str, value: &impl Stored) -> Result<()> {
        let mut record = self.journal.record();
        record.remove_group(&self.at);
        record.put_at(&self.at, name, value);
        (self.journal.watcher)(&record)
    }
}

/// Where a loop keeps its state. Without a journal it keeps nothing.
pub struct LoopState(pub(super) Option<Arc<Step>>);

impl LoopState {
    /// The state that an earlier run left.
    pub fn load<T: Stored>(&self) -> Result<Option<T>> {
        self.0.as_ref().map_or(Ok(None), |step| step.load("state"))
    }

    /// Saves what `state` gives; it is called only if there is a journal.
    pub fn save<T: Stored>(&self, state: impl FnOnce() -> Result<T>) -> Result<()> {
        self.0.as_ref().map_or(Ok(()), |step| step.replace("state", &state()?))
    }
}

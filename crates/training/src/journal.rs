//! What a fit has done so far, kept so that it can be resumed.
//!
//! A fit is deterministic, so its steps can be numbered in the order in which they begin. Running
//! it again with the same journal skips the finished steps, and takes up each unfinished loop at its
//! last epoch. Step 2 within step 0 is the group `0/2`; it holds the result as `done`, or a loop's
//! state as `state`. A change to any trainer's steps or state needs a new checkpoint version.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

use crate::{Audience, Context, Record, Result, Stored};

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

    fn inner(&self, number: usize) -> Arc<Self> {
        let at = format!("{}/{number}", self.at);
        Arc::new(Self { journal: self.journal.clone(), at, begun: AtomicUsize::new(0) })
    }

    fn next(&self) -> Arc<Self> {
        self.inner(self.begun.fetch_add(1, Ordering::Relaxed))
    }

    fn load<T: Stored>(&self, name: &str) -> Result<Option<T>> {
        let (record, at) = (self.journal.record(), format!("{}/{name}", self.at));
        (record.has_group(&at) || record.entries.contains_key(&at))
            .then(|| T::get(&record, &at))
            .transpose()
    }

    fn replace(&self, name: &str, value: &impl Stored) -> Result<()> {
        let mut record = self.journal.record();
        record.remove_group(&self.at);
        record.put_at(&self.at, name, value);
        (self.journal.watcher)(&record)
    }
}

/// Where a loop keeps its state. Without a journal it keeps nothing.
pub struct Bookmark(Option<Arc<Step>>);

impl Bookmark {
    /// The state that an earlier run left.
    pub fn load<T: Stored>(&self) -> Result<Option<T>> {
        self.0.as_ref().map_or(Ok(None), |step| step.load("state"))
    }

    /// Keeps what `state` gives; it is called only if there is a journal.
    pub fn keep<T: Stored>(&self, state: impl FnOnce() -> Result<T>) -> Result<()> {
        self.0.as_ref().map_or(Ok(()), |step| step.replace("state", &state()?))
    }
}

#[doc(hidden)]
impl Context {
    /// Begins a step that is a loop.
    pub fn bookmark(&self) -> Bookmark {
        Bookmark(self.step.as_deref().map(Step::next))
    }

    /// Runs `work` as the next step, unless the journal has its result.
    pub fn once<T: Stored>(&self, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        self.at(self.step.as_deref().map(Step::next)).finish(work)
    }

    /// Runs `count` independent jobs as one step, shared among ranks and threads.
    pub fn each<T: Stored + Send>(
        &self,
        count: usize,
        job: impl Fn(usize, &Self) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        self.once(|all| {
            let run = |index: usize| {
                let step = all.step.as_ref().map(|step| step.inner(index));
                all.silent().at(step).finish(|context| job(index, context))
            };
            let own = all
                .install(|| all.share(count).into_par_iter().with_max_len(1).map(run).collect())?;
            all.gather_lists(own, Audience::All)
        })
    }

    fn at(&self, step: Option<Arc<Step>>) -> Self {
        let mut inner = self.clone();
        inner.step = step;
        inner
    }

    fn finish<T: Stored>(&self, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let Some(step) = &self.step else { return work(self) };
        if let Some(result) = step.load("done")? {
            return Ok(result);
        }
        let result = work(self)?;
        step.replace("done", &result)?;
        Ok(result)
    }
}

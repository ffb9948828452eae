//! All that decides what is learnt, but for the data.

use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;
use training::{Context, Fields, MOST_TILE_ROWS, Role, Settings, fields};

use crate::error::{Result, refuse};
use crate::methods::method::{Method, Samples};
use crate::methods::preprocessing::{ImageClustering, Preprocessing};
use crate::methods::registry::METHODS;
use crate::pipeline::Pipeline;
use crate::store::checkpoint::Checkpoint;

/// A method with its settings. It [reads](Self::read) data, and [fits](Self::fit) a [`Pipeline`] to it.
#[derive(Clone, Debug)]
pub struct Trainer {
    pub(crate) method: Method,
    /// The settings that the user gave: the method's, its preprocessing's and the seed.
    pub(crate) given: Fields,
    /// Those of [`ImageClustering`].
    pub(crate) of_images: Fields,
    pub(crate) tunes: bool,
    pub(crate) folds: Option<usize>,
    pub(crate) init: Option<Pipeline>,
    pub(crate) checkpoint: Option<(PathBuf, Duration)>,
    pub(crate) only_labels: bool,
    pub(crate) finds_strays: bool,
    pub(crate) draws_map: bool,
}

impl Trainer {
    /// The method of this name in [`METHODS`], such as `krbm` or `kmetrics`.
    ///
    /// `settings` is anything that serialises as the `settings` of `--json`: a JSON object, a method
    /// crate's own struct, or `()` for none. A key that the method lacks is refused.
    pub fn new(method: &str, settings: impl serde::Serialize) -> Result<Self> {
        Self::among(METHODS, method, fields(settings))
    }

    /// As [`new`](Self::new), with another registry.
    pub fn among(methods: &[Method], name: &str, mut given: Fields) -> Result<Self> {
        let (named, mut of_images) = (Method::named(methods, name)?, Fields::new());
        if named.role == Role::Clusterer {
            for (setting, _) in ImageClustering::declarations() {
                of_images.extend(given.shift_remove_entry(setting.name));
            }
        }
        let unknown = |method: &Method| given.keys().find(|key| !method.has_setting(key));
        let others = methods.iter().filter(|method| method.command == named.command);
        let Some(&method) = [&named].into_iter().chain(others).find(|one| unknown(one).is_none())
        else {
            refuse!("{name} has no setting `{}`", unknown(&named).map_or("", String::as_str));
        };
        let trainer = Self {
            method,
            given,
            of_images,
            tunes: false,
            folds: None,
            init: None,
            checkpoint: None,
            only_labels: false,
            finds_strays: false,
            draws_map: false,
        };
        trainer.complete().map(|_| trainer)
    }

    /// Searches a classifier's open settings by cross-validation (`--tune`).
    pub fn tune(self, tunes: bool) -> Self {
        Self { tunes, ..self }
    }

    /// First scores a classifier by cross-validation on so many folds (`--cv`).
    pub fn cross_validate(self, folds: impl Into<Option<usize>>) -> Self {
        Self { folds: folds.into(), ..self }
    }

    /// Starts from an earlier model, whose preprocessing and shape then hold (`--init`).
    pub fn start_from(self, earlier: impl Into<Option<Pipeline>>) -> Self {
        Self { init: earlier.into(), ..self }
    }

    /// Saves progress in this file, at most once in each `interval` and when the fit is cancelled.
    /// The same fit then resumes from it (`--checkpoint`).
    pub fn checkpoint(self, path: impl Into<Option<PathBuf>>, interval: Duration) -> Self {
        Self { checkpoint: path.into().map(|path| (path, interval)), ..self }
    }

    /// Saves the time of what only a table or a stored model needs: novelty, and the inputs' checksums.
    pub fn only_labels(self, only_labels: bool) -> Self {
        Self { only_labels, ..self }
    }

    /// Counts the training rows that belong to no cluster (`--strays`). It changes no cluster.
    pub fn strays(self, finds_strays: bool) -> Self {
        Self { finds_strays, ..self }
    }

    /// Lays the training rows out in a plane, on which the pipeline can place new ones (`--map`).
    pub fn map(self, draws_map: bool) -> Self {
        Self { draws_map, ..self }
    }

    /// Its line of the registry.
    pub fn method(&self) -> &Method {
        &self.method
    }

    /// The settings that were given.
    pub fn settings(&self) -> &Fields {
        &self.given
    }

    /// What is given, with the defaults of the rest.
    pub(crate) fn complete(&self) -> Result<Fields> {
        let mut all = (self.method.complete)(&self.given)?;
        if self.method.samples == Samples::Rows {
            all.extend(self.preprocessing()?.to_fields());
        }
        Ok(all)
    }

    pub(crate) fn preprocessing(&self) -> Result<Preprocessing> {
        Ok(Preprocessing::from_fields(&self.given)?)
    }

    pub(crate) fn seed(&self) -> Result<u64> {
        Ok(self.complete()?.get("seed").and_then(Value::as_u64).unwrap_or(0))
    }

    pub(crate) fn open_checkpoint(&self) -> Result<Option<Checkpoint>> {
        self.checkpoint
            .as_ref()
            .map(|(path, interval)| Checkpoint::open(path, *interval))
            .transpose()
    }

    /// The rows that this rank reads again and again, among so many.
    pub(crate) fn busy_rows(&self, rows: usize, context: &Context) -> Range<usize> {
        let own = if self.method.role == Role::Classifier { 0..rows } else { context.share(rows) };
        own.start..rows.min(own.end + MOST_TILE_ROWS)
    }
}

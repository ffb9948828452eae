//! The files that hold some data, and how to read them.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use dataio::{Column, ReadOptions, Source};
use tables::Kind;

/// Names the files of some rows or images. A path converts into one.
#[derive(Clone, Debug, Default)]
pub struct Input {
    pub(crate) shards: Vec<Source>,
    pub(crate) labels: Vec<Source>,
    pub(crate) texts: Option<Source>,
    pub(crate) extra: Option<Source>,
    pub(crate) options: Option<ReadOptions>,
    pub(crate) kinds: Vec<(Column, Kind)>,
    #[cfg_attr(not(feature = "images"), expect(dead_code))]
    pub(crate) is_strict: bool,
}

impl Input {
    /// `FILE`, `FILE:NAME`, `-` for standard input, or a folder.
    pub fn new(source: impl AsRef<Path>) -> Self {
        Self::of_shards([parse(source)])
    }

    /// Several files, as one data set.
    pub fn of_shards(shards: impl IntoIterator<Item = Source>) -> Self {
        Self { shards: shards.into_iter().collect(), ..Self::default() }
    }

    /// Adds a source of labels (`--labels`): one for all shards, or one for each. For a pixel model
    /// it is the folder of masks.
    pub fn labels(self, source: impl AsRef<Path>) -> Self {
        self.label_sources([parse(source)])
    }

    /// The same for sources that are parsed already.
    pub fn label_sources(mut self, sources: impl IntoIterator<Item = Source>) -> Self {
        self.labels.extend(sources);
        self
    }

    /// Takes the labels from this column (`--label-column`).
    pub fn label_column(self, column: &str) -> Self {
        let options = self.options.clone().unwrap_or_default();
        self.options(options.label_column(Column::from(column)))
    }

    /// Names texts that describe the rows (`--describe-by`): `COLUMN` in the rows' own files, or
    /// `FILE:COLUMN`. They name the clusters and show in the map, and are no features.
    pub fn describe_by(self, column: impl AsRef<OsStr>) -> Self {
        Self { texts: Some(Source::parse_column(column.as_ref())), ..self }
    }

    /// Says how to read rows, where the guesses will not do. With any options, a table is never
    /// taken for a list of images.
    pub fn options(self, options: impl Into<Option<ReadOptions>>) -> Self {
        Self { options: options.into(), ..self }
    }

    /// Overrules what training would find these columns of a table to be (`--categorical`,
    /// `--numeric`, `--text`).
    pub fn kinds(mut self, kinds: impl IntoIterator<Item = (Column, Kind)>) -> Self {
        self.kinds.extend(kinds);
        self
    }

    /// Adds a second set to train on: rows without labels for k-metrics (`--unlabelled`), or images
    /// without the object for a pixel model (`--negative`).
    pub fn extra(self, source: impl Into<Option<Source>>) -> Self {
        Self { extra: source.into(), ..self }
    }

    /// Fails on an image that cannot be used, rather than skipping it (`--strict`).
    pub fn strict(self, is_strict: bool) -> Self {
        Self { is_strict, ..self }
    }

    /// The paths that it names.
    pub fn paths(&self) -> Vec<&Path> {
        self.sources().map(Source::path).collect()
    }

    pub(crate) fn sources(&self) -> impl Iterator<Item = &Source> {
        self.shards.iter().chain(&self.labels).chain(&self.texts).chain(&self.extra)
    }

    /// The data, as messages name it.
    pub(crate) fn name(&self) -> String {
        match &self.shards[..] {
            [first, rest @ ..] if !rest.is_empty() => format!("{first} and {} more", rest.len()),
            only => only.iter().map(Source::to_string).collect(),
        }
    }

    /// The files of the shards, labels and texts, with a folder's parts in its place.
    pub(crate) fn files(&self) -> dataio::Result<Vec<PathBuf>> {
        let sources = self.shards.iter().chain(&self.labels).chain(&self.texts);
        let named = sources.filter(|source| !source.path().as_os_str().is_empty());
        Ok(named.map(Source::files).collect::<dataio::Result<Vec<_>>>()?.concat())
    }
}

fn parse(source: impl AsRef<Path>) -> Source {
    Source::parse(source.as_ref().as_os_str())
}

impl<P: AsRef<Path>> From<P> for Input {
    fn from(source: P) -> Self {
        Self::new(source)
    }
}

impl From<&Input> for Input {
    fn from(input: &Input) -> Self {
        input.clone()
    }
}

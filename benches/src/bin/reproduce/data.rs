//! The public data sets, within the user's folder.

use std::fmt;
use std::path::PathBuf;

use dataio::{Column, Dataset, Labels, Matrix, ReadOptions, Source, read_shards};
use evaluate::Contingency;

use crate::Outcome;

/// A data set that is not in the folder.
#[derive(Debug)]
pub struct Missing(PathBuf);

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is missing", self.0.display())
    }
}

impl std::error::Error for Missing {}

pub struct Labelled {
    pub rows: Matrix,
    pub labels: Labels,
}

pub struct Data(PathBuf);

impl Data {
    pub fn at(folder: PathBuf) -> Self {
        Self(folder)
    }

    pub fn path(&self, name: &str) -> Outcome<PathBuf> {
        let path = self.0.join(name);
        if path.exists() { Ok(path) } else { Err(Missing(path).into()) }
    }

    /// `rows` and `labels` are each `FILE` or `FILE:NAME`; without `labels`, the rows carry their own.
    pub fn read(
        &self,
        rows: &str,
        labels: Option<&str>,
        options: &ReadOptions,
    ) -> Outcome<Labelled> {
        let source = |name: &str| {
            self.path(name.split(':').next().unwrap_or(name))
                .map(|_| Source::parse(self.0.join(name).as_os_str()))
        };
        let Dataset { rows, labels, .. } =
            read_shards(&[source(rows)?], labels.map(source).transpose()?.as_slice(), options)?;
        Ok(Labelled { rows, labels: labels.ok_or("the rows have no labels")? })
    }

    pub fn table(&self, file: &str, label_column: &str) -> Outcome<Labelled> {
        self.read(file, None, &ReadOptions::default().label_column(label_column.parse::<Column>()?))
    }

    /// `part` is `train` or `t10k`.
    pub fn mnist(&self, part: &str) -> Outcome<Labelled> {
        self.read(
            &format!("mnist/{part}-images-idx3-ubyte.gz"),
            Some(&format!("mnist/{part}-labels-idx1-ubyte.gz")),
            &ReadOptions::default(),
        )
    }
}

/// In %, under the best one-to-one matching.
pub fn clustering_error(truth: &Labels, clusters: &[usize]) -> Outcome<f64> {
    Ok(100.0 * Contingency::new(truth.ids(), clusters)?.clustering_error())
}

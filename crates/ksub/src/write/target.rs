//! The one guard on outputs: none may cost the user data.
//!
//! A file that exists is replaced only if it holds no more than ksub would write there. So a job
//! runs again over its own outputs, and a slip of the shell loses nothing.

use std::path::{self, Path, PathBuf};

use dataio::{AnnData, Archive, OutputFormat};

use super::contents::{
    Matrix, foreign_to_labels, foreign_to_markers, foreign_to_matrix, foreign_to_table, head_of,
};
use crate::data::samples::Data;
use crate::error::{About, Result, refuse};
use crate::store::checkpoint::CHECKPOINT;

/// How every report starts, up to the method's name in its title.
const PAGE_MARKS: [&str; 2] = ["<!DOCTYPE html>", "<title>ksub: "];
/// How every export starts: the IR version, and then the producer's name.
const ONNX_MARK: &[u8] = b"\x08\x07\x12\x04ksub";

/// A file to write. A path converts into one.
#[derive(Clone, Debug)]
pub struct Target {
    path: PathBuf,
    overwrites: bool,
}

/// What is to be written to a [`Target`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Content<'a> {
    /// A model file.
    Model,
    /// A checkpoint, which only its own job opens and replaces.
    Checkpoint,
    /// A report.
    Page,
    /// An ONNX file.
    Onnx,
    /// A label for each sample, with the model's names for them if those are known yet.
    Labels(&'a [String]),
    /// A table of answers, as CSV or Parquet.
    Table,
    /// The same, or a copy of an `.h5ad` input with them. What is there is then looked at when the
    /// input is known.
    Answers,
    /// The clusters' markers.
    Markers,
    /// Rows of numbers. What the file holds is looked at when their shape is known.
    Rows,
}

impl<P: AsRef<Path>> From<P> for Target {
    fn from(path: P) -> Self {
        Self { path: path.as_ref().into(), overwrites: false }
    }
}

impl From<&Target> for Target {
    fn from(target: &Target) -> Self {
        target.clone()
    }
}

impl Target {
    /// Lets it replace whatever is there, but for an input (`--overwrite`).
    pub fn overwrite(self, overwrites: bool) -> Self {
        Self { overwrites, ..self }
    }

    /// The file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Refuses, before any work, targets that cannot be written, or that would replace one of
    /// `inputs`, each other, or a file that holds something else.
    pub fn check_all(targets: &[(Option<&Self>, Content)], inputs: &[&Path]) -> Result<()> {
        let mut places = Vec::new();
        for (target, content) in targets.iter().filter_map(|&(target, is)| Some((target?, is))) {
            let path = target.path();
            dataio::check_output(path, inputs)?;
            let absolute = path::absolute(path).unwrap_or_else(|_| path.to_owned());
            let folder = absolute.parent().and_then(|folder| folder.canonicalize().ok());
            let place = path.canonicalize().ok().or_else(|| Some(folder?.join(path.file_name()?)));
            if places.contains(&place) {
                refuse!("{}: it is named for two outputs; give each its own file", path.display());
            }
            places.push(place);
            target.checked(content)?;
        }
        Ok(())
    }

    /// The path, unless what is there is more than `content`.
    pub(crate) fn checked(&self, content: Content) -> Result<&Path> {
        let path = self.path();
        let unless = |is_own: bool, kind: &str| (!is_own).then(|| format!("it is not {kind}"));
        match content {
            Content::Model => self.guard(|| {
                unless(Archive::is_archive(path) && CHECKPOINT.load(path).is_err(), "a model")
            }),
            Content::Checkpoint => Ok(path),
            Content::Page => self.guard(|| {
                let head = String::from_utf8_lossy(&head_of(path)).into_owned();
                unless(PAGE_MARKS.iter().all(|mark| head.contains(mark)), "a report of ksub's")
            }),
            Content::Onnx => {
                self.guard(|| unless(head_of(path).starts_with(ONNX_MARK), "an export of ksub's"))
            }
            Content::Labels(names) => {
                let format = self.format()?;
                self.guard(|| foreign_to_labels(path, format, names))
            }
            Content::Answers if self.is_anndata() => Ok(path),
            Content::Table | Content::Answers => self.table("--table", foreign_to_table),
            Content::Markers => self.table("--markers", foreign_to_markers),
            Content::Rows => self.format().map(|_| path),
        }
    }

    fn table(&self, flag: &str, foreign: fn(&Path) -> Option<String>) -> Result<&Path> {
        match self.format()? {
            OutputFormat::Csv | OutputFormat::Parquet => self.guard(|| foreign(self.path())),
            _ => refuse!("{}: {flag} ends in .csv or .parquet", self.path.display()),
        }
    }

    fn is_anndata(&self) -> bool {
        self.path.extension().is_some_and(|end| end.eq_ignore_ascii_case("h5ad"))
    }

    /// The file of `data` that it is to be a copy of, if it ends in `.h5ad`.
    pub(crate) fn original(&self, data: &Data) -> Result<Option<AnnData>> {
        if !self.is_anndata() {
            return Ok(None);
        }
        let Some(file) = &data.origin.only_file else {
            refuse!(
                "{}: an .h5ad table is a copy of one .h5ad input; give one, or end --table in .csv or .parquet",
                self.path.display()
            );
        };
        let original = AnnData::open(file, data.count())?;
        self.guard(|| original.foreign_in(self.path()))?;
        Ok(Some(original))
    }

    /// As [`checked`](Self::checked), for rows of a known shape.
    pub(crate) fn checked_for(&self, matrix: &Matrix) -> Result<&Path> {
        let format = self.format()?;
        self.guard(|| foreign_to_matrix(self.path(), format, matrix))
    }

    /// The file of this `name` in this folder.
    #[cfg(feature = "images")]
    pub(crate) fn inside(&self, name: &std::ffi::OsStr) -> Self {
        Self { path: self.path.join(name), ..*self }
    }

    pub(crate) fn format(&self) -> Result<OutputFormat> {
        Ok(dataio::check_table_output(self.path(), None::<&Path>)?)
    }

    /// `foreign` says why the file that is there is no earlier output, if it is none.
    pub(crate) fn guard(&self, foreign: impl FnOnce() -> Option<String>) -> Result<&Path> {
        // Behind `/dev/stdout` may be a file, which is added to and not replaced.
        let is_stream = ["/dev/stdout", "/dev/stderr", "/dev/fd"]
            .iter()
            .any(|name| self.path.starts_with(name));
        let holds_data = self.path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
        let cause = (holds_data && !is_stream && !self.overwrites).then(foreign).flatten();
        let refusal =
            |cause| refuse!("{cause}, and would be lost; name another file, or give --overwrite");
        cause.map_or(Ok(self.path()), refusal).about(self.path.display())
    }
}

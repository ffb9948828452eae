//! How users name data.

use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::temporary::Temporary;

/// A file, one array inside a file, a folder of parts, or standard input.
#[derive(Clone, Debug, Default)]
pub struct Source {
    pub(super) path: PathBuf,
    pub(super) name: Option<String>,
    /// The columns that the folders above a part stand for.
    pub(super) partitions: Vec<Partition>,
    /// What a pipe held, if that has to be read more than once.
    pub(super) copy: Option<Arc<Temporary>>,
}

/// A folder called `key=value`, by which Hive gives all rows in it one more column.
#[derive(Clone, Debug)]
pub(super) struct Partition {
    pub key: String,
    /// Empty for a null.
    pub value: String,
    /// Whether the values of all folders with this key are numbers.
    pub is_number: bool,
}

impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        (&self.path, &self.name) == (&other.path, &other.name)
    }
}

impl Eq for Source {}

impl Source {
    /// Reads `FILE`, `FILE:NAME`, `:NAME` or `-`. A path that exists wins over the `:NAME` reading.
    pub fn parse(text: &OsStr) -> Self {
        let whole = Self { path: text.into(), ..Self::default() };
        if whole.path.exists() {
            return whole;
        }
        let bytes = text.as_encoded_bytes();
        let split_at = |colon: usize| {
            let name = str::from_utf8(&bytes[colon + 1..]).ok()?.to_owned();
            Some(Self {
                path: path_from(&bytes[..colon])?,
                name: Some(name).filter(|name| !name.is_empty()),
                ..Self::default()
            })
        };
        let mut readings = memchr::memrchr_iter(b':', bytes).filter_map(split_at);
        readings
            .find(|source| {
                source.is_stdin() || source.path.as_os_str().is_empty() || source.path.exists()
            })
            .unwrap_or(whole)
    }

    /// Reads `FILE:NAME`, or a name alone, which is then that of a column in the data's own files.
    pub fn parse_column(text: &OsStr) -> Self {
        let source = Self::parse(text);
        if source.name.is_some() || source.path.is_file() && source.path.extension().is_some() {
            return source;
        }
        Self { name: Some(text.to_string_lossy().into()), ..Self::default() }
    }

    /// This file, and in it the array that `other` names.
    pub(crate) fn with_name_of(&self, other: &Self) -> Self {
        Self { name: other.name.clone(), ..self.clone() }
    }

    /// Whether this names something within the same file as `data`.
    pub(crate) fn is_within(&self, data: &Self) -> bool {
        let is_same = |path: PathBuf| data.path.canonicalize().is_ok_and(|other| other == path);
        self.path.as_os_str().is_empty()
            || self.path == data.path
            || self.path.canonicalize().is_ok_and(is_same)
    }

    /// The file or folder, which is `-` for standard input.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The part after the colon.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// Whether this is standard input, which can be read only once.
    pub fn is_stdin(&self) -> bool {
        self.path.as_os_str() == "-"
    }
}

fn path_from(bytes: &[u8]) -> Option<PathBuf> {
    cfg_select! {
        unix => { Some(<OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()) }
        _ => { str::from_utf8(bytes).ok().map(PathBuf::from) }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_stdin() {
            f.write_str("standard input")?
        } else {
            self.path.display().fmt(f)?
        }
        self.name.iter().try_for_each(|name| write!(f, ":{name}"))
    }
}

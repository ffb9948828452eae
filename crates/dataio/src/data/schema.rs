//! The columns that a model remembers.

use serde::{Deserialize, Serialize};

use crate::error::{Outcome, refuse};

/// The columns that a model was trained on, so that later files can be read to match.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Schema {
    /// The number of data columns.
    pub width: usize,
    /// Their names, if the file had a header.
    pub names: Option<Vec<String>>,
    /// The column that held the labels.
    pub label_column: Option<OmittedColumn>,
    /// The columns that were dropped.
    pub dropped: Vec<OmittedColumn>,
    /// The index of the first column, if the file was svmlight text.
    pub index_base: Option<u8>,
}

/// A column of the training file that is not data.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct OmittedColumn {
    /// Its place from 0, not counting an index column.
    pub position: usize,
    /// Its name, if the file had a header.
    pub name: Option<String>,
}

impl Schema {
    /// `width` unnamed columns.
    pub fn new(width: usize) -> Self {
        Self { width, ..Self::default() }
    }

    pub(crate) fn check_width(&self, found: usize) -> Outcome<()> {
        if found != self.width {
            refuse!(
                "it has {found} columns of data, but the model takes {}; give it the columns it was trained on \
                 (see --label-column, --drop-column and --transpose)",
                self.width
            );
        }
        Ok(())
    }
}

//! The names of a matrix's rows and columns, where they are stored apart from its values.

use super::columns::FileColumns;
use crate::labels::RowIds;

/// The names along each axis.
#[derive(Default)]
pub(crate) struct Margins {
    pub ids: Option<RowIds>,
    pub names: Option<Vec<String>>,
}

impl Margins {
    /// Those of the transposed matrix. A default index names nothing.
    pub fn transposed(self) -> Self {
        let names = self.ids.filter(|ids| !ids.is_counter());
        Self {
            ids: self.names.map(|names| RowIds::new("", names)),
            names: names.map(|names| names.iter().map(Into::into).collect()),
        }
    }

    pub fn columns(&self, count: usize) -> FileColumns<'_> {
        FileColumns {
            count,
            names: self.names.as_deref().filter(|names| names.len() == count),
            index: 0,
        }
    }
}

//! Rows that stay where they lie, so that any choice of them is cheap.

/// Each row's values, and if they are sparse its columns.
#[derive(Default)]
pub struct Batch<'a> {
    pub columns: Vec<&'a [u32]>,
    pub values: Vec<&'a [f32]>,
}

impl<'a> Batch<'a> {
    pub fn picked(&self, rows: impl Iterator<Item = usize> + Clone) -> Self {
        let columns = match self.columns[..] {
            [] => Vec::new(),
            _ => rows.clone().map(|row| self.columns[row]).collect(),
        };
        Self { columns, values: rows.map(|row| self.values[row]).collect() }
    }
}

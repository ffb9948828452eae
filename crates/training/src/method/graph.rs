//! The neighbour graph that a fit built on its way.

use ndarray::Array1;
use tensor::SparseRows;

use crate::{Record, Result, Stored, check};

/// Links between some of the training rows.
#[derive(Clone, Debug, PartialEq)]
pub struct RowGraph {
    /// Each node's row, in rising order. Rows past the sample, and copies of a row, have no node.
    pub rows: Vec<usize>,
    /// The symmetric matrix of weights.
    pub links: SparseRows,
}

impl Stored for RowGraph {
    fn put(&self, record: &mut Record, at: &str) {
        let (mut offsets, mut others) = (vec![0], Vec::new());
        for node in 0..self.rows.len() {
            others.extend(self.links.row(node).0.iter().map(|&other| other as usize));
            offsets.push(others.len());
        }
        record.put_indices(at, "rows", &self.rows);
        record.put_indices(at, "offsets", &offsets);
        record.put_indices(at, "others", &others);
        record.put_at(at, "weights", &Array1::from(self.links.values().to_vec()));
    }

    fn get(record: &Record, at: &str) -> Result<Self> {
        let (rows, offsets) = (record.get_indices(at, "rows")?, record.get_indices(at, "offsets")?);
        let others = record.get_indices(at, "others")?.iter().map(|&other| other as u32).collect();
        let weights = record.get_at::<Array1<f32>>(at, "weights")?.to_vec();
        let links = SparseRows::new(rows.len(), offsets, others, weights)?;
        check::parts(links.nrows() == rows.len(), "graph")?;
        Ok(Self { rows, links })
    }
}

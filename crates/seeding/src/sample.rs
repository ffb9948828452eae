//! The rows that the seeding looks at.

use tensor::{SparseRows, Tensor};
use training::{Random, Result, Rows, TILE_ROWS, copy_rows, gather, picked};

/// The rows of the search among flats, unless set. Its time grows with their square.
pub const FLAT_ROWS: usize = 10_000;
/// A dense sample holds at most this many values, 64 MB, but no fewer rows than the second number.
const DENSE_SAMPLE: (usize, usize) = (1 << 24, 500);
/// From this share of zeros on, products are quicker without them.
const SPARSE_ZEROS: f64 = 0.9;

/// The most rows of `x` to hold as a dense matrix.
pub fn dense_rows(x: &dyn Rows) -> usize {
    (DENSE_SAMPLE.0 / x.column_count()).max(DENSE_SAMPLE.1)
}

/// At most `count` of `items`, at random and in their order.
pub fn thinned(items: &[usize], count: usize, seed: u64) -> Vec<usize> {
    picked(items, &Random::new(seed).subset(items.len(), count))
}

/// Up to `count` of the `rows` of `x` in memory. They are sparse if most values are zeros, however
/// the data is stored, so that its format does not change the result.
pub fn held(x: &dyn Rows, rows: &[usize], count: usize, seed: u64) -> Result<Tensor<'static>> {
    Ok(match if_sparse(x, rows, count, seed)? {
        Some(sparse) => Tensor::Sparse(sparse),
        None => Tensor::Dense(gather(x, &thinned(rows, count.min(dense_rows(x)), seed))?.into()),
    })
}

/// The same, only if they are sparse.
pub fn if_sparse(
    x: &dyn Rows,
    rows: &[usize],
    count: usize,
    seed: u64,
) -> Result<Option<SparseRows>> {
    let first = thinned(rows, TILE_ROWS, seed);
    let filled = copy_rows(x, &first)?.into_sparse().values().len();
    if filled as f64 > (1.0 - SPARSE_ZEROS) * (first.len() * x.column_count()) as f64 {
        return Ok(None);
    }
    let mut sparse = SparseRows::empty(x.column_count());
    for rows in thinned(rows, count, seed).chunks(TILE_ROWS) {
        let block = copy_rows(x, rows)?.into_sparse();
        (0..rows.len()).for_each(|row| sparse.push_row(block.entries(row)));
    }
    Ok(Some(sparse))
}

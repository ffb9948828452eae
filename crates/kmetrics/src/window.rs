//! The rows that are in memory at one time.
//!
//! Each pass deals the data's tiles at random into windows, and shuffles rows within a window. So a
//! file that is sorted by class trains as well as a shuffled one, and never has to fit in memory.

use rayon::prelude::*;
use tensor::Block;
use training::{Result, Rows, Schedule};

const TILE_ROWS: usize = 64;
/// The values in a window: 64 MB.
const WINDOW_VALUES: usize = 1 << 24;
const LEAST_WINDOW_ROWS: usize = 4096;
/// A sparse row is reckoned at this many values, since their number is not known in advance.
const SPARSE_ROW_VALUES: usize = 256;

/// How each pass over `x` is cut into windows.
pub fn schedule(x: &dyn Rows, seed: u64) -> Schedule {
    let row_values = if x.is_sparse() { SPARSE_ROW_VALUES } else { x.column_count() };
    Schedule::new(
        x.row_count(),
        (WINDOW_VALUES / row_values).max(LEAST_WINDOW_ROWS),
        TILE_ROWS,
        seed,
    )
}

/// Some tiles of rows, numbered from 0 in their order.
pub struct Window {
    tiles: Vec<usize>,
    tile_rows: usize,
    blocks: Vec<Block<'static>>,
}

#[derive(Clone, Copy)]
pub enum Row<'a> {
    Dense(&'a [f32]),
    Sparse(&'a [u32], &'a [f32]),
}

impl Window {
    /// `tiles` rise, so that only the last can be short.
    pub fn load(x: &dyn Rows, tiles: Vec<usize>, tile_rows: usize) -> Result<Self> {
        let read = |&tile: &usize| {
            Ok(match x.block(tile * tile_rows..x.row_count().min((tile + 1) * tile_rows))? {
                Block::Sparse(sparse) => Block::Sparse(sparse),
                dense => Block::Dense(dense.into_dense().into_owned().into()),
            })
        };
        Ok(Self { blocks: tiles.par_iter().map(read).collect::<Result<_>>()?, tiles, tile_rows })
    }

    pub fn holds(&self, tiles: &[usize]) -> bool {
        self.tiles == tiles
    }

    pub fn row_count(&self) -> usize {
        self.blocks.iter().map(|block| block.dim().0).sum()
    }

    /// Every row, with its number in the whole data.
    pub fn rows(&self) -> impl Iterator<Item = (usize, Row<'_>)> {
        self.tiles.iter().zip(&self.blocks).flat_map(move |(tile, block)| {
            let (rows, columns) = block.dim();
            let values = if let Block::Dense(dense) = block {
                dense.as_slice().unwrap_or_default()
            } else {
                &[]
            };
            (0..rows).map(move |row| {
                let stored = match block {
                    Block::Dense(_) => Row::Dense(&values[row * columns..][..columns]),
                    Block::Sparse(sparse) => Row::Sparse(sparse.row(row).0, sparse.row(row).1),
                };
                (tile * self.tile_rows + row, stored)
            })
        })
    }
}

//! The rows that are in memory at one time.
//!
//! Each pass deals the data's tiles at random into windows, and shuffles rows within a window. So a
//! file that is sorted by class trains as well as a shuffled one, and never has to fit in memory.

use tensor::{Contiguous, Tensor};

use crate::{Result, Rows, Schedule, parallel};

const TILE_ROWS: usize = 64;
/// The values in a window: 64 MB.
const WINDOW_VALUES: usize = 1 << 24;
const LEAST_WINDOW_ROWS: usize = 4096;
/// A sparse row is reckoned at this many values, since their number is not known in advance.
const SPARSE_ROW_VALUES: usize = 256;

/// Passes over data, a window at a time. Data that makes one window is read only once.
pub struct Windows<'a> {
    x: &'a dyn Rows,
    schedule: Schedule,
    current: Option<Window>,
}

impl<'a> Windows<'a> {
    /// The rows in a window, which depend on the shape of `x` alone.
    pub fn rows_in_each(x: &dyn Rows) -> usize {
        let row_values = if x.is_sparse() { SPARSE_ROW_VALUES } else { x.column_count() };
        (WINDOW_VALUES / row_values).max(LEAST_WINDOW_ROWS)
    }

    /// Passes over `x`, in an order that `seed` sets.
    pub fn over(x: &'a dyn Rows, seed: u64) -> Self {
        let schedule = Schedule::new(x.row_count(), Self::rows_in_each(x), TILE_ROWS, seed);
        Self { x, schedule, current: None }
    }

    /// Visits the windows of pass `number`, each while the next is read ahead.
    pub fn pass(
        &mut self,
        number: usize,
        mut visit: impl FnMut(&Window) -> Result<()>,
    ) -> Result<()> {
        let (x, tile_rows) = (self.x, self.schedule.tile_rows());
        let mut rounds = self.schedule.rounds(number).peekable();
        while let Some(tiles) = rounds.next() {
            let kept = self.current.take().filter(|window| window.tiles == tiles);
            let window = kept.map_or_else(|| Window::load(x, tiles, tile_rows), Ok)?;
            for &tile in rounds.peek().into_iter().flatten() {
                x.read_ahead(rows_of(x, tile, tile_rows));
            }
            visit(self.current.insert(window))?;
        }
        Ok(())
    }
}

fn rows_of(x: &dyn Rows, tile: usize, tile_rows: usize) -> std::ops::Range<usize> {
    tile * tile_rows..x.row_count().min((tile + 1) * tile_rows)
}

/// Some tiles of rows, in memory.
pub struct Window {
    tiles: Vec<usize>,
    tile_rows: usize,
    blocks: Vec<Tensor<'static>>,
}

/// One row of a [`Window`].
#[derive(Clone, Copy)]
pub enum Row<'a> {
    /// Every value.
    Dense(&'a [f32]),
    /// The columns and values that are stored.
    Sparse(&'a [u32], &'a [f32]),
}

impl<'a> Row<'a> {
    /// The columns of a sparse row's values.
    #[inline(always)]
    pub fn columns(self) -> Option<&'a [u32]> {
        match self {
            Self::Dense(_) => None,
            Self::Sparse(columns, _) => Some(columns),
        }
    }
}

impl Window {
    // `tiles` rise, so that only the last can be short.
    fn load(x: &dyn Rows, tiles: Vec<usize>, tile_rows: usize) -> Result<Self> {
        let read = |&tile: &usize| Ok(x.block(rows_of(x, tile, tile_rows))?.into_owned());
        Ok(Self { blocks: parallel::try_map(&tiles, read)?, tiles, tile_rows })
    }

    /// The number of rows.
    pub fn row_count(&self) -> usize {
        self.blocks.iter().map(|block| block.dim().0).sum()
    }

    /// The row at this `place` among [`rows`](Self::rows).
    #[inline]
    pub fn row(&self, place: usize) -> (usize, Row<'_>) {
        let (tile, row) = (place / self.tile_rows, place % self.tile_rows);
        let stored = match &self.blocks[tile] {
            Tensor::Sparse(sparse) => Row::Sparse(sparse.row(row).0, sparse.row(row).1),
            dense => Row::Dense(dense.stored_row(row).1),
        };
        (self.tiles[tile] * self.tile_rows + row, stored)
    }

    /// Every row, with its number in the whole data.
    pub fn rows(&self) -> impl Iterator<Item = (usize, Row<'_>)> {
        self.tiles.iter().zip(&self.blocks).flat_map(move |(tile, block)| {
            let (rows, columns) = block.dim();
            let values = if let Tensor::Dense(dense) = block { dense.contiguous() } else { &[] };
            (0..rows).map(move |row| {
                let stored = match block {
                    Tensor::Dense(_) => Row::Dense(&values[row * columns..][..columns]),
                    Tensor::Sparse(sparse) => Row::Sparse(sparse.row(row).0, sparse.row(row).1),
                };
                (tile * self.tile_rows + row, stored)
            })
        })
    }
}

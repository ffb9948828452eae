//! The one loop over data: tiles of rows go to threads, and their sums are joined in f64 along a
//! tree whose shape depends only on the numbers of tiles, columns and sums.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use ndarray::{Array2, ArrayViewMut2};
use tensor::{Contiguous, Matrix, Tensor};

use crate::{Context, Error, Result, Rows, parallel};

/// Rows in a tile by default: few enough to stay in cache from product to sums.
pub const TILE_ROWS: usize = 256;

/// No shared pass has larger tiles, so a rank reads at most this far past its share of the rows.
pub const MOST_TILE_ROWS: usize = 2048;
/// Each tile tells the data of the one that comes this much later.
const TILES_AHEAD: usize = 4;
/// With [`Pass::long_leaves`], a leaf has so many values for each sum. A sparse row counts as the second number.
const LEAF_VALUES: (usize, usize) = (32, 64);
/// Sums that are worth handing to another thread.
const JOB_SUMS: usize = 1 << 14;

/// One tile of a [`Pass`].
pub struct Tile<'a> {
    /// The number of its first row in the whole data.
    pub first_row: usize,
    /// Its rows.
    pub block: Tensor<'a>,
}

/// A parallel visit to all tiles of the data, or to those of one round.
#[derive(Clone, Copy)]
pub struct Pass<'a> {
    x: &'a dyn Rows,
    tile_rows: usize,
    round: Option<&'a [usize]>,
    context: Option<&'a Context>,
    is_shared: bool,
    has_long_leaves: bool,
}

impl<'a> Pass<'a> {
    /// A pass over every row of `x`.
    pub fn over(x: &'a dyn Rows) -> Self {
        Self {
            x,
            tile_rows: TILE_ROWS,
            round: None,
            context: None,
            is_shared: false,
            has_long_leaves: false,
        }
    }

    /// Cuts the data into tiles of this many rows.
    pub fn tile_rows(self, tile_rows: usize) -> Self {
        Self { tile_rows, ..self }
    }

    /// Visits only these tiles, whose numbers rise.
    pub fn round(self, tiles: &'a [usize]) -> Self {
        Self { round: Some(tiles), ..self }
    }

    /// For sums so many that few copies of them are affordable. Few tiles are then visited at a time,
    /// so the visit should share each among threads.
    pub fn long_leaves(self, has_long_leaves: bool) -> Self {
        Self { has_long_leaves, ..self }
    }

    /// Lets `context` cancel the pass between tiles.
    pub fn within(self, context: &'a Context) -> Self {
        Self { context: Some(context), ..self }
    }

    /// As [`within`](Self::within); each rank visits the tiles that start in its share of the rows,
    /// and gets the sums of all.
    pub fn across(self, context: &'a Context) -> Self {
        Self { is_shared: true, ..self.within(context) }
    }

    /// The rows whose tiles this rank visits.
    pub fn own_rows(&self) -> Range<usize> {
        let rows = self.x.row_count();
        let share = self.shared().map_or(0..rows, |context| context.share(rows));
        let tile_start = |row: usize| row.next_multiple_of(self.tile_rows).min(rows);
        tile_start(share.start)..tile_start(share.end)
    }

    fn shared(&self) -> Option<&Context> {
        self.context.filter(|_| self.is_shared)
    }

    fn rows_of(&self, tile: usize) -> Range<usize> {
        tile * self.tile_rows..self.x.row_count().min((tile + 1) * self.tile_rows)
    }

    /// The `length` sums to which `visit` adds for each tile.
    pub fn sum(
        self,
        length: usize,
        visit: impl Fn(Tile, &mut [f64]) -> Result<()> + Sync,
    ) -> Result<Vec<f64>> {
        self.sum_tiles(&self.own_tiles(), length, &|_, tile, sums| visit(tile, sums))
    }

    /// As [`sum`](Self::sum); `visit` also gets its rows' part of `per_row`, which holds the same
    /// number of items for each of [`own_rows`](Self::own_rows).
    pub fn sum_with<T: Send>(
        self,
        mut per_row: &mut [T],
        length: usize,
        visit: impl Fn(Tile, &mut [T], &mut [f64]) -> Result<()> + Sync,
    ) -> Result<Vec<f64>> {
        let (tiles, own) = (self.own_tiles(), self.own_rows());
        let each = per_row.len().checked_div(own.len()).unwrap_or(0);
        let (mut parts, mut passed) = (Vec::with_capacity(tiles.len()), own.start);
        for &tile in &tiles {
            let (rows, part);
            rows = self.rows_of(tile);
            (part, per_row) =
                per_row[(rows.start - passed) * each..].split_at_mut(rows.len() * each);
            passed = rows.end;
            parts.push(Mutex::new(part));
        }
        self.sum_tiles(&tiles, length, &|place, tile, sums| {
            visit(tile, &mut parts[place].lock().unwrap_or_else(PoisonError::into_inner), sums)
        })
    }

    /// The tiles that this rank visits, rising.
    fn own_tiles(&self) -> Vec<usize> {
        let rows = self.own_rows();
        let own = rows.start.div_ceil(self.tile_rows)..rows.end.div_ceil(self.tile_rows);
        match self.round {
            Some(tiles) => tiles.iter().copied().filter(|tile| own.contains(tile)).collect(),
            None => own.collect(),
        }
    }

    fn sum_tiles(self, tiles: &[usize], length: usize, visit: &Visit) -> Result<Vec<f64>> {
        // Longer leaves spread the cost of clearing and joining their sums; more leaves feed more threads.
        let worth_its_sums = (8 * length).div_ceil(self.tile_rows * self.x.column_count().max(1));
        let row_values = if self.x.is_sparse() { LEAF_VALUES.1 } else { self.x.column_count() };
        let leaf_tiles = match self.has_long_leaves {
            true => (LEAF_VALUES.0 * length).div_ceil(self.tile_rows * row_values).max(1),
            false => worth_its_sums.min(tiles.len().isqrt() / 2).max(1),
        };
        let mut sums = Tree { pass: self, tiles, leaf_tiles, length, visit }.sum(0..tiles.len())?;
        self.shared().map_or(Ok(()), |context| context.sum_across(&mut sums))?;
        Ok(sums)
    }

    /// A matrix with `width` values for each row, which `visit` fills tile by tile.
    pub fn map(
        self,
        width: usize,
        visit: impl Fn(Tile, ArrayViewMut2<f32>) -> Result<()> + Sync,
    ) -> Result<Array2<f32>> {
        self.fill(width, &visit)
    }

    fn fill(self, width: usize, visit: &Fill) -> Result<Array2<f32>> {
        let mut result = zeros(self.x.row_count(), width)?;
        self.sum_with(result.contiguous_mut(), 0, |tile, values, _| {
            let shape = (tile.block.dim().0, width);
            visit(
                tile,
                ArrayViewMut2::from_shape(shape, values).expect("width values for each row"),
            )
        })?;
        Ok(result)
    }

    /// All rows, as one dense matrix in memory.
    pub fn collect(self) -> Result<Array2<f32>> {
        self.map(self.x.column_count(), |tile, mut out| {
            out.copy_from(tile.block.into_dense().view());
            Ok(())
        })
    }
}

/// Calls `add` for each cluster that has rows of a tile, with that cluster's own range of `sums`.
/// The clusters rise, and idle threads share them.
pub fn for_each_part<T: Send>(
    parts: impl Iterator<Item = (usize, T)>,
    range_of: impl Fn(usize) -> Range<usize>,
    mut sums: &mut [f64],
    add: impl Fn(usize, T, &mut [f64]) + Sync,
) {
    let (mut jobs, mut passed) = (Vec::new(), 0);
    for (cluster, part) in parts {
        let (range, own);
        range = range_of(cluster);
        (own, sums) = sums[range.start - passed..].split_at_mut(range.len());
        passed = range.end;
        jobs.push((cluster, part, own));
    }
    parallel::for_each(jobs, |(cluster, part, own)| add(cluster, part, own));
}

/// Zeros, or an error instead of an abort if they cannot be had.
fn zeros(rows: usize, columns: usize) -> Result<Array2<f32>> {
    let values = tensor::zeros(rows.saturating_mul(columns)).ok_or_else(|| {
        let megabytes = rows as f64 * columns as f64 * 4e-6;
        Error::Compute(format!(
            "a {rows} × {columns} result needs {megabytes:.0} MB, which is not available"
        ))
    })?;
    Ok(Array2::from_shape_vec((rows, columns), values).expect("a value for each cell"))
}

/// Takes a tile's place among those that are visited, the tile, and the sums to add to.
type Visit<'a> = dyn Fn(usize, Tile, &mut [f64]) -> Result<()> + Sync + 'a;
type Fill<'a> = dyn Fn(Tile, ArrayViewMut2<f32>) -> Result<()> + Sync + 'a;

struct Tree<'a> {
    pass: Pass<'a>,
    tiles: &'a [usize],
    leaf_tiles: usize,
    length: usize,
    visit: &'a Visit<'a>,
}

impl Tree<'_> {
    /// Visits the tiles at these `places`.
    fn sum(&self, places: Range<usize>) -> Result<Vec<f64>> {
        if places.len() <= self.leaf_tiles {
            return self.leaf(places);
        }
        let middle = places.start + places.len() / 2;
        let (early, late) =
            rayon::join(|| self.sum(places.start..middle), || self.sum(middle..places.end));
        let (mut sums, late) = (early?, late?);
        parallel::for_each(
            sums.chunks_mut(JOB_SUMS).zip(late.chunks(JOB_SUMS)),
            |(sums, terms)| sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term),
        );
        Ok(sums)
    }

    fn leaf(&self, places: Range<usize>) -> Result<Vec<f64>> {
        let Pass { x, context, .. } = self.pass;
        let mut sums = vec![0.0; self.length];
        for place in places {
            context.map_or(Ok(()), Context::check_cancelled)?;
            if let Some(&later) = self.tiles.get(place + TILES_AHEAD) {
                x.read_ahead(self.pass.rows_of(later));
            }
            let rows = self.pass.rows_of(self.tiles[place]);
            (self.visit)(place, Tile { first_row: rows.start, block: x.block(rows)? }, &mut sums)?;
        }
        Ok(sums)
    }
}

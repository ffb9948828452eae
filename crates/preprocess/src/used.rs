//! The columns in which very wide, sparse rows have any value.

use std::sync::atomic::{AtomicU64, Ordering};

use tensor::Backend;
use training::{Context, Mapped, Pass, Result, Rows};

use crate::Stage;

/// Fewer columns cost little even if they are empty, and an update may yet fill them.
const WIDE_COLUMNS: usize = 1 << 16;

/// The columns that some rows use, so that a model's size need not follow their highest number.
pub struct UsedColumns {
    columns: usize,
    kept: Vec<usize>,
}

impl UsedColumns {
    /// Those of `x`, if it is sparse, has over 65,536 columns, and leaves most of them empty.
    pub fn of(x: &dyn Rows, context: &Context) -> Result<Option<Self>> {
        let columns = x.column_count();
        if !x.is_sparse() || columns <= WIDE_COLUMNS {
            return Ok(None);
        }
        let words = Vec::from_iter((0..columns.div_ceil(64)).map(|_| AtomicU64::new(0)));
        context.install(|| {
            Pass::over(x).within(context).sum(0, |tile, _| {
                tile.block.for_each_stored(|_, column, value| {
                    let bit = u64::from(value != 0.0) << (column % 64);
                    words[column / 64].fetch_or(bit, Ordering::Relaxed);
                });
                Ok(())
            })
        })?;
        let mut kept = Vec::new();
        for (place, mut word) in words.into_iter().map(AtomicU64::into_inner).enumerate() {
            while word != 0 {
                kept.push(64 * place + word.trailing_zeros() as usize);
                word &= word - 1;
            }
        }
        Ok((1..=columns / 2).contains(&kept.len()).then_some(Self { columns, kept }))
    }

    /// Their numbers, in rising order.
    pub fn kept(&self) -> &[usize] {
        &self.kept
    }

    /// The stage that keeps them.
    pub fn stage(&self) -> Stage {
        Stage::Select { columns: self.columns, kept: self.kept.clone() }
    }

    /// The sparse rows `x` on these columns alone. Missing values pass.
    pub fn view<'a>(&self, x: &'a dyn Rows) -> Mapped<'a> {
        let stage = self.stage();
        Mapped::new(x, (self.kept.len(), true), move |block, _| {
            Ok(stage.apply(block, Backend::Auto))
        })
    }
}

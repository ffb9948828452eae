//! The ranges and the missing values of data.

use serde::Serialize;
use training::{Rows, TILE_ROWS, Tensor};

use crate::Result;

/// Ranges are listed for this many columns; the totals cover all.
const LISTED_COLUMNS: usize = 10_000;

/// What values some rows hold.
#[derive(Clone, Debug, Serialize)]
pub struct Survey {
    #[serde(flatten)]
    all: Range,
    ranges: Vec<Column>,
}

#[derive(Clone, Debug, Serialize)]
struct Column {
    column: String,
    #[serde(flatten)]
    range: Range,
}

/// NaN and infinities count as missing. Without any other value, the ends serialise as null.
#[derive(Clone, Copy, Debug, Serialize)]
struct Range {
    min: f32,
    max: f32,
    missing: u64,
}

impl Range {
    const EMPTY: Self = Self { min: f32::INFINITY, max: f32::NEG_INFINITY, missing: 0 };

    fn add(&mut self, value: f32) {
        if value.is_finite() {
            (self.min, self.max) = (self.min.min(value), self.max.max(value));
        } else {
            self.missing += 1;
        }
    }
}

impl Survey {
    /// Reads `x` once. Columns without `names` are numbered from 1.
    pub fn of(x: &dyn Rows, names: Option<&[String]>) -> Result<Self> {
        let (rows, mut ranges) = (x.row_count(), vec![Range::EMPTY; x.column_count()]);
        let mut stored = vec![0; if x.is_sparse() { ranges.len() } else { 0 }];
        for first in (0..rows).step_by(TILE_ROWS) {
            match x.block(first..rows.min(first + TILE_ROWS))? {
                Tensor::Dense(dense) => {
                    dense.rows().into_iter().for_each(|row| {
                        ranges.iter_mut().zip(row).for_each(|(range, &value)| range.add(value))
                    });
                }
                Tensor::Sparse(sparse) => {
                    for (column, value) in (0..sparse.nrows()).flat_map(|row| sparse.entries(row)) {
                        ranges[column as usize].add(value);
                        stored[column as usize] += 1;
                    }
                }
            }
        }
        ranges
            .iter_mut()
            .zip(stored)
            .filter(|&(_, stored)| stored < rows)
            .for_each(|(range, _)| range.add(0.0));
        let join = |a: Range, b: &Range| Range {
            min: a.min.min(b.min),
            max: a.max.max(b.max),
            missing: a.missing + b.missing,
        };
        let name = |index: usize| {
            names
                .and_then(|names| names.get(index))
                .cloned()
                .unwrap_or_else(|| (index + 1).to_string())
        };
        let listed = ranges
            .iter()
            .take(LISTED_COLUMNS)
            .enumerate()
            .map(|(index, &range)| Column { column: name(index), range });
        Ok(Self { all: ranges.iter().fold(Range::EMPTY, join), ranges: listed.collect() })
    }
}

//! Checks of data and settings, worded once for every method.

use std::fmt::Display;
use std::ops::{Bound, RangeBounds};

use tensor::{Tensor, vectorize};

use crate::{Error, Result, Rows};

/// The data must have a row and a column.
pub fn not_empty(x: &dyn Rows) -> Result<()> {
    let (rows, columns) = (x.row_count(), x.column_count());
    if rows == 0 || columns == 0 { Err(Error::Empty { rows, columns }) } else { Ok(()) }
}

/// The data must be as wide as the model.
pub fn width(x: &dyn Rows, expected: usize) -> Result<()> {
    let found = x.column_count();
    if found == expected { Ok(()) } else { Err(Error::Width { expected, found }) }
}

/// The data must have a row for each of `k` clusters.
pub fn cluster_count(x: &dyn Rows, k: usize) -> Result<()> {
    not_empty(x)?;
    at_least("k", k, 1)?;
    let rows = x.row_count();
    if k > rows {
        return Err(Error::setting(
            "k",
            format!("is {k}, but the data has only {rows} rows; ask for at most {rows}"),
        ));
    }
    Ok(())
}

/// A machine's hidden units must be few enough for their square to fit in memory.
pub fn hidden_units(hidden: usize) -> Result<()> {
    within("dim", hidden, 1..=16_384, "from 1 to 16384 hidden units")
}

/// A count must reach `least`.
pub fn at_least(name: &'static str, value: usize, least: usize) -> Result<()> {
    if value < least {
        Err(Error::setting(name, format!("is {value}, but must be at least {least}")))
    } else {
        Ok(())
    }
}

/// A number must lie in `range`, which `wording` describes. NaN never does.
pub fn within<T: PartialOrd + Display>(
    name: &'static str,
    value: T,
    range: impl RangeBounds<T>,
    wording: &str,
) -> Result<()> {
    if range.contains(&value) {
        Ok(())
    } else {
        Err(Error::setting(name, format!("is {value}, but must be {wording}")))
    }
}

/// As [`within`], for a `range` with both ends, in its own words.
pub fn between<T: PartialOrd + Display>(
    name: &'static str,
    value: T,
    range: impl RangeBounds<T>,
) -> Result<()> {
    let word = |end: Bound<&T>| match end {
        Bound::Included(end) => end.to_string(),
        Bound::Excluded(end) => format!("below {end}"),
        Bound::Unbounded => "any number".into(),
    };
    let wording = format!("from {} to {}", word(range.start_bound()), word(range.end_bound()));
    within(name, value, range, &wording)
}

/// A number must be finite and above zero.
pub fn positive(name: &'static str, value: f32) -> Result<()> {
    within(name, value, f32::MIN_POSITIVE..=f32::MAX, "a number above 0")
}

/// The parts given for a model must fit together.
pub fn parts(consistent: bool, model: &str) -> Result<()> {
    let problem = || format!("of the {model} model disagree in shape, or are not finite");
    if consistent { Ok(()) } else { Err(Error::setting("the parts", problem())) }
}

/// Every value of a block that starts at `first_row` must be finite.
pub fn finite(block: &Tensor, first_row: usize) -> Result<()> {
    match find(block, |value| !value.is_finite()) {
        Some((row, column, value)) => Err(Error::NotFinite { row: first_row + row, column, value }),
        None => Ok(()),
    }
}

/// The row, column and value of the first stored value that `is_wrong`.
pub fn find(block: &Tensor, is_wrong: impl Fn(f32) -> bool) -> Option<(usize, usize, f32)> {
    match block {
        Tensor::Dense(dense) if dense.as_slice().is_some_and(|all| !has_any(all, &is_wrong)) => {
            None
        }
        Tensor::Dense(dense) => dense
            .indexed_iter()
            .find(|(_, value)| is_wrong(**value))
            .map(|((row, column), &value)| (row, column, value)),
        Tensor::Sparse(sparse) => (0..sparse.nrows()).find_map(|row| {
            sparse
                .entries(row)
                .find(|&(_, value)| is_wrong(value))
                .map(|(column, value)| (row, column as usize, value))
        }),
    }
}

/// It has no early exit, so that it runs in SIMD.
fn has_any(values: &[f32], is_wrong: impl Fn(f32) -> bool) -> bool {
    vectorize!(|| {
        let mut any = 0;
        for &value in values {
            any |= u32::from(is_wrong(value));
        }
        any != 0
    })
}

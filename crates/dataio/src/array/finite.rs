//! The refusal of NaN and infinities.

use crate::error::{Fault, quoted};

/// The index of the first NaN or infinity.
pub(crate) fn first_not_finite(values: &[f32]) -> Option<usize> {
    // Without an early exit, the usual case is vectorised.
    let all_finite = values.iter().fold(true, |finite, value| finite & value.is_finite());
    if all_finite { None } else { values.iter().position(|value| !value.is_finite()) }
}

/// The refusal of a value that is not a finite `f32`. `row` and `column` count from 0.
pub(crate) fn not_finite(row: usize, column: usize, value: &str) -> Fault {
    Fault::Invalid(format!("row {}, column {}: {}", row + 1, column + 1, why_not_finite(value)))
}

/// Why the number spelled `value` is unusable, and the cure.
pub(crate) fn why_not_finite(value: &str) -> String {
    let shown = quoted(value);
    if value.contains(|c: char| c.is_ascii_digit()) {
        format!("{shown} is beyond the range of f32 (±3.4e38); rescale the column")
    } else {
        format!("{shown} is not a finite number; remove the row or fill in a number")
    }
}

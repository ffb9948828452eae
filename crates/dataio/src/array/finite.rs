//! The refusal of NaN and infinities.

use tensor::vectorize;

use crate::error::{Fault, quoted};

/// What a read lets through besides finite numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Tolerance {
    #[default]
    Nothing,
    /// Missing values, as NaN.
    Missing,
    /// Infinities too, and text as NaN.
    Anything,
}

impl Tolerance {
    pub fn admits(self, value: f32) -> bool {
        value.is_finite() || self == Self::Anything || self == Self::Missing && value.is_nan()
    }

    /// The index of the first value that it does not admit.
    pub fn first_refused(self, values: &[f32]) -> Option<usize> {
        // Without an early exit, the usual case is vectorised.
        let all_finite = vectorize!(|| {
            let mut are_finite = true;
            for value in values {
                are_finite &= value.is_finite();
            }
            are_finite
        });
        if all_finite { None } else { values.iter().position(|&value| !self.admits(value)) }
    }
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
    } else if value.to_ascii_lowercase().ends_with("nan") {
        format!(
            "{shown} is not a finite number; remove the row, fill in a number, or give --impute"
        )
    } else {
        format!("{shown} is not a finite number; remove the row or fill in a number")
    }
}

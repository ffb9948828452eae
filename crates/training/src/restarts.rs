//! The best of several runs.

use crate::Result;

/// Makes runs `0..restarts`, at least one, and keeps the first with the least `error`.
pub fn best_of<T>(
    restarts: usize,
    run: impl Fn(usize) -> Result<T>,
    error: impl Fn(&T) -> f64,
) -> Result<T> {
    let mut best = run(0)?;
    for restart in 1..restarts {
        let next = run(restart)?;
        if error(&next) < error(&best) {
            best = next;
        }
    }
    Ok(best)
}

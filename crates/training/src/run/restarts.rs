//! The best of several runs.

use crate::{Context, Result, Stored};

/// Makes runs `0..restarts`, at least one, and keeps the first with the least `error`. Each run is
/// given its number and the best so far.
pub fn best_of<T: Stored>(
    restarts: usize,
    context: &Context,
    run: impl Fn(usize, Option<&T>, &Context) -> Result<T>,
    error: impl Fn(&T) -> f64,
) -> Result<T> {
    let mut best = context.once(|context| run(0, None, context))?;
    for restart in 1..restarts {
        let next = context.once(|context| run(restart, Some(&best), context))?;
        if error(&next) < error(&best) {
            best = next;
        }
    }
    Ok(best)
}

//! Counts of (truth, result) pairs, kept sparse so that any numbers can be labels.

use std::collections::BTreeMap;

use crate::error::{Error, check_lengths};

/// How often each (truth, result) pair occurs.
pub type PairCounts = BTreeMap<(usize, usize), u64>;

pub fn count_pairs(truth: &[usize], results: &[usize]) -> Result<PairCounts, Error> {
    check_lengths(truth.len(), results.len())?;
    let mut counts = foldhash::HashMap::default();
    for (&class, &result) in truth.iter().zip(results) {
        *counts.entry((class, result)).or_default() += 1;
    }
    Ok(counts.into_iter().collect())
}

/// The totals of `counts` for each value of `key`.
pub fn totals_by(counts: &PairCounts, key: fn((usize, usize)) -> usize) -> BTreeMap<usize, u64> {
    let mut totals = BTreeMap::new();
    for (&pair, count) in counts {
        *totals.entry(key(pair)).or_default() += count;
    }
    totals
}

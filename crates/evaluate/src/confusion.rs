//! Agreement of predicted classes with the true ones.

use std::cmp::Reverse;

use crate::Error;
use crate::pairs::{PairCounts, count_pairs, totals_by};

/// How often each class was taken for each other.
#[derive(Clone, Debug)]
pub struct Confusion {
    counts: PairCounts,
    rows: usize,
}

/// One kind of wrong prediction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mistake {
    /// The true class.
    pub truth: usize,
    /// The class that it was taken for.
    pub predicted: usize,
    /// How many rows.
    pub count: u64,
}

impl Confusion {
    /// Fails if the two are empty or differ in length.
    pub fn new(truth: &[usize], predicted: &[usize]) -> Result<Self, Error> {
        Ok(Self { counts: count_pairs(truth, predicted)?, rows: truth.len() })
    }

    /// The rows of class `truth` that were labelled `predicted`.
    pub fn count(&self, truth: usize, predicted: usize) -> u64 {
        self.counts.get(&(truth, predicted)).copied().unwrap_or(0)
    }

    /// The share of rows that are wrong.
    pub fn error(&self) -> f64 {
        self.mistakes().iter().map(|mistake| mistake.count).sum::<u64>() as f64 / self.rows as f64
    }

    /// Each class that has rows, in order, with the share of them that are right.
    pub fn class_accuracies(&self) -> Vec<(usize, f64)> {
        let sizes = totals_by(&self.counts, |pair| pair.0);
        sizes
            .into_iter()
            .map(|(class, size)| (class, self.count(class, class) as f64 / size as f64))
            .collect()
    }

    /// The mean of [`class_accuracies`](Self::class_accuracies), in which every class counts alike.
    pub fn mean_class_accuracy(&self) -> f64 {
        let accuracies = self.class_accuracies();
        accuracies.iter().map(|(_, accuracy)| accuracy).sum::<f64>() / accuracies.len() as f64
    }

    /// The mean F1 of the classes that are true of a row, or predicted for one.
    pub fn macro_f1(&self) -> f64 {
        let mut sizes = totals_by(&self.counts, |pair| pair.0);
        for (class, size) in totals_by(&self.counts, |pair| pair.1) {
            *sizes.entry(class).or_default() += size;
        }
        let scores =
            sizes.iter().map(|(&class, &size)| 2.0 * self.count(class, class) as f64 / size as f64);
        scores.sum::<f64>() / sizes.len() as f64
    }

    /// Every kind of mistake, the most frequent first.
    pub fn mistakes(&self) -> Vec<Mistake> {
        let all = self.counts.iter().map(|(&(truth, predicted), &count)| Mistake {
            truth,
            predicted,
            count,
        });
        let mut mistakes: Vec<_> =
            all.filter(|mistake| mistake.truth != mistake.predicted).collect();
        mistakes.sort_by_key(|mistake| Reverse(mistake.count));
        mistakes
    }
}

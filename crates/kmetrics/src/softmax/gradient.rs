//! The cross-entropy of a group of rows over their shortlists, and its gradient.
//!
//! With `y = Bx`, a metric's logit is `S‖y‖² + b`, and a class has the probability that a softmax
//! over the metrics gives its own. The loss's derivative `g` by a logit is the other classes' probability, times
//! the metric's share of it, or times minus its share of the row's class. The gradient of `Bᵀ` is
//! `2S Σ x (g y)ᵀ`; Adam has no use for the factor.

use std::ops::Range;

use ndarray::{Array1, Array2};
use tensor::vector::{add_scaled, exp};
use tensor::{Contiguous, gathered, matrix, vectorize};

use super::batch::Batch;
use super::metric::Metric;
use super::shortlist::Shortlist;

/// The derivatives of a group of rows' loss by the logits.
#[derive(Default)]
pub struct LogitGradients {
    /// The pairs of a metric and a row whose derivative matters lie by metric. Where each metric's begin.
    starts: Array1<i64>,
    /// For each pair, the row, `g` and `g y`.
    rows: Array1<i64>,
    gradients: Array1<f32>,
    terms: Array2<f32>,
    /// Each row's loss.
    pub losses: Array1<f32>,
}

training::stored_by_field!(LogitGradients { starts, rows, gradients, terms, losses });

impl LogitGradients {
    /// The first product: `rows` against their `shortlists` of the `metrics`, of which each class
    /// has `k`. Each `g` is multiplied by `weight`, and dropped if it was at most `least`.
    pub fn of(
        rows: &Batch,
        (classes, shortlists): (&[usize], &[Shortlist]),
        (metrics, k): (&[Metric], usize),
        (weight, least): (f32, f32),
    ) -> Self {
        let (starts, pairs) = by_metric(shortlists, classes, metrics.len(), k);
        let (width, span) =
            (metrics[0].width(), |metric: usize| starts[metric]..starts[metric + 1]);
        let listed = rows.picked(pairs.iter().map(|side| side / 2));
        let (mut outputs, mut shares) = (vec![0.0; pairs.len() * width], vec![0.0; pairs.len()]);
        for (metric, span) in metrics.iter().zip((0..).map(span)).filter(|one| !one.1.is_empty()) {
            let outputs = &mut outputs[span.start * width..span.end * width];
            metric.score(&listed, span.clone(), outputs, &mut shares[span]);
        }
        vectorize!(|| {
            let (mut tops, mut totals) =
                (vec![f32::MIN; 2 * classes.len()], vec![0.0; 2 * classes.len()]);
            for (&side, &logit) in pairs.iter().zip(&shares) {
                tops[side] = tops[side].max(logit);
            }
            pairs.iter().zip(&mut shares).for_each(|(&side, logit)| *logit -= tops[side]);
            for share in &mut shares {
                *share = exp(*share);
            }
            pairs.iter().zip(&shares).for_each(|(&side, share)| totals[side] += share);
            // From here on, `totals` turn a share into its `g`.
            let mut losses = Vec::with_capacity(classes.len());
            for (total, top) in totals.as_chunks_mut().0.iter_mut().zip(tops.as_chunks::<2>().0) {
                let best = top[0].max(top[1]);
                let [others, own]: [f32; 2] =
                    [total[0] * exp(top[0] - best), total[1] * exp(top[1] - best)];
                losses.push(best - top[1] + ((others + own) / total[1]).ln());
                let wrong = others / (others + own);
                *total = [wrong / total[0], -wrong / total[1]];
            }
            // Without a branch, which no predictor could learn.
            let (mut kept, mut count) = (vec![0; pairs.len()], 0);
            let mut kept_starts = vec![0; metrics.len() + 1];
            for metric in 0..metrics.len() {
                for pair in span(metric) {
                    shares[pair] *= totals[pairs[pair]];
                    kept[count] = pair;
                    count += usize::from(shares[pair].abs() > least);
                }
                kept_starts[metric + 1] = count as i64;
            }
            let (kept, mut terms) = (&kept[..count], Vec::with_capacity(count * width));
            for &pair in kept {
                let (derivative, y) = (weight * shares[pair], &outputs[pair * width..][..width]);
                for y in y.as_chunks::<{ gathered::WIDTH_STEP }>().0 {
                    let mut term = *y;
                    term.iter_mut().for_each(|value| *value *= derivative);
                    terms.extend_from_slice(&term);
                }
            }
            Self {
                starts: kept_starts.into(),
                rows: kept.iter().map(|&pair| pairs[pair] as i64 / 2).collect(),
                gradients: kept.iter().map(|&pair| weight * shares[pair]).collect(),
                terms: matrix(count, width, terms),
                losses: losses.into(),
            }
        })
    }

    fn span(&self, metric: usize) -> Range<usize> {
        self.starts[metric] as usize..self.starts[metric + 1] as usize
    }
}

/// Where each metric's pairs begin, and each pair's side: twice its row, plus 1 in the row's own class.
fn by_metric(
    shortlists: &[Shortlist],
    classes: &[usize],
    metrics: usize,
    k: usize,
) -> (Vec<usize>, Vec<usize>) {
    let mut starts = vec![0; metrics + 2];
    for list in shortlists {
        list.metrics().iter().for_each(|&metric| starts[metric as usize + 2] += 1);
    }
    (2..starts.len()).for_each(|place| starts[place] += starts[place - 1]);
    let mut pairs = vec![0; starts[metrics + 1]];
    for (row, (list, class)) in shortlists.iter().zip(classes).enumerate() {
        for &metric in list.metrics() {
            let is_own = (metric as usize).wrapping_sub(class * k) < k;
            let next = &mut starts[metric as usize + 1];
            pairs[*next] = 2 * row + usize::from(is_own);
            *next += 1;
        }
    }
    (starts, pairs)
}

/// A part of one metric's gradient.
pub struct Gradient {
    /// A row for each of `columns`, or else for all that were asked for.
    pub weights: Vec<f32>,
    pub columns: Option<Vec<u32>>,
    pub bias: f32,
}

/// The second product, over the `groups` of a batch, for a `band` of the columns of dense rows or all of
/// sparse ones. `None` if no `g` of the metric matters.
pub fn gradient(
    metric: usize,
    band: Range<usize>,
    groups: &[(Batch, &LogitGradients)],
) -> Option<Gradient> {
    let count = groups.iter().map(|(_, found)| found.span(metric).len()).sum();
    if count == 0 {
        return None;
    }
    let (width, mut bias) = (groups[0].1.terms.ncols(), 0.0);
    let (mut terms, mut stored) = (Vec::with_capacity(count), Vec::new());
    for (rows, found) in groups {
        let span = found.span(metric);
        bias += found.gradients.contiguous()[span.clone()].iter().sum::<f32>();
        let own = found.terms.contiguous()[span.start * width..].chunks_exact(width);
        for (&row, term) in found.rows.contiguous()[span].iter().zip(own) {
            terms.push((rows.values[row as usize], term));
            stored.extend(rows.columns.get(row as usize).copied());
        }
    }
    if stored.is_empty() {
        let mut weights = vec![0.0; band.len() * width];
        gathered::add_outer(&mut weights, band.start, &terms, width);
        return Some(Gradient { weights, columns: None, bias });
    }
    let used = UsedColumns::of(&stored, band.end);
    let mut weights = vec![0.0; used.columns.len() * width];
    vectorize!(|| {
        for (columns, (values, term)) in stored.iter().zip(terms) {
            for (&column, &value) in columns.iter().zip(values) {
                add_scaled(&mut weights[used.place(column) * width..][..width], value, term);
            }
        }
    });
    Some(Gradient { weights, columns: Some(used.columns), bias })
}

/// The columns in which some sparse rows have a value.
struct UsedColumns {
    columns: Vec<u32>,
    /// A bit for each column, and the bits that are set before each word of them.
    bits: Vec<u64>,
    before: Vec<usize>,
}

impl UsedColumns {
    fn of(rows: &[&[u32]], width: usize) -> Self {
        let (mut bits, mut columns) = (vec![0_u64; width.div_ceil(64)], Vec::new());
        for &column in rows.iter().copied().flatten() {
            bits[column as usize / 64] |= 1 << (column % 64);
        }
        let mut before = Vec::with_capacity(bits.len());
        for (first, mut word) in (0..).step_by(64).zip(bits.iter().copied()) {
            before.push(columns.len());
            while word != 0 {
                columns.push(first + word.trailing_zeros());
                word &= word - 1;
            }
        }
        Self { columns, bits, before }
    }

    #[inline(always)]
    fn place(&self, column: u32) -> usize {
        let (word, lower) = (column as usize / 64, (1 << (column % 64)) - 1);
        self.before[word] + (self.bits[word] & lower).count_ones() as usize
    }
}

#[cfg(test)]
mod tests;

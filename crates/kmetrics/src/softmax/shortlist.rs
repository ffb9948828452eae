//! The few metrics that matter to a row. Nearly all have a negligible share of its softmax, so a row
//! meets them all only now and then, and trains on its shortlist.

use tensor::vectorize;

use super::batch::Batch;
use super::metric::Metric;

/// The places on a shortlist, and how many of them the row's own class may take.
pub const PLACES: usize = 11;
const OWN_PLACES: usize = 4;
/// A metric is left off if its logit lies this far below the best.
const REACH: f32 = 5.0;

/// Numbers of metrics. It has the best of the row's class and the best of the others, or is empty.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Shortlist {
    metrics: [u32; PLACES],
    count: usize,
}

impl Shortlist {
    /// The `metrics` but for the `filler` that follows them.
    #[inline(always)]
    pub fn up_to(filler: u32, metrics: [u32; PLACES]) -> Self {
        Self { metrics, count: metrics.iter().map(|&metric| usize::from(metric != filler)).sum() }
    }

    #[inline(always)]
    pub fn metrics(&self) -> &[u32] {
        &self.metrics[..self.count]
    }

    fn push(&mut self, metric: u32) {
        self.metrics[self.count] = metric;
        self.count += 1;
    }

    /// Adds `metric`. If the `places` are full, it replaces the worst in them, unless it is worse still.
    fn offer(&mut self, metric: usize, places: (usize, usize), logit: impl Fn(usize) -> f32) {
        if self.count < places.1 {
            return self.push(metric as u32);
        }
        let held = self.metrics[places.0..places.1].iter_mut();
        let worst = held.min_by(|a, b| logit(**a as usize).total_cmp(&logit(**b as usize)));
        if let Some(worst) = worst.filter(|worst| logit(**worst as usize) < logit(metric)) {
            *worst = metric as u32;
        }
    }
}

/// The shortlists of `rows` of these `classes`, among `metrics` of which each class has `k`.
pub fn shortlists(rows: &Batch, classes: &[usize], metrics: &[Metric], k: usize) -> Vec<Shortlist> {
    let count = classes.len();
    if count == 0 {
        return Vec::new();
    }
    let mut logits = vec![0.0; metrics.len() * count];
    let mut outputs = vec![0.0; count * metrics[0].width()];
    for (metric, logits) in metrics.iter().zip(logits.chunks_exact_mut(count)) {
        metric.score(rows, 0..count, &mut outputs, logits);
    }
    let (mut lists, mut floors) = (vec![Shortlist::default(); count], vec![0.0; count]);
    for (row, (list, &class)) in lists.iter_mut().zip(classes).enumerate() {
        let (own, logit) =
            (class * k..(class + 1) * k, |metric: usize| logits[metric * count + row]);
        floors[row] = own.clone().map(logit).fold(f32::MIN, f32::max) - REACH;
        for metric in own.clone().filter(|&metric| logit(metric) >= floors[row]) {
            list.offer(metric, (0, OWN_PLACES), logit);
        }
        own.for_each(|metric| logits[metric * count + row] = f32::NEG_INFINITY);
    }
    let (taken, mut rivals) =
        (Vec::from_iter(lists.iter().map(|list| list.count)), vec![f32::MIN; count]);
    vectorize!(|| {
        for logits in logits.chunks_exact(count) {
            for (best, &logit) in rivals.iter_mut().zip(logits) {
                *best = if logit > *best { logit } else { *best };
            }
        }
    });
    for (floor, best) in floors.iter_mut().zip(rivals) {
        *floor = floor.clamp(best - REACH, best);
    }
    for (metric, own) in logits.chunks_exact(count).enumerate() {
        for (row, _) in own.iter().zip(&floors).enumerate().filter(|(_, (a, b))| a >= b) {
            let logit = |metric: usize| logits[metric * count + row];
            lists[row].offer(metric, (taken[row], PLACES), logit);
        }
    }
    lists
}

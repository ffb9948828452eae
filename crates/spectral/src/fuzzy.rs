//! The fuzzy weights of McInnes, Healy and Melville, which give every row the same total weight of
//! links whatever the density around it.

use ndarray::ArrayView2;
use tensor::vector::{dot, exp, prefetch, squared_distance};
use tensor::{LANES, Lane, lane_by_lane, vectorize};

use crate::search::{Link, Metric, point};

/// Halvings of the range in which a row's bandwidth is sought: it is then known within 0.3%.
const BISECTIONS: usize = 12;
/// That range, as the logarithm of the bandwidth over the mean of `d − d₁`.
const LOG_BANDWIDTHS: (f32, f32) = (-7.0, 4.0);

/// Weighs lists of `count` `links` by `exp(−(d − d₁)/σ)`, with `σ` such that each sums to
/// `log₂(count + 1)`. They are those of the contiguous `points` from row `first` on.
pub fn weigh(
    (links, count): (&mut [Link], usize),
    first: usize,
    (points, metric): (ArrayView2<f32>, Metric),
) {
    let mut gaps = vec![Lane::ZERO; count];
    for (first, links) in (first..).step_by(LANES).zip(links.chunks_mut(LANES * count)) {
        links.iter().for_each(|link| prefetch(point(&points, link.row as usize)));
        for (lane, links) in links.chunks_mut(count).enumerate() {
            measure(links, point(&points, first + lane), (points, metric));
            let excess = links.iter().map(|link| link.strength - links[0].strength);
            gaps.iter_mut().zip(excess).for_each(|(gap, excess)| gap.0[lane] = excess);
        }
        to_weights(&mut gaps);
        for (lane, links) in links.chunks_mut(count).enumerate() {
            links.iter_mut().zip(&gaps).for_each(|(link, weight)| link.strength = weight.0[lane]);
        }
    }
}

/// Sorts the `links` of `own` by their lengths, which replace their strengths. The search's scores
/// cancel between close rows, so the distances are taken again.
fn measure(links: &mut [Link], own: &[f32], (points, metric): (ArrayView2<f32>, Metric)) {
    let is_sign_free = metric == Metric::SignFree;
    let turned = if is_sign_free { Vec::from_iter(own.iter().map(|v| -v)) } else { Vec::new() };
    vectorize!(|| {
        for link in links.iter_mut() {
            let other = point(&points, link.row as usize);
            let own = if is_sign_free && dot(own, other) < 0.0 { &turned } else { own };
            link.strength = squared_distance(own, other).sqrt();
        }
    });
    links.sort_by(|a, b| a.strength.total_cmp(&b.strength));
}

/// Turns each link's `d − d₁` into its weight.
fn to_weights(gaps: &mut [Lane]) {
    let (count, (low, high)) = (gaps.len() as f32, LOG_BANDWIDTHS);
    vectorize!(|| {
        let mut sum = Lane::ZERO;
        for &gap in gaps.iter() {
            lane_by_lane();
            sum = sum + gap;
        }
        // The rate is −1/σ. It starts at the widest σ, and takes each step that leaves the sum too large.
        let mut rate = sum.map(|sum| -1.0 / (sum / count * high.exp()).max(1e-30));
        let total = (count + 1.0).log2();
        for halving in 1..=BISECTIONS {
            let tried = rate * Lane::splat(((high - low) / (1 << halving) as f32).exp());
            let mut sum = Lane::ZERO;
            for &gap in gaps.iter() {
                lane_by_lane();
                sum = sum + (gap * tried).map(exp);
            }
            for lane in 0..LANES {
                rate.0[lane] = if sum.0[lane] > total { tried.0[lane] } else { rate.0[lane] };
            }
        }
        for gap in gaps.iter_mut() {
            lane_by_lane();
            *gap = (*gap * rate).map(exp);
        }
    });
}

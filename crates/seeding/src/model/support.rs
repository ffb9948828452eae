//! How far the data bears a clustering out.

use evaluate::Contingency;
use training::{
    Random, Result, Warning, WarningKind, parallel, picked, stored_by_field, substream,
};

/// Resamples behind a stability, and the share of the rows in each.
const RESAMPLES: usize = 3;
const RESAMPLED_SHARE: f64 = 2.0 / 3.0;
/// Below this stability, most pairs of rows are together by chance. Noise gives 0 to 0.4, and the
/// hardest real sets 0.5.
const LEAST_STABILITY: f64 = 0.45;

/// What the seeding learnt of the clusters, beside the partition.
#[derive(Clone, Debug, PartialEq)]
pub struct Support {
    /// The mean adjusted Rand index between the partition and those of resamples.
    pub stability: f64,
    /// Whether the clusters are better parted than the cuts through a single cloud are.
    pub has_structure: bool,
    /// Whether every row is far nearer to its own flat than to any other, which leaves no gap_ratio.
    pub is_clear: bool,
    /// If the number of clusters was chosen, the next best numbers, each with its stability.
    pub runners_up: Vec<(usize, f64)>,
    /// The size of the sample, as memory and the number of clusters left it.
    pub sample: usize,
}

stored_by_field!(Support { stability, has_structure, is_clear, runners_up, sample });

impl Support {
    /// A warning, if the data does not support `k` clusters.
    pub fn warning(&self, k: usize) -> Option<Warning> {
        let stability = self.stability;
        let cause = match (stability < LEAST_STABILITY, self.has_structure) {
            _ if self.is_clear => return None,
            (true, _) => format!("resamples give other clusters (stability {stability:.2})"),
            (false, false) => "they part no better than cuts through one cloud of rows do".into(),
            (false, true) => return None,
        };
        let cure = if self.runners_up.is_empty() { "; try -k auto" } else { "" };
        let message = format!("the data does not support {k} clusters: {cause}{cure}");
        Some(Warning::new(WarningKind::WeakClusters, message))
    }
}

/// Makes each partition again of these rows, from this seed.
type Recluster<'a> = &'a (dyn Fn(&[usize], u64) -> Result<Vec<Vec<usize>>> + Sync);

/// The mean agreement of each of some `partitions` with what `again` makes of the same resamples, which
/// have from `least` to `most` rows.
pub fn stabilities(
    partitions: &[&[usize]],
    (least, most): (usize, usize),
    seed: u64,
    again: Recluster,
) -> Result<Vec<f64>> {
    training::stage!("stability");
    let all = partitions[0].len();
    let count = ((RESAMPLED_SHARE * all as f64) as usize).min(most).max(least);
    let agreements = |resample: usize| {
        let mut random = Random::new(substream(seed, resample as u64));
        let rows = random.subset(all, count);
        let pairs = partitions.iter().zip(again(&rows, random.seed())?);
        Ok(Vec::from_iter(pairs.map(|(labels, again)| agreement(&picked(labels, &rows), &again))))
    };
    let agreements = parallel::try_map(0..RESAMPLES, agreements)?;
    let mean = |at: usize| agreements.iter().map(|own| own[at]).sum::<f64>() / RESAMPLES as f64;
    Ok((0..partitions.len()).map(|at| mean(at).max(0.0)).collect())
}

/// The adjusted Rand index of two partitions.
pub fn agreement(a: &[usize], b: &[usize]) -> f64 {
    Contingency::new(a, b).map_or(0.0, |table| table.ari())
}

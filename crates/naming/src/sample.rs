//! A bounded sample in which every cluster has its say.

/// A cluster gets at least so many rows on average, if it has them, whatever they cost.
const FEWEST_ROWS: usize = 16;

/// Some rows, sorted into clusters.
#[derive(Clone, Copy, Debug)]
pub struct Partition<'a> {
    /// Each row's cluster. A row with a number past the last is in none.
    pub labels: &'a [usize],
    /// The number of clusters.
    pub count: usize,
}

impl Partition<'_> {
    /// The rows of each cluster.
    pub fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.count];
        let known = self.labels.iter().filter(|&&label| label < self.count);
        known.for_each(|&label| sizes[label] += 1);
        sizes
    }
}

pub struct Sample {
    /// Rising.
    pub rows: Vec<usize>,
    /// How many rows each stands for.
    pub weights: Vec<f64>,
}

impl Sample {
    /// About `budget` rows for each of `partitions`, and no more than `most` for one cluster.
    pub fn of(partitions: &[Partition], budget: usize, most: usize) -> Self {
        let chances = Vec::from_iter(partitions.iter().map(|partition| {
            let quota = (budget / partition.count.max(1)).clamp(FEWEST_ROWS, most) as f64;
            Vec::from_iter(partition.sizes().iter().map(|&size| (quota / size as f64).min(1.0)))
        }));
        let mut sample = Self { rows: Vec::new(), weights: Vec::new() };
        let mut random = training::Random::new(0);
        for row in 0..partitions.first().map_or(0, |first| first.labels.len()) {
            let own = partitions.iter().zip(&chances);
            let own = own.filter_map(|(partition, chances)| chances.get(partition.labels[row]));
            let chance = own.fold(0.0, |most, &chance| chance.max(most));
            let lot = random.seed() as u32;
            if f64::from(lot) < chance * 2_f64.powi(32) {
                sample.rows.push(row);
                sample.weights.push(1.0 / chance);
            }
        }
        sample
    }
}

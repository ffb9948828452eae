//! The noise that smooths the boundaries between classes.

use tensor::vector::dot;
use training::{Random, Row};

/// Enough places that two visits rarely take the same run, and few enough to stay in cache.
const NOISE_VALUES: usize = 1 << 14;

/// Gaussian values from which each visit to a row takes a run, at a random place.
pub struct Noise(Vec<f32>);

impl Noise {
    pub fn new(columns: usize, seed: u64) -> Self {
        let mut random = Random::new(seed);
        Self((0..NOISE_VALUES + columns).map(|_| random.normal()).collect())
    }

    /// Sets `target` to the values of `row` with noise of this `length`, at unit length again.
    /// A sparse row's noise multiplies its stored values.
    #[inline(always)]
    pub fn add(&self, row: Row, length: f32, target: &mut [f32], random: &mut Random) {
        let noise = &self.0[random.seed() as usize % NOISE_VALUES..][..target.len()];
        match row {
            Row::Dense(row) => {
                let deviation = length / (row.len() as f32).sqrt();
                for ((target, &value), &noise) in target.iter_mut().zip(row).zip(noise) {
                    *target = noise.mul_add(deviation, value);
                }
            }
            Row::Sparse(_, row) => {
                for ((target, &value), &noise) in target.iter_mut().zip(row).zip(noise) {
                    *target = value * noise.mul_add(length, 1.0);
                }
            }
        }
        to_unit_length(target);
    }
}

#[inline(always)]
pub fn to_unit_length(row: &mut [f32]) {
    let inverse_length = dot(row, row).max(1e-12).sqrt().recip();
    for value in row {
        *value *= inverse_length;
    }
}

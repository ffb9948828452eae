//! Codes from a Gaussian mixture.

use kmeans::{GmmModel, Posteriors};
use ndarray::ArrayView2;
use tensor::{Contiguous, vectorize};
use training::{Context, Result};

use super::Coder;

/// Each Gaussian is a word, and gets its posterior.
pub struct SoftCounts<'a> {
    posteriors: Posteriors<'a>,
    count: usize,
}

impl<'a> SoftCounts<'a> {
    pub fn new(model: &'a GmmModel, context: &Context) -> Self {
        Self { posteriors: model.posteriors(context), count: model.priors().len() }
    }
}

impl Coder for SoftCounts<'_> {
    fn add(&self, rows: ArrayView2<f32>, cells: &[usize], sums: &mut [f32]) -> Result<()> {
        for share in self.posteriors.of(rows).0 {
            sums[cells[share.row] * self.count + share.component] += share.weight;
        }
        Ok(())
    }
}

/// For each Gaussian, with posterior `γ`, prior `π` and `z = (x − μ)/σ`: `γz/√π`, then
/// `γ(z² − 1)/√(2π)`.
pub struct Fisher<'a> {
    posteriors: Posteriors<'a>,
    means: Vec<f32>,
    inverse_deviations: Vec<f32>,
    gains: Vec<f32>,
}

impl<'a> Fisher<'a> {
    pub fn new(model: &'a GmmModel, context: &Context) -> Self {
        Self {
            posteriors: model.posteriors(context),
            means: model.means().into_iter().collect(),
            inverse_deviations: model.deviations().into_iter().map(f32::recip).collect(),
            gains: model.priors().iter().map(|prior| prior.sqrt().recip()).collect(),
        }
    }
}

impl Coder for Fisher<'_> {
    fn add(&self, rows: ArrayView2<f32>, cells: &[usize], sums: &mut [f32]) -> Result<()> {
        let (values, columns) = (rows.contiguous(), rows.ncols());
        let shares = self.posteriors.of(rows).0;
        vectorize(
            #[inline(always)]
            || {
                for share in &shares {
                    let (own, gain) = (share.component * columns, self.gains[share.component]);
                    let place = 2 * (cells[share.row] * self.means.len() + own);
                    add_moments(
                        &mut sums[place..][..2 * columns],
                        share.weight * gain,
                        &values[share.row * columns..][..columns],
                        &self.means[own..][..columns],
                        &self.inverse_deviations[own..][..columns],
                    );
                }
            },
        );
        Ok(())
    }
}

#[inline(always)]
fn add_moments(sums: &mut [f32], weight: f32, row: &[f32], mean: &[f32], inverse: &[f32]) {
    let (firsts, seconds) = sums.split_at_mut(row.len());
    let second_weight = weight * std::f32::consts::FRAC_1_SQRT_2;
    let inputs = row.iter().zip(mean).zip(inverse);
    for ((first, second), ((value, mean), inverse)) in firsts.iter_mut().zip(seconds).zip(inputs) {
        let z = (value - mean) * inverse;
        *first = z.mul_add(weight, *first);
        *second = z.mul_add(z, -1.0).mul_add(second_weight, *second);
    }
}

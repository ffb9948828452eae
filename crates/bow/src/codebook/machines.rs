//! Fisher vectors over K-RBMs.
//!
//! A row's best machine splits it into a hidden code and a residual. Let `u` be the code, whitened
//! over that machine's training rows, `r` the residual, standardised, and `y = (u, r)`. The
//! machine's part of the vector is `y`, `(y² − 1)/√2` and each `uⱼ · y` less its mean, all over the
//! root of the machine's prior: the gradients, in those coordinates, by its biases, variances and
//! weights.

use krbm::KRbmModel;
use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use rayon::prelude::*;
use tensor::vector::add_scaled;
use tensor::{Backend, Contiguous, vectorize};
use training::{Assigner, Context, Result, group_by_label};

use super::Coder;

/// Added to each variance, as a share of the mean variance of its kind.
const VARIANCE_FLOOR: f32 = 1e-2;

/// The moments of one machine's training rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Standardiser {
    /// Its share of the rows.
    pub prior: f32,
    /// The mean of the hidden probabilities less ½, followed by that of the residual.
    pub mean: Array1<f32>,
    /// `u` is the centred code times this.
    pub whitening: Array2<f32>,
    /// `r` is the centred residual times these.
    pub residual_gains: Array1<f32>,
}

/// The centred hidden code and the residual of the `members` of contiguous `rows`.
fn split(
    model: &KRbmModel,
    machine: usize,
    rows: ArrayView2<f32>,
    members: &[usize],
    backend: Backend,
) -> (Array2<f32>, Array2<f32>) {
    let (frame, machines, _) = model.parts();
    let rows = frame.standardise_chosen(rows, members);
    let code = machines[machine].probabilities(rows.clone(), backend) - 0.5;
    let residual = rows - machines[machine].reconstruct(code.view(), backend);
    (code, residual)
}

impl Standardiser {
    pub(super) fn fit_each(
        model: &KRbmModel,
        sample: &Array2<f32>,
        context: &Context,
    ) -> Result<Vec<Self>> {
        let backend = context.chosen_backend();
        let groups = group_by_label(model.predict_with(sample, context)?, model.k());
        let fit = |(machine, members): (usize, Vec<usize>)| {
            let prior = members.len().max(1) as f32 / sample.nrows() as f32;
            // Too few rows to measure a spread by: all rows stand in.
            let members = if members.len() < 8 { (0..sample.nrows()).collect() } else { members };
            let (code, residual) = split(model, machine, sample.view(), &members, backend);
            let mean = |x: &Array2<f32>| x.sum_axis(Axis(0)) / members.len() as f32;
            let gains = |variances: Array1<f32>| {
                let floor = VARIANCE_FLOOR * variances.mean().unwrap_or(0.0).max(1e-8);
                variances.mapv(|variance| (variance.max(0.0) + floor).sqrt().recip())
            };
            let centred = (&code - mean(&code)).mapv(f64::from);
            let scatter = backend.product(centred.t(), centred.view());
            let eigen = backend.eigh((scatter / members.len() as f64).view())?;
            let whitening =
                eigen.vectors.t().mapv(|v| v as f32) * gains(eigen.values.mapv(|v| v as f32));
            Ok(Self {
                prior,
                mean: mean(&code).into_iter().chain(mean(&residual)).collect(),
                whitening: whitening.as_standard_layout().into_owned(),
                residual_gains: gains(residual.var_axis(Axis(0), 0.0)),
            })
        };
        groups.into_par_iter().enumerate().map(fit).collect()
    }

    /// A row of `y` for each row of `code` and `residual`.
    fn apply(&self, code: Array2<f32>, residual: &Array2<f32>, backend: Backend) -> Vec<f32> {
        let hidden = code.ncols();
        let code =
            backend.product((code - self.mean.slice(s![..hidden])).view(), self.whitening.view());
        let means = &self.mean.contiguous()[hidden..];
        let gains = self.residual_gains.contiguous();
        let mut joined = Vec::with_capacity(code.len() + residual.len());
        for (code, residual) in code.outer_iter().zip(residual.outer_iter()) {
            joined.extend_from_slice(code.contiguous());
            let terms = residual.contiguous().iter().zip(means).zip(gains);
            joined.extend(terms.map(|((value, mean), gain)| (value - mean) * gain));
        }
        joined
    }
}

/// The values in a code, or `None` unless there is a sound standardiser for each machine, and all
/// machines have one size.
pub fn length(model: &KRbmModel, standardisers: &[Standardiser]) -> Option<usize> {
    let (hidden, columns) = (*model.dims().first()?, model.parts().0.columns());
    let is_sound = |s: &Standardiser| {
        let shapes = (s.mean.len(), s.whitening.dim(), s.residual_gains.len());
        let mut values = s.mean.iter().chain(&s.whitening).chain(&s.residual_gains);
        shapes == (hidden + columns, (hidden, hidden), columns)
            && s.prior > 0.0
            && values.all(|v| v.is_finite())
    };
    (model.dims() == vec![hidden; standardisers.len()] && standardisers.iter().all(is_sound))
        .then_some(model.k() * (hidden + 2) * (hidden + columns))
}

pub struct Fisher<'a> {
    model: &'a KRbmModel,
    standardisers: &'a [Standardiser],
    assigner: Assigner<'a>,
    backend: Backend,
}

impl<'a> Fisher<'a> {
    pub fn new(model: &'a KRbmModel, standardisers: &'a [Standardiser], context: &Context) -> Self {
        let (assigner, backend) = (model.assigner(context), context.chosen_backend());
        Self { model, standardisers, assigner, backend }
    }
}

impl Coder for Fisher<'_> {
    fn add(&self, rows: ArrayView2<f32>, cells: &[usize], sums: &mut [f32]) -> Result<()> {
        for (machine, members) in self.assigner.members(&self.assigner.tile(rows, 0, None)?) {
            let own = &self.standardisers[machine];
            let (code, residual) = split(self.model, machine, rows, &members, self.backend);
            let (hidden, width, gain) = (code.ncols(), own.mean.len(), own.prior.sqrt().recip());
            let (joined, length) = (own.apply(code, &residual, self.backend), (hidden + 2) * width);
            vectorize(
                #[inline(always)]
                || {
                    for (y, &row) in joined.chunks_exact(width).zip(&members) {
                        let place = (cells[row] * self.standardisers.len() + machine) * length;
                        add_gradients(&mut sums[place..][..length], gain, y, hidden);
                    }
                },
            );
        }
        Ok(())
    }
}

#[inline(always)]
fn add_gradients(sums: &mut [f32], gain: f32, y: &[f32], hidden: usize) {
    let (firsts, rest) = sums.split_at_mut(y.len());
    let (seconds, products) = rest.split_at_mut(y.len());
    add_scaled(firsts, gain, y);
    let second_gain = gain * std::f32::consts::FRAC_1_SQRT_2;
    for (second, &value) in seconds.iter_mut().zip(y) {
        *second = value.mul_add(value, -1.0).mul_add(second_gain, *second);
    }
    for unit in 0..hidden {
        let products = &mut products[unit * y.len()..][..y.len()];
        add_scaled(products, gain * y[unit], y);
        products[unit] -= gain;
    }
}

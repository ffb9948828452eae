//! The sums of CD-1 over rows, and the direction that they give.
//!
//! With `u = x − o`, `u′ = x′ − o`, and `s` the hidden values that drive the reconstruction:
//!
//! ```text
//! ΔW = Σ t uᵀ − t′u′ᵀ      Δm = Σ u − u′      Δc = Σ t − t′
//! ```
//!
//! A unit fixed at 1 is appended to `t` and `t′`, so that `Δm` is one more row of `ΔW`. Gaussian
//! units have `u′ = Wᵀs`, so the negative phase is `(Σ t′sᵀ) W` and never leaves the hidden space.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use tensor::vector::accumulate;
use tensor::{Backend, Contiguous, Tensor, vectorize};
use training::Random;

use crate::machine::{Machine, Visible, activate};

/// One machine, prepared to sum its gradient.
pub struct Gradient<'a> {
    machine: &'a Machine,
    offset: Array1<f32>,
    /// `Wᵀ`, laid out so that products need not transpose it.
    columns: Array2<f32>,
    gram: Array2<f32>,
    backend: Backend,
}

/// The gradient summed over rows.
pub(crate) struct Direction {
    /// `ΔW`, then `Δm` as a last row.
    pub weights: Array2<f32>,
    pub hidden_bias: Array1<f32>,
    /// The rows' total weight.
    pub mass: f32,
}

/// The lengths of a machine's sums: `t uᵀ`, `t′sᵀ`, and `t − t′` followed by the rows' weight.
fn lengths(machine: &Machine) -> [usize; 3] {
    let (hidden, columns) = machine.weights.dim();
    [(hidden + 1) * columns, (hidden + 1) * hidden, hidden + 1]
}

impl<'a> Gradient<'a> {
    /// Prepares `machine` for one round.
    pub fn new(machine: &'a Machine, backend: Backend) -> Self {
        let columns = machine.weights.t().as_standard_layout().into_owned();
        Self { machine, offset: machine.offset(), columns, gram: machine.gram(backend), backend }
    }

    /// How many sums `machine` takes.
    pub fn length(machine: &Machine) -> usize {
        lengths(machine).iter().sum()
    }

    /// Adds `rows`, which are in the model's frame, each with its share or else with 1. Hidden
    /// states are sampled if there is a `sampler`.
    pub fn add(
        &self,
        mut rows: Array2<f32>,
        shares: Option<&[f32]>,
        sampler: Option<&mut Random>,
        sums: &mut [f64],
    ) {
        let Self { machine, backend, .. } = *self;
        let [data_length, model_length, _] = lengths(machine);
        let (data_sums, sums) = sums.split_at_mut(data_length);
        let (model_sums, hidden_sums) = sums.split_at_mut(model_length);

        subtract_from_rows(&mut rows, &self.offset);
        let rows = Tensor::Dense(rows.into());
        let hidden = activate(rows.product(self.columns.view(), backend), &machine.hidden_bias);
        let sampled = sampler.map(|random| {
            hidden.mapv(|t| if random.uniform() < f64::from(t) + 0.5 { 0.5 } else { -0.5 })
        });
        let states = sampled.as_ref().unwrap_or(&hidden);
        let positive = with_unit(&hidden, shares);
        let mut outer = Array2::zeros((machine.hidden() + 1, self.offset.len()));
        rows.add_transposed_product(
            outer.view_mut().reversed_axes(),
            1.0,
            positive.view(),
            backend,
        );
        let negative = match machine.visible {
            Visible::Gaussian => {
                let again = activate(
                    backend.product(states.view(), self.gram.view()),
                    &machine.hidden_bias,
                );
                let negative = with_unit(&again, shares);
                accumulate(model_sums, backend.product(negative.t(), states.view()).contiguous());
                negative
            }
            Visible::Binary => {
                let decoded = machine.reconstruct(states.view(), backend) - &self.offset;
                let decoded = Tensor::Dense(decoded.into());
                let again =
                    activate(decoded.product(self.columns.view(), backend), &machine.hidden_bias);
                let negative = with_unit(&again, shares);
                let sums = outer.view_mut().reversed_axes();
                decoded.add_transposed_product(sums, -1.0, negative.view(), backend);
                negative
            }
        };
        accumulate(data_sums, outer.contiguous());
        let mass = positive.column(machine.hidden()).sum();
        let mut change = (positive - negative).sum_axis(Axis(0));
        change[machine.hidden()] = mass;
        accumulate(hidden_sums, change.contiguous());
    }
}

impl Direction {
    pub fn from_sums(machine: &Machine, sums: &[f64], backend: Backend) -> Self {
        let (hidden, columns) = machine.weights.dim();
        let [data_length, model_length, _] = lengths(machine);
        let matrix = |sums: &[f64], width: usize| {
            ArrayView2::from_shape((hidden + 1, width), sums)
                .expect("lengths() counts them")
                .mapv(|v| v as f32)
        };
        let mut weights = matrix(&sums[..data_length], columns);
        let model = matrix(&sums[data_length..][..model_length], hidden);
        backend.multiply_add(weights.view_mut(), -1.0, model.view(), machine.weights.view());
        let last = matrix(&sums[data_length + model_length..], 1);
        Self {
            weights,
            hidden_bias: last.slice(s![..hidden, 0]).to_owned(),
            mass: last[(hidden, 0)],
        }
    }
}

fn subtract_from_rows(rows: &mut Array2<f32>, offset: &Array1<f32>) {
    let (values, offset) = rows.as_slice_mut().zip(offset.as_slice()).expect("rows are contiguous");
    vectorize(
        #[inline(always)]
        || {
            for row in values.chunks_exact_mut(offset.len()) {
                for (value, offset) in row.iter_mut().zip(offset) {
                    *value -= offset;
                }
            }
        },
    );
}

/// `[hidden, 1]`, each row times its share.
fn with_unit(hidden: &Array2<f32>, shares: Option<&[f32]>) -> Array2<f32> {
    let (rows, units) = hidden.dim();
    let mut values = Vec::with_capacity(rows * (units + 1));
    for (row, hidden) in hidden.contiguous().chunks_exact(units).enumerate() {
        let share = shares.map_or(1.0, |shares| shares[row]);
        values.extend(hidden.iter().map(|t| t * share));
        values.push(share);
    }
    Array2::from_shape_vec((rows, units + 1), values).expect("one more value for each row")
}

#[cfg(test)]
mod tests;

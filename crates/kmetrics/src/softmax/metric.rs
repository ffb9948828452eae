//! One metric in training, and its step by Adam (Kingma and Ba).

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView2, s};
use tensor::vector::sparse_product;
use tensor::{Contiguous, Matrix, gathered, vectorize};

use super::batch::Batch;
use super::gradient::Gradient;
use crate::bank::LOGIT_SCALE;

/// The shares of their past that the means of the gradient and of its square keep.
const MOMENTUM: f32 = 0.9;
const SQUARE_MOMENTUM: f32 = 0.99;
/// Keeps idle moments above the subnormal numbers, which are slow.
const FLOOR: f32 = 1e-20;

/// The sizes of one step.
#[derive(Clone, Copy)]
pub struct Rates {
    pub weights: f32,
    pub bias: f32,
    /// The steps so far, this one included.
    pub steps: usize,
}

#[derive(Clone)]
pub struct Metric {
    /// `Bᵀ`: a row for each column of the data, filled up with zeros to whole vectors.
    weights: Array2<f32>,
    means: Array2<f32>,
    squares: Array2<f32>,
    /// The bias in nats, and its two moments.
    bias: Array1<f32>,
}

training::stored_by_field!(Metric { weights, means, squares, bias });

impl Metric {
    pub fn new(matrix: ArrayView2<f32>, bias: f32) -> Self {
        let weights = matrix.t().to_row_major();
        let zeros = Array2::zeros(weights.dim());
        Self { weights, means: zeros.clone(), squares: zeros, bias: vec![bias, 0.0, 0.0].into() }
            .padded()
    }

    /// Itself in whole vectors, which a checkpoint of format version 2 lacks.
    pub fn padded(self) -> Self {
        let [weights, means, squares] = [self.weights, self.means, self.squares].map(|part| {
            let (columns, dim) = part.dim();
            let mut wide = Array2::zeros((columns, dim.next_multiple_of(gathered::WIDTH_STEP)));
            wide.slice_mut(s![.., ..dim]).copy_from(part.view());
            wide
        });
        Self { weights, means, squares, bias: self.bias }
    }

    pub fn has_shape(&self, (columns, dim): (usize, usize)) -> bool {
        let shape = (columns, dim.next_multiple_of(gathered::WIDTH_STEP));
        [self.weights.dim(), self.means.dim(), self.squares.dim()] == [shape; 3]
            && self.bias.len() == 3
    }

    /// `B`, which has `dim` rows.
    pub fn matrix(&self, dim: usize) -> ArrayView2<'_, f32> {
        self.weights.slice(s![.., ..dim]).reversed_axes()
    }

    pub fn bias(&self) -> f32 {
        self.bias[0]
    }

    /// The values of `Bx`, with their padding.
    pub fn width(&self) -> usize {
        self.weights.ncols()
    }

    /// For this `span` of the `rows`, sets `outputs` to each one's `Bx`, and `logits` to its `S‖Bx‖² + b`.
    pub fn score(&self, rows: &Batch, span: Range<usize>, outputs: &mut [f32], logits: &mut [f32]) {
        let (weights, width, bias) = (self.weights.contiguous(), self.width(), self.bias());
        let values = &rows.values[span.clone()];
        match &rows.columns[..] {
            [] => gathered::multiply(outputs, values, weights, width),
            columns => vectorize!(|| {
                for (row, target) in outputs.chunks_exact_mut(width).enumerate() {
                    sparse_product(target, (columns[span.start + row], values[row]), weights);
                }
            }),
        }
        gathered::squared_lengths(logits, outputs, width);
        logits.iter_mut().for_each(|logit| *logit = LOGIT_SCALE * *logit + bias);
    }

    /// Its parts for each so many columns, which step independently. The first has the bias.
    pub fn bands(&mut self, height: usize) -> impl Iterator<Item = Band<'_>> {
        let (width, mut bias) = (self.width(), Some(self.bias.contiguous_mut()));
        let [weights, means, squares] = [&mut self.weights, &mut self.means, &mut self.squares]
            .map(|part| part.contiguous_mut().chunks_mut(height * width));
        weights.zip(means.zip(squares)).enumerate().map(
            move |(band, (weights, (means, squares)))| {
                let columns = band * height..band * height + weights.len() / width;
                Band { columns, weights, means, squares, bias: bias.take() }
            },
        )
    }
}

/// A part of a [`Metric`].
pub struct Band<'a> {
    pub columns: Range<usize>,
    weights: &'a mut [f32],
    means: &'a mut [f32],
    squares: &'a mut [f32],
    bias: Option<&'a mut [f32]>,
}

impl Band<'_> {
    /// Steps against `gradient`. The padding after `dim` outputs stays 0.
    pub fn step(self, gradient: &Gradient, dim: usize, rates: Rates) {
        let Self { columns, weights, means, squares, bias } = self;
        let (width, unbias) = (weights.len() / columns.len(), unbias(rates.steps));
        let run = if gradient.columns.is_none() && dim == width { weights.len() } else { width };
        vectorize!(|| {
            for (place, gradients) in gradient.weights.chunks_exact(run).enumerate() {
                let first =
                    width * gradient.columns.as_ref().map_or(place, |used| used[place] as usize);
                let moments = means[first..].iter_mut().zip(&mut squares[first..]);
                for ((weight, (mean, square)), &derivative) in
                    weights[first..].iter_mut().zip(moments).zip(&gradients[..run + dim - width])
                {
                    *weight -= rates.weights * direction(mean, square, derivative, unbias);
                }
            }
        });
        if let Some([bias, mean, square]) = bias {
            *bias -= rates.bias * direction(mean, square, gradient.bias, unbias);
        }
    }
}

/// The factor that makes up for the mean of the squares having started at 0, so many `steps` ago.
pub fn unbias(steps: usize) -> f32 {
    1.0 / (1.0 - SQUARE_MOMENTUM.powf(steps as f32))
}

/// Updates the moments, and returns the step at a rate of 1.
#[inline(always)]
pub fn direction(mean: &mut f32, square: &mut f32, derivative: f32, unbias: f32) -> f32 {
    *mean = MOMENTUM * *mean + (1.0 - MOMENTUM) * derivative + FLOOR;
    *square = SQUARE_MOMENTUM * *square + (1.0 - SQUARE_MOMENTUM) * derivative * derivative + FLOOR;
    *mean / (*square * unbias + 1e-14).sqrt()
}

//! Probabilities that fall towards a cluster's border.
//!
//! Pieces hug the rows that they were fitted on, wherever those lie, and so are sure of all of them. The
//! distances to the clusters' means are not. Both are mixed, and no cluster may pass the row's own.

use ndarray::{Array1, Array2, ArrayView2};
use tensor::{Backend, ByRow, Matrix, order};
use training::formula::{Answers, Binary, Formula, Reduction, Term};
use training::{picked, probabilities_of_errors, stored_by_field};

use super::cover::EXPONENT_STEPS;
use crate::cuts::bonds::means;
use crate::sample::thinned;

/// The rows that set the exponent.
const MEASURED_ROWS: usize = 2000;
/// The means have no say while they give back only the first share of the rows, as those of rings do,
/// and all the say from the second on.
const AGREEMENTS: (f64, f64) = (0.6, 0.8);
/// Another cluster has at most this share of the probability of a row's own.
const RIVAL: f32 = 0.999;

/// The clusters' means, in the pieces' view.
#[derive(Clone, Debug, PartialEq)]
pub struct Cores {
    means: Array2<f32>,
    /// A cluster's odds are the squared distance to minus this power.
    exponent: f64,
    /// Their share in the mixture.
    weight: f32,
}

stored_by_field!(Cores { means, exponent, weight });

impl Cores {
    /// For `k` clusters of `points`. Two rows stay together in a resample with about the chance
    /// `stability`, so the mean probability of one is made its root.
    pub fn fit(
        points: ArrayView2<f32>,
        labels: &[usize],
        k: usize,
        stability: f64,
        backend: Backend,
    ) -> Self {
        let cores = Self { means: means(points, labels, k), exponent: 1.0, weight: 1.0 };
        let rows = thinned(&Vec::from_iter(0..labels.len()), MEASURED_ROWS, 0);
        let distances = cores.distances(points.rows_at(&rows).view(), backend);
        let own = distances.outer_iter().zip(picked(labels, &rows));
        let agreeing = own.filter(|(row, label)| row.iter().all(|&other| other >= row[*label]));
        let agreement = agreeing.count() as f64 / rows.len() as f64;
        let weight = ((agreement - AGREEMENTS.0) / (AGREEMENTS.1 - AGREEMENTS.0)).clamp(0.0, 1.0);
        let exponent = |step: usize| EXPONENT_STEPS.0.powi(step as i32);
        let is_too_low = |step: &usize| {
            let shares = probabilities_of_errors(distances.clone(), exponent(*step));
            let tops =
                shares.outer_iter().map(|row| f64::from(row.fold(0.0, |a: f32, &b| a.max(b))));
            tops.sum::<f64>() < stability.sqrt() * rows.len() as f64
        };
        let step = Vec::from_iter(0..EXPONENT_STEPS.1 as usize).partition_point(is_too_low);
        Self { exponent: exponent(step), weight: weight as f32, ..cores }
    }

    fn distances(&self, points: ArrayView2<f32>, backend: Backend) -> Array2<f32> {
        let (points, means) = self.centred(points);
        let lengths = Array1::from_iter(means.outer_iter().map(|mean| mean.dot(&mean)));
        let mut distances = (backend.product(points.view(), means.t()) * -2.0).plus(lengths.view());
        for (mut row, point) in distances.outer_iter_mut().zip(points.outer_iter()) {
            let length = point.dot(&point);
            row.mapv_inplace(|distance| (distance + length).clamp(0.0, f32::MAX));
        }
        distances
    }

    /// `points` and the means about the mean of those, where their squares cancel least.
    fn centred(&self, points: ArrayView2<f32>) -> (Array2<f32>, Array2<f32>) {
        let centre = self.means.column_means();
        (points.to_row_major().minus(centre.view()), self.means.clone().minus(centre.view()))
    }

    /// The probabilities of the rows at `points`, to which the pieces give these `errors` and `exponent`.
    pub(crate) fn probabilities(
        &self,
        points: ArrayView2<f32>,
        (errors, exponent): (Array2<f32>, f64),
        backend: Backend,
    ) -> Array2<f32> {
        let labels =
            errors.outer_iter().map(|row| order::least(row.iter().map(|&error| error.into())));
        let labels = Vec::from_iter(labels);
        let mut mixed = probabilities_of_errors(errors, exponent) * (1.0 - self.weight);
        let own = probabilities_of_errors(self.distances(points, backend), self.exponent);
        mixed.add_scaled(self.weight, own.view());
        for (mut row, label) in mixed.outer_iter_mut().zip(labels) {
            let own = row[label].max(1e-30);
            row.mapv_inplace(|share| share.min(RIVAL * own));
            row[label] = own;
            row /= row.sum();
        }
        mixed
    }

    /// The same as a formula, from the pieces' `scores` and `probabilities`.
    pub(crate) fn formula(
        &self,
        formula: &mut Formula,
        point: Term,
        (scores, probabilities): (Term, Term),
    ) -> Term {
        let lengths = Vec::from_iter(self.means.to_f64().outer_iter().map(|mean| mean.dot(&mean)));
        let products = formula.linear(point, (&self.means * -2.0).view());
        let distances = formula.with(Binary::Add, products, &lengths);
        let length = formula.reduce(Reduction::SumSquare, point, point.width);
        let distances = formula.binary(Binary::Add, distances, length);
        let Answers::Labels { probabilities: Some(by_means), .. } =
            formula.by_errors(distances, self.exponent)
        else {
            return probabilities;
        };
        let by_means = formula.with(Binary::Mul, by_means, &[self.weight]);
        let by_pieces = formula.with(Binary::Mul, probabilities, &[1.0 - self.weight]);
        let (mixed, is_own) =
            (formula.binary(Binary::Add, by_means, by_pieces), formula.hardmax(scores));
        let own = formula.binary(Binary::Mul, mixed, is_own);
        let own = formula.reduce(Reduction::Sum, own, own.width);
        let own = formula.with(Binary::Max, own, &[1e-30]);
        let cap = formula.with(Binary::Mul, own, &[RIVAL]);
        let (rivals, own) =
            (formula.binary(Binary::Min, mixed, cap), formula.binary(Binary::Mul, is_own, own));
        let capped = formula.binary(Binary::Max, rivals, own);
        let total = formula.reduce(Reduction::Sum, capped, capped.width);
        formula.binary(Binary::Div, capped, total)
    }

    /// Whether it is whole, for points of so many `columns` in `k` clusters.
    pub(crate) fn is_valid(&self, columns: usize, k: usize) -> bool {
        self.means.dim() == (k, columns)
            && self.means.iter().all(|value| value.is_finite())
            && self.exponent > 0.0
            && (0.0..=1.0).contains(&self.weight)
    }
}

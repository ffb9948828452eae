//! One flat, and the errors of many.

use ndarray::{Array1, Array2, ArrayView2, Axis};
use rayon::prelude::*;
use tensor::vector::accumulate;
use tensor::{Backend, Contiguous, Lane, Projector, vectorize};
use training::{
    Assigner, Components, Frame, Principal, Result, group_by_label, principal_directions,
    shared_product, substream,
};

/// An affine subspace, in the frame of its model.
#[derive(Clone, Debug, PartialEq)]
pub struct Flat {
    /// The mean of its rows, or the origin.
    pub anchor: Array1<f32>,
    /// Orthonormal rows that span it; fewer than asked for if its rows have a lower rank.
    pub basis: Array2<f32>,
    /// The mean square of its rows along each of them.
    pub variances: Array1<f64>,
}

impl Flat {
    /// The best flat of at most `dim` dimensions for `rows`: through their mean, or the origin.
    pub(crate) fn fit(
        rows: Array2<f32>,
        dim: usize,
        is_affine: bool,
        seed: u64,
        backend: Backend,
    ) -> Result<Self> {
        let mut total = vec![0.0; rows.ncols()];
        for row in rows.rows().into_iter().filter(|_| is_affine) {
            accumulate(&mut total, row.as_standard_layout().contiguous());
        }
        let anchor = total.iter().map(|sum| (sum / rows.nrows().max(1) as f64) as f32).collect();
        Self::through(anchor, rows, dim, seed, backend)
    }

    /// The best such flat through `anchor`.
    pub(crate) fn through(
        anchor: Array1<f32>,
        rows: Array2<f32>,
        dim: usize,
        seed: u64,
        backend: Backend,
    ) -> Result<Self> {
        let rows = rows - &anchor;

        let Principal { directions, energies } =
            principal_directions(backend, rows.view(), dim, seed)?;
        Ok(Self { anchor, basis: directions, variances: energies / rows.nrows().max(1) as f64 })
    }

    /// A flat for each of the `k` parts that `labels` cuts `rows` into.
    pub(crate) fn of_parts(
        rows: ArrayView2<f32>,
        labels: &[usize],
        shape: Shape,
        seed: u64,
        backend: Backend,
    ) -> Result<Vec<Self>> {
        let parts = group_by_label(labels.iter().copied(), shape.k).into_par_iter().enumerate();
        let fit = |(part, members): (usize, Vec<usize>)| {
            Self::fit(
                rows.select(Axis(0), &members),
                shape.dim,
                shape.is_affine,
                substream(seed, part as u64),
                backend,
            )
        };
        parts.map(fit).collect()
    }

    /// The coordinates of rows within the flat.
    pub(crate) fn coordinates(&self, rows: Array2<f32>, backend: Backend) -> Array2<f32> {
        shared_product(backend, (rows - &self.anchor).view(), self.basis.t())
    }

    pub(crate) fn is_valid(&self, columns: usize) -> bool {
        let fits =
            self.anchor.len() == columns && self.basis.dim() == (self.variances.len(), columns);
        fits && self.anchor.iter().chain(&self.basis).all(|v| v.is_finite())
    }
}

/// The number and kind of flats.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Shape {
    pub k: usize,
    pub dim: usize,
    pub is_affine: bool,
}

pub(crate) fn assigner<'a>(frame: &'a Frame, flats: &'a [Flat], backend: Backend) -> Assigner<'a> {
    let anchors = Array2::from_shape_fn((flats.len(), frame.columns()), |(flat, column)| {
        flats[flat].anchor[column]
    });
    let projector = Assigner::anchored_projector(
        backend,
        anchors.view(),
        flats.iter().map(|flat| flat.basis.view()),
    );
    Assigner::new(frame, Flats { flats, projector })
}

/// A flat's error is `‖x − μ‖² − ‖U(x − μ)‖²`.
struct Flats<'a> {
    flats: &'a [Flat],
    projector: Projector,
}

impl Components for Flats<'_> {
    fn count(&self) -> usize {
        self.flats.len()
    }

    fn lanes(&self) -> usize {
        self.projector.outputs()
    }

    fn errors(&self, strip: &[Lane], features: &mut [Lane], _: &mut Vec<Lane>) {
        self.projector.project(strip, features);
        let (errors, coordinates) = features.split_at_mut(self.flats.len());
        vectorize(
            #[inline(always)]
            || {
                let mut rest = &*coordinates;
                for (flat, error) in self.flats.iter().zip(errors) {
                    let own;
                    (own, rest) = rest.split_at(flat.basis.nrows());
                    *error = *error - Lane::squared_norms(own);
                }
            },
        );
    }

    fn exact_error(&self, component: usize, row: &[f64]) -> f64 {
        let flat = &self.flats[component];
        let mut residual: Vec<f64> =
            row.iter().zip(&flat.anchor).map(|(x, &anchor)| x - f64::from(anchor)).collect();
        for direction in flat.basis.rows() {
            let along: f64 = direction.iter().zip(&residual).map(|(&u, x)| f64::from(u) * x).sum();
            residual.iter_mut().zip(direction).for_each(|(x, &u)| *x -= along * f64::from(u));
        }
        residual.iter().map(|x| x * x).sum()
    }
}

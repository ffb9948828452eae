//! The errors of many flats.

use ndarray::Array2;
use seeding::Flat;
use tensor::{Backend, Lane, Projector, vectorize};
use training::{Assigner, Components, Frame};

/// Assigns rows to `flats`, which live in `frame`.
pub fn assigner<'a>(frame: &'a Frame, flats: &'a [Flat], backend: Backend) -> Assigner<'a> {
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

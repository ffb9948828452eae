//! Lower bounds on all components' errors, for less than the errors cost.
//!
//! - **Leading components.** A projection shortens every distance, so a row is no nearer to a flat
//!   than its image is to the flat's. An RBM reconstructs within a flat, so the same bound serves it.
//! - **Bytes.** Products of 8-bit integers, less the most that rounding can have added.

use ndarray::{Array2, ArrayView2, Axis, s};
use tensor::vector::{add_scaled, dot};
use tensor::{Backend, Contiguous, Lane, Projector, QuantisedProjector, vectorize};

use super::components::{Affine, Layout};

/// A direction with less of its length outside those before it is rounding.
const DEPENDENT: f32 = 1e-5;

pub enum Bounds {
    Leading { projection: Projector, flats: Projector, layout: Layout },
    Bytes(QuantisedProjector),
}

impl Bounds {
    /// `images` are the weights of the components' features, times the transposed orthonormal `basis`.
    pub fn leading(
        basis: ArrayView2<f32>,
        images: ArrayView2<f32>,
        layout: &Layout,
        backend: Backend,
    ) -> Self {
        let (count, width) = (layout.count(), basis.nrows());
        // A last input, ‖image‖² − ‖x‖², makes the distances less ‖x‖², as the errors are.
        let mut weights = Array2::zeros((layout.features(), width + 1));
        weights.slice_mut(s![.., ..width]).assign(&images);
        let mut bias = vec![0.0; layout.features()];
        let (distances, directions) = weights.contiguous_mut().split_at_mut(count * (width + 1));
        vectorize(
            #[inline(always)]
            || {
                let mut rest = directions;
                for (component, distance) in distances.chunks_exact_mut(width + 1).enumerate() {
                    let (own, features);
                    features = layout.coordinates(component);
                    (own, rest) = rest.split_at_mut(features.len() * (width + 1));
                    orthonormalise(own, width + 1);
                    // A distance's weights are −2 times its anchor.
                    bias[component] = dot(distance, distance) / 4.0;
                    for (feature, direction) in features.zip(own.chunks_exact(width + 1)) {
                        bias[feature] = dot(direction, distance) / 2.0;
                    }
                    distance[width] = 1.0;
                }
            },
        );
        Self::Leading {
            projection: Projector::new(backend, basis, &vec![0.0; basis.len_of(Axis(0))]),
            flats: Affine { weights, bias }.projector(backend),
            layout: layout.clone(),
        }
    }

    /// Sets `out` to the bounds of `strip`, less its squared `norms`.
    pub fn of(&self, strip: &[Lane], norms: Lane, scratch: &mut Vec<Lane>, out: &mut [Lane]) {
        let (projection, flats, layout) = match self {
            Self::Bytes(projector) => return projector.lower_bounds(strip, scratch, out),
            Self::Leading { projection, flats, layout } => (projection, flats, layout),
        };
        let width = projection.outputs();
        if scratch.len() < width + 1 + layout.features() {
            scratch.resize(width + 1 + layout.features(), Lane::ZERO);
        }
        let (image, features) = scratch.split_at_mut(width + 1);
        projection.project(strip, &mut image[..width]);
        image[width] = vectorize(
            #[inline(always)]
            || Lane::squared_norms(&image[..width]) - norms,
        );
        if !layout.has_directions() {
            return flats.project(image, out);
        }
        layout.project(
            flats,
            image,
            &mut features[..layout.features()],
            |first, distances, mut rest| {
                vectorize(
                    #[inline(always)]
                    || {
                        for (component, &distance) in (first..).zip(&*distances) {
                            let own;
                            (own, rest) = rest.split_at(layout.coordinates(component).len());
                            out[component] = distance - Lane::squared_norms(own);
                        }
                    },
                )
            },
        );
    }
}

/// Gram-Schmidt, twice over, on `rows` of this `width`. One that depends on those before it becomes zero.
#[inline(always)]
fn orthonormalise(rows: &mut [f32], width: usize) {
    for first in (0..rows.len()).step_by(width) {
        let (earlier, rest) = rows.split_at_mut(first);
        let row = &mut rest[..width];
        let before = dot(row, row).sqrt();
        for _ in 0..2 {
            for other in earlier.chunks_exact(width) {
                add_scaled(row, -dot(row, other), other);
            }
        }
        let after = dot(row, row).sqrt();
        let factor = if after > DEPENDENT * before { after.recip() } else { 0.0 };
        for value in row {
            *value *= factor;
        }
    }
}

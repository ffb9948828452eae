//! Lower bounds on all components' errors, for less than the errors cost.
//!
//! - **Leading components.** A projection shortens every distance, so a row is no nearer to a flat
//!   than its image is to the flat's. An RBM reconstructs within a flat, so the same bound serves it.
//!   For a centre, the parts outside the components add at least the square of their lengths' difference.
//! - **Bytes.** Products of 8-bit integers, less the most that rounding can have added.

use ndarray::{Array2, ArrayView2, Axis, s};
use tensor::vector::{add_scaled, dot};
use tensor::{Backend, Contiguous, Lane, Matrix, Projector, QuantisedProjector, vectorize};

use super::carried::Slot;
use super::components::{Affine, Layout};
use crate::Frame;

/// A direction with less of its length outside those before it is rounding.
const DEPENDENT: f32 = 1e-5;

/// A length outside the components is overstated by this share of the whole square, for its rounding.
const OUTSIDE_SLACK: f32 = 1e-4;

/// That length is dealt among so many inputs, so that it does not set the step of their bytes.
pub const OUTSIDE_INPUTS: usize = 4;

/// The lanes of a strip's image within `width` components: those, the length outside, and `‖x‖²`.
pub fn image_lanes(width: usize) -> usize {
    width + OUTSIDE_INPUTS + 1
}

pub enum Bounds {
    Leading {
        projection: Projector,
        flats: Projector,
        layout: Layout,
    },
    /// For centres: a map of the row's image, and of the length of the rest of it.
    Centres {
        projection: Projector,
        centres: Box<Self>,
    },
    Plain(Projector),
    Bytes(QuantisedProjector),
}

impl Bounds {
    /// `‖c‖² − 2 Px·Pc − 2 ‖x − Px‖ ‖c − Pc‖`, from the centres' `images` as in [`Self::leading`]
    /// and their squared `norms`. Bytes are used where they can be had.
    pub fn of_centres(
        basis: ArrayView2<f32>,
        images: ArrayView2<f32>,
        norms: &[f32],
        by_bytes: bool,
        backend: Backend,
    ) -> Self {
        let width = basis.nrows();
        let mut weights = Array2::zeros((norms.len(), width + OUTSIDE_INPUTS));
        weights.slice_mut(s![.., ..width]).copy_from(images);
        let rows = weights.contiguous_mut().chunks_exact_mut(width + OUTSIDE_INPUTS);
        for ((weights, image), &norm) in rows.zip(images.outer_iter()).zip(norms) {
            weights[width..].fill(-2.0 * outside(norm, image.dot(&image) / 4.0));
        }
        let bytes = by_bytes.then(|| QuantisedProjector::new(weights.view(), norms)).flatten();
        let centres = bytes.map_or_else(
            || Self::Plain(Projector::new(backend, weights.view(), norms)),
            Self::Bytes,
        );
        Self::Centres {
            projection: Projector::new(backend, basis, &vec![0.0; width]),
            centres: centres.into(),
        }
    }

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
        weights.slice_mut(s![.., ..width]).copy_from(images);
        let mut bias = vec![0.0; layout.features()];
        let (distances, directions) = weights.contiguous_mut().split_at_mut(count * (width + 1));
        vectorize!(|| {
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
        });
        Self::Leading {
            projection: Projector::new(backend, basis, &vec![0.0; basis.len_of(Axis(0))]),
            flats: Affine { weights, bias }.projector(backend),
            layout: layout.clone(),
        }
    }

    /// Sets `out` to the bounds of at most 32 `rows`, less their squared norms, which it returns. They
    /// are loaded into `strip`, unless `slot` has their image.
    pub fn of(
        &self,
        (frame, rows): (&Frame, &[f32]),
        slot: Option<&Slot>,
        strip: &mut [Lane],
        scratch: &mut Vec<Lane>,
        out: &mut [Lane],
    ) -> Lane {
        let Self::Centres { projection, centres } = self else {
            frame.load_strip(rows, strip);
            let norms = vectorize!(|| Lane::squared_norms(strip));
            self.of_inputs(strip, norms, scratch, out);
            return norms;
        };
        let unkept = Slot::new();
        let image = slot.unwrap_or(&unkept).get_or_init(|| {
            frame.load_strip(rows, strip);
            image(projection, strip)
        });
        let (inputs, norms) = (&image[..image.len() - 1], image[image.len() - 1]);
        centres.of_inputs(inputs, norms, scratch, out);
        norms
    }

    fn of_inputs(&self, strip: &[Lane], norms: Lane, scratch: &mut Vec<Lane>, out: &mut [Lane]) {
        let (projection, flats, layout) = match self {
            Self::Bytes(projector) => return projector.lower_bounds(strip, scratch, out),
            Self::Plain(projector) => return projector.project(strip, out),
            Self::Centres { .. } => unreachable!("its inputs are images"),
            Self::Leading { projection, flats, layout } => (projection, flats, layout),
        };
        let width = projection.outputs();
        if scratch.len() < width + 1 + layout.features() {
            scratch.resize(width + 1 + layout.features(), Lane::ZERO);
        }
        let (image, features) = scratch.split_at_mut(width + 1);
        projection.project(strip, &mut image[..width]);
        image[width] = vectorize!(|| Lane::squared_norms(&image[..width]) - norms);
        layout.project(
            flats,
            image,
            &mut features[..layout.features()],
            |first, distances, mut rest| {
                vectorize!(|| {
                    for (component, &distance) in (first..).zip(&*distances) {
                        let own;
                        (own, rest) = rest.split_at(layout.coordinates(component).len());
                        out[component] = distance - Lane::squared_norms(own);
                    }
                })
            },
        );
    }
}

fn image(projection: &Projector, strip: &[Lane]) -> Vec<Lane> {
    let width = projection.outputs();
    let mut image = vec![Lane::ZERO; image_lanes(width)];
    projection.project(strip, &mut image[..width]);
    vectorize!(|| {
        let norms = Lane::squared_norms(strip);
        let rest = norms.zip(Lane::squared_norms(&image[..width]), outside);
        image[width..].fill(rest);
        image[width + OUTSIDE_INPUTS] = norms;
    });
    image
}

/// One input's part of the length outside, from the `whole` square and that `inside`.
#[inline(always)]
fn outside(whole: f32, inside: f32) -> f32 {
    (((whole - inside).max(0.0) + OUTSIDE_SLACK * whole) / OUTSIDE_INPUTS as f32).sqrt()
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

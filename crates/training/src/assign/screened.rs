//! Errors of only those components that can still win.
//!
//! Each row first gets the error of its last component, or else of that with the least bound. Any other
//! whose bound does not exceed that error survives, and gets its own. The rest cannot win.

use ndarray::Array2;
use tensor::{Contiguous, LANES, Lane, PaddedRows, Ranking, find_at_most, vectorize};

use super::assigner::Assignment;
use super::bounds::Bounds;
use super::carried::Carried;
use super::components::{Affine, Components, Layout};
use crate::Frame;

/// A component is dropped if its bound exceeds the best error by this share of `‖x‖²` and that
/// error. It is far more than the rounding of either.
const SLACK: f32 = 1e-3;

/// A way to rule components out. It changes no label, so any suits any components.
#[derive(Clone, Debug)]
pub enum Screen {
    /// Every error is computed.
    None,
    /// By products of bytes; for centres alone.
    Bytes,
    /// By distances within these orthonormal rows.
    Leading(Array2<f32>),
    /// The same, and for centres by products of bytes within them.
    LeadingBytes(Array2<f32>),
}

/// The greatest bound that survives beside these `errors`. Both are less the squared `norms`.
pub fn limits(errors: Lane, norms: Lane) -> Lane {
    errors.zip(norms, |error, norm| error + SLACK * (norm + (error + norm).abs()))
}

/// Components, prepared for one kind of bound.
pub struct Screened {
    bounds: Bounds,
    weights: PaddedRows,
    bias: Vec<f32>,
    /// With more survivors in a strip, the product with all components costs less.
    most_survivors: usize,
}

/// What an earlier epoch left of some rows.
#[derive(Clone, Copy, Default)]
pub struct Earlier<'a> {
    /// The first one's number in the whole data.
    pub first_row: usize,
    /// Their assignments from the first on, or nothing.
    pub best: &'a [Assignment],
    pub carried: Option<&'a Carried>,
}

impl Earlier<'_> {
    /// The same without so many of the first `rows`.
    pub fn after(self, rows: usize) -> Self {
        let best = self.best.get(rows..).unwrap_or_default();
        Self { first_row: self.first_row + rows, best, ..self }
    }
}

/// What a screen makes of some strips.
#[derive(Default)]
pub struct Sifted {
    /// For each strip, a lane for each component: its errors less `‖x‖²`, or bounds that cannot win.
    pub errors: Vec<Lane>,
    /// For each strip, its squared norms, unless it had too many survivors and is still to be done.
    pub norms: Vec<Option<Lane>>,
    /// For each strip, the ranking of those errors that are no bounds.
    pub rankings: Vec<Ranking>,
    rows: PaddedRows,
    /// A component and a row.
    pairs: Vec<(usize, usize)>,
    features: Vec<Lane>,
}

impl Screened {
    pub fn new(bounds: Bounds, affine: Affine, most_survivors: usize) -> Self {
        let mut weights = PaddedRows::default();
        weights.load(affine.weights.contiguous(), &vec![0.0; affine.weights.ncols()], 1.0);
        Self { bounds, weights, bias: affine.bias, most_survivors }
    }

    /// Fills `out` for the rows in `values`. A row's result does not depend on the other strips.
    pub fn sift(
        &self,
        (values, earlier): (&[f32], Earlier),
        (frame, components, layout): (&Frame, &dyn Components, &Layout),
        (strip, scratch): (&mut [Lane], &mut Vec<Lane>),
        out: &mut Sifted,
    ) {
        let (count, columns) = (layout.count(), frame.columns());
        let (rows, mut firsts) = (values.len() / columns, Vec::new());
        out.errors.resize(rows.div_ceil(LANES) * count, Lane::ZERO);
        out.norms.clear();
        out.pairs.clear();
        out.rankings.clear();
        for (values, bounds) in values.chunks(LANES * columns).zip(out.errors.chunks_mut(count)) {
            let (Earlier { first_row, best, carried }, own) =
                (earlier.after(firsts.len()), values.len() / columns);
            let slot = carried.and_then(|carried| carried.slot(first_row..first_row + own));
            let norms = self.bounds.of((frame, values), slot, strip, scratch, bounds);
            let is_known = |best: &Assignment| (best.label as usize) < count;
            match best.get(..own).filter(|best| best.iter().all(is_known)) {
                Some(best) => firsts.extend(best.iter().map(|best| best.label as usize)),
                None => firsts.extend(Ranking::of(bounds).label.map(|label| label as usize)),
            }
            out.rankings.push(Ranking::of(&[]));
            out.norms.push(Some(norms));
        }
        out.rows.load(values, &frame.centre, frame.scale);
        out.pairs.extend(firsts.iter().copied().zip(0..rows));
        self.evaluate(components, layout, scratch, out);

        let mut found = Vec::new();
        for (number, (errors, norms)) in out.errors.chunks(count).zip(&mut out.norms).enumerate() {
            let first_row = number * LANES;
            let error = |lane: usize| {
                if first_row + lane < rows {
                    errors[firsts[first_row + lane]].0[lane]
                } else {
                    f32::NAN
                }
            };
            find_at_most(
                errors,
                &limits(Lane(std::array::from_fn(error)), norms.unwrap_or(Lane::ZERO)),
                &mut found,
            );
            if found.len() > self.most_survivors {
                *norms = None;
                found.clear();
            }
            let pairs = found.drain(..).map(|(component, lane)| (component, first_row + lane));
            out.pairs.extend(pairs.filter(|&(component, row)| component != firsts[row]));
        }
        self.evaluate(components, layout, scratch, out);
    }

    /// Replaces the bound of each pair by its error, and forgets the pairs.
    fn evaluate(
        &self,
        components: &dyn Components,
        layout: &Layout,
        scratch: &mut Vec<Lane>,
        out: &mut Sifted,
    ) {
        let Sifted { errors, rankings, rows, pairs, features, .. } = out;
        let mut set = |component: usize, row: usize, error: f32| {
            let (Ranking { best, second, label }, lane) = (&mut rankings[row / LANES], row % LANES);
            errors[row / LANES * layout.count() + component].0[lane] = error;
            // Ties need no order, since they are settled in f64.
            if error < best.0[lane] {
                (second.0[lane], best.0[lane], label[lane]) =
                    (best.0[lane], error, component as u32);
            } else {
                second.0[lane] = second.0[lane].min(error);
            }
        };
        if !layout.has_directions() {
            return vectorize!(|| {
                for (component, row) in pairs.drain(..) {
                    set(
                        component,
                        row,
                        rows.dot(row, &self.weights, component) + self.bias[component],
                    );
                }
            });
        }
        // A component's weights are fetched once for all its rows.
        let mut members = vec![Vec::new(); layout.count()];
        pairs.drain(..).for_each(|(component, row)| members[component].push(row));
        for (component, members) in
            members.iter().enumerate().filter(|(_, members)| !members.is_empty())
        {
            let outputs: Vec<usize> =
                [component].into_iter().chain(layout.coordinates(component)).collect();
            for members in members.chunks(LANES) {
                features.clear();
                features.resize(outputs.len(), Lane::ZERO);
                rows.products(members, &self.weights, &outputs, features);
                for (feature, &output) in features.iter_mut().zip(&outputs) {
                    *feature = *feature + Lane::splat(self.bias[output]);
                }
                let (error, coordinates) = features.split_at_mut(1);
                components.finish(component, error, coordinates, &[], scratch);
                members.iter().zip(error[0].0).for_each(|(&row, error)| set(component, row, error));
            }
        }
    }
}

//! A fitted mixture, and its posteriors.

use std::f64::consts::TAU;
use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView2};
use tensor::vector::exp;
use tensor::{Contiguous, LANES, Lane, Projector, Ranking, find_at_most, vectorize};
use training::{Context, Frame, History, Pass, Result, Rows, check};

/// A component whose log-density is this far below a row's best gets none of it.
const CUT_OFF: f32 = 7.0;

/// The mixture that [`Gmm`](crate::Gmm) found.
#[derive(Clone, Debug, PartialEq)]
pub struct GmmModel {
    pub(super) frame: Frame,
    pub(super) priors: Array1<f32>,
    pub(super) means: Array2<f32>,
    pub(super) variances: Array2<f32>,
    pub(super) history: History,
}

training::stored_by_field!(GmmModel { frame, priors, means, variances, history }.checked());
training::serde_as_stored!(GmmModel);

impl GmmModel {
    /// Each component's share of the rows.
    pub fn priors(&self) -> &Array1<f32> {
        &self.priors
    }

    /// One mean per row.
    pub fn means(&self) -> Array2<f32> {
        self.frame.unstandardise(self.means.view())
    }

    /// Each component's standard deviation in each column.
    pub fn deviations(&self) -> Array2<f32> {
        self.variances.sqrt() / self.frame.scale
    }

    /// The epochs; their error is the mean negative log-likelihood.
    pub fn history(&self) -> &History {
        &self.history
    }

    /// Rows × components of posterior probabilities. Those under e⁻⁷ of a row's largest are 0.
    pub fn scores(&self, x: &dyn Rows) -> Result<Array2<f32>> {
        let context = &Context::new();
        check::width(x, self.frame.columns())?;
        let posteriors = self.posteriors(context);
        context.install(|| {
            Pass::over(x).map(self.priors.len(), |tile, mut scores| {
                check::finite(&tile.block, tile.first_row)?;
                for share in posteriors.of(tile.block.into_dense().view()).0 {
                    scores[(share.row, share.component)] = share.weight;
                }
                Ok(())
            })
        })
    }

    fn checked(self) -> Result<Self> {
        let Self { frame, priors, means, variances, .. } = &self;
        let shape = (priors.len(), frame.columns());
        let fits = !priors.is_empty() && means.dim() == shape && variances.dim() == shape;
        let are_positive = priors.iter().chain(variances).all(|v| v.is_normal() && *v > 0.0);
        let are_finite = means.iter().all(|v| v.is_finite());
        check::parts(frame.is_valid() && fits && are_positive && are_finite, "mixture")?;
        Ok(self)
    }

    /// The width of the rows that it takes.
    pub fn columns(&self) -> usize {
        self.frame.columns()
    }

    /// A log-density is affine in the row and its squares, so one product gives all of them, negated.
    pub fn posteriors(&self, context: &Context) -> Posteriors<'_> {
        let (k, columns) = self.means.dim();
        let weights = Array2::from_shape_fn((k, 2 * columns), |(component, input)| {
            let place = (component, input % columns);
            (if input < columns { -self.means[place] } else { 0.5 }) / self.variances[place]
        });
        let constant = |component: usize| {
            let term = |(&mean, &variance): (&f32, &f32)| {
                f64::from(mean).powi(2) / f64::from(variance) + (TAU * f64::from(variance)).ln()
            };
            let terms = self.means.row(component).into_iter().zip(self.variances.row(component));
            0.5 * terms.map(term).sum::<f64>() as f32 - self.priors[component].ln()
        };
        let bias: Vec<f32> = (0..k).map(constant).collect();
        let projector = Projector::new(context.chosen_backend(), weights.view(), &bias);
        Posteriors { frame: &self.frame, projector }
    }
}

/// The part of one row that belongs to one component.
#[derive(Clone, Copy, Debug)]
pub struct Share {
    /// The row.
    pub row: usize,
    /// The component.
    pub component: usize,
    /// A row's weights sum to 1.
    pub weight: f32,
}

/// A mixture, prepared for many rows.
pub struct Posteriors<'a> {
    frame: &'a Frame,
    projector: Projector,
}

impl Posteriors<'_> {
    /// The shares of contiguous, finite `rows`, and their total log-likelihood.
    pub fn of(&self, rows: ArrayView2<f32>) -> (Vec<Share>, f64) {
        let columns = self.frame.columns();
        let mut strip = vec![Lane::ZERO; 2 * columns];
        let mut near = Vec::new();
        let mut costs = vec![Lane::ZERO; self.projector.outputs()];
        let mut shares = Vec::with_capacity(8 * rows.nrows());
        let mut likelihood = rows.len() as f64 * f64::from(self.frame.scale).ln();
        let strips = rows.contiguous().chunks(LANES * columns);
        for (first_row, values) in (0..).step_by(LANES).zip(strips) {
            let (plain, squares) = strip.split_at_mut(columns);
            self.frame.load_strip(values, plain);
            vectorize!(|| {
                for (square, &value) in squares.iter_mut().zip(&*plain) {
                    tensor::lane_by_lane();
                    *square = value * value;
                }
            });
            self.projector.project(&strip, &mut costs);
            likelihood += share_out(
                &costs,
                first_row..first_row + values.len() / columns,
                &mut near,
                &mut shares,
            );
        }
        (shares, likelihood)
    }
}

/// Few components matter to a row, so only theirs are exponentiated. Returns the log-likelihood.
fn share_out(
    costs: &[Lane],
    rows: Range<usize>,
    near: &mut Vec<(usize, usize)>,
    shares: &mut Vec<Share>,
) -> f64 {
    let least = Ranking::of(costs).best;
    let mut limits = least + Lane::splat(CUT_OFF);
    limits.0[rows.len()..].fill(f32::NAN);
    near.clear();
    find_at_most(costs, &limits, near);
    let mut totals = Lane::ZERO;
    let mut weights: Vec<f32> =
        near.iter().map(|&(component, lane)| least.0[lane] - costs[component].0[lane]).collect();
    vectorize!(|| {
        for weight in &mut weights {
            *weight = exp(*weight);
        }
    });
    near.iter().zip(&weights).for_each(|(&(_, lane), weight)| totals.0[lane] += weight);
    shares.extend(near.iter().zip(weights).map(|(&(component, lane), weight)| Share {
        row: rows.start + lane,
        component,
        weight: weight / totals.0[lane],
    }));
    (0..rows.len()).map(|lane| f64::from(totals.0[lane].ln() - least.0[lane])).sum()
}

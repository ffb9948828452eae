//! Each row's cluster, whether a cluster is one component or several pieces in a view.

use ndarray::{Array2, ArrayView2, ArrayViewMut2};
use preprocess::Transform;
use training::formula::{Answers, Formula, Term};
use training::{
    Assigner, Assignment, Context, Frame, Pass, Result, Rows, check, group_by_label, members,
    odds_exponent, picked, probabilities_of_errors,
};

use super::cores::Cores;

/// Takes a tile's points in the view, their clusters and any errors in all clusters, and writes its answers.
type Answer<'a> =
    &'a (dyn Fn(ArrayView2<f32>, &[Assignment], Array2<f32>, ArrayViewMut2<f32>) + Sync);

/// Assigns rows to clusters.
pub struct Labeller<'a> {
    assigner: Assigner<'a>,
    /// The view, and each component's cluster.
    pieces: Option<(&'a Transform, &'a [usize])>,
    pub(super) k: usize,
    exponent: f64,
    cores: Option<&'a Cores>,
}

impl<'a> Labeller<'a> {
    /// For `k` clusters that are each one component of `dim` dimensions.
    pub fn of_clusters(assigner: Assigner<'a>, k: usize, dim: usize) -> Self {
        let exponent = odds_exponent(assigner.frame().columns().saturating_sub(dim));
        Self { assigner, pieces: None, k, exponent, cores: None }
    }

    pub(crate) fn of_pieces(
        assigner: Assigner<'a>,
        view: &'a Transform,
        owners: &'a [usize],
        exponent: f64,
        cores: Option<&'a Cores>,
    ) -> Self {
        let k = owners.last().map_or(0, |last| last + 1);
        Self { assigner, pieces: Some((view, owners)), k, exponent, cores }
    }

    /// The centre of the rows, in any view.
    pub(super) fn centre(&self) -> &[f32] {
        &self.assigner.frame().centre
    }

    /// An error of [`tile`](Self::tile) in the units of the data, or of its view.
    pub fn unscale_squared(&self, error: f64) -> f64 {
        self.assigner.frame().unscale_squared(error)
    }

    /// The cluster of each of contiguous `rows`, which start at `first_row` of the data. Each cluster's
    /// least error goes to `errors` if it is given.
    pub fn tile(
        &self,
        rows: ArrayView2<f32>,
        first_row: usize,
        errors: Option<ArrayViewMut2<f32>>,
        context: &Context,
    ) -> Result<Vec<Assignment>> {
        let Some((view, owners)) = self.pieces else {
            return self.assigner.tile(rows, first_row, errors);
        };
        let viewed = view.view(&rows, context)?;
        let points = viewed.block(0..rows.nrows()).map_err(|error| error.after_rows(first_row))?;
        self.viewed_tile(points.into_dense().view(), first_row, owners, errors)
    }

    fn viewed_tile(
        &self,
        points: ArrayView2<f32>,
        first_row: usize,
        owners: &[usize],
        errors: Option<ArrayViewMut2<f32>>,
    ) -> Result<Vec<Assignment>> {
        let mut each = errors.as_ref().map(|_| Array2::zeros((points.nrows(), owners.len())));
        let mut best =
            self.assigner.tile(points, first_row, each.as_mut().map(|each| each.view_mut()))?;
        best.iter_mut().for_each(|best| best.label = owners[best.label as usize] as u32);
        if let Some((mut errors, each)) = errors.zip(each) {
            errors.fill(f32::INFINITY);
            for (mut least, each) in errors.rows_mut().into_iter().zip(each.rows()) {
                owners
                    .iter()
                    .zip(each)
                    .for_each(|(&owner, &error)| least[owner] = least[owner].min(error));
            }
        }
        Ok(best)
    }

    /// The cluster of every row, and their mean error.
    pub fn labels(&self, x: &dyn Rows, context: &Context) -> Result<(Vec<usize>, Option<f64>)> {
        let Some((view, owners)) = self.pieces else {
            return self.assigner.labels(x, context).map(|(labels, error)| (labels, Some(error)));
        };
        let (pieces, error) = self.assigner.labels(&view.view(x, context)?, context)?;
        Ok((picked(owners, &pieces), Some(error)))
    }

    /// Rows × clusters of errors.
    pub fn errors(&self, x: &dyn Rows, context: &Context) -> Result<Array2<f32>> {
        if self.pieces.is_none() {
            return self.assigner.errors(x, context);
        }
        self.map(x, self.k, true, context, &|_, _, errors, mut out| {
            out.assign(&errors.mapv_into(|error| self.unscaled(error)));
        })
    }

    /// [`unscale_squared`](Self::unscale_squared), for an answer.
    pub(super) fn unscaled(&self, error: f32) -> f32 {
        (self.unscale_squared(error.into()) as f32).min(f32::MAX)
    }

    /// Rows × clusters of probabilities.
    pub fn probabilities(&self, x: &dyn Rows, context: &Context) -> Result<Array2<f32>> {
        let Some(cores) = self.cores else {
            return Ok(probabilities_of_errors(self.errors(x, context)?, self.exponent));
        };
        self.map(x, self.k, true, context, &|points, _, errors, mut out| {
            out.assign(&cores.probabilities(
                points,
                (errors, self.exponent),
                context.chosen_backend(),
            ));
        })
    }

    /// Rows × `width` of what `answer` writes for each tile.
    pub(super) fn map(
        &self,
        x: &dyn Rows,
        width: usize,
        needs_errors: bool,
        context: &Context,
        answer: Answer,
    ) -> Result<Array2<f32>> {
        let viewed = self.pieces.map(|(view, _)| view.view(x, context)).transpose()?;
        let points = viewed.as_ref().map_or(x, |viewed| viewed);
        check::width(points, self.assigner.frame().columns())?;
        context.install(|| {
            Pass::over(points).within(context).map(width, |tile, out| {
                let points = tile.block.into_dense();
                let mut errors =
                    Array2::zeros((points.nrows(), if needs_errors { self.k } else { 0 }));
                let all = needs_errors.then(|| errors.view_mut());
                let best = match self.pieces {
                    Some((_, owners)) => {
                        self.viewed_tile(points.view(), tile.first_row, owners, all)?
                    }
                    None => self.assigner.tile(points.view(), tile.first_row, all)?,
                };
                answer(points.view(), &best, errors, out);
                Ok(())
            })
        })
    }

    /// Adds the labels and probabilities for the row `x` to `formula`.
    pub fn answers(&self, formula: &mut Formula, x: Term) -> Answers {
        let x = self.pieces.map_or(x, |(view, _)| view.formula(formula, x));
        let mut errors = self.assigner.formula(formula, x);
        if let Some((_, owners)) = self.pieces {
            errors = formula.least_of(errors, &group_by_label(owners.iter().copied(), self.k));
        }
        match (formula.by_errors(errors, self.exponent), self.cores) {
            (Answers::Labels { scores, probabilities: Some(own) }, Some(cores)) => {
                Answers::Labels {
                    scores,
                    probabilities: Some(cores.formula(formula, x, (scores, own))),
                }
            }
            (answers, _) => answers,
        }
    }

    /// For every row, what `features` makes of it in its cluster, padded with zeros to `width`.
    /// `features` gets a cluster and some of its rows, in `frame`.
    pub fn features(
        &self,
        x: &dyn Rows,
        (frame, width): (&Frame, usize),
        context: &Context,
        features: &(dyn Fn(usize, Array2<f32>) -> Array2<f32> + Sync),
    ) -> Result<Array2<f32>> {
        check::width(x, frame.columns())?;
        context.install(|| {
            Pass::over(x).within(context).map(width, |tile, mut out| {
                let rows = tile.block.into_dense();
                let best = self.tile(rows.view(), tile.first_row, None, context)?;
                for (cluster, members) in members(&best, self.k) {
                    let found = features(cluster, frame.standardise_chosen(rows.view(), &members));
                    for (&row, found) in members.iter().zip(found.rows()) {
                        out.row_mut(row).iter_mut().zip(found).for_each(|(out, &v)| *out = v);
                    }
                }
                Ok(())
            })
        })
    }
}

//! Fitted flats.

use ndarray::{Array2, s};
use seeding::{Findings, Flat, Labeller};
use tensor::{Matrix, SparseRows};
use training::formula::{Answers, Formula, Term};
use training::{
    Assigner, Context, Error, Fields, Frame, History, Model, Output, Result, RowGraph, Rows, check,
    each_row,
};

use crate::assign::assigner;

/// The flats that [`KFlats`](crate::KFlats) found.
#[derive(Clone, Debug, PartialEq)]
pub struct KFlatsModel {
    pub(crate) frame: Frame,
    pub(crate) flats: Vec<Flat>,
    pub(crate) dim: usize,
    pub(crate) seeding: String,
    pub(crate) history: History,
    pub(crate) findings: Findings<Flat>,
}

training::stored_by_field!(KFlatsModel { frame, flats, dim, seeding, history, findings = "" }.checked());
training::serde_as_stored!(KFlatsModel);

/// The factorisation `Xᵀ ≈ BC`, in which each row uses only the block of its own flat.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Factors {
    /// `B`, columns × k·w: each flat's basis side by side. For flats through the origin w is `dim`;
    /// affine flats have their mean as one more column.
    pub dictionary: Array2<f32>,
    /// `Cᵀ`, rows × k·w, with at most w values in a row.
    pub coefficients: SparseRows,
}

impl KFlatsModel {
    /// The number of clusters.
    pub fn k(&self) -> usize {
        self.flats.len()
    }

    /// The dimension of the flats, as given or as chosen.
    pub fn dim(&self) -> usize {
        self.dim
    }

    /// The point that each flat passes through, as rows: its mean, or the origin.
    pub fn anchors(&self) -> Array2<f32> {
        self.assigner(&Context::new()).anchors()
    }

    /// Each flat's orthonormal basis, as rows; fewer than `dim` where its rows have a lower rank.
    pub fn bases(&self) -> impl ExactSizeIterator<Item = &Array2<f32>> {
        self.flats.iter().map(|flat| &flat.basis)
    }

    /// A few words on the partition that training started from.
    pub fn seeding(&self) -> &str {
        &self.seeding
    }

    /// How well resamples of the rows gave the same clusters, from 0 to 1, if the seeding searched widely.
    pub fn stability(&self) -> Option<f64> {
        self.findings.stability()
    }

    /// If the number of clusters was chosen, the next best numbers, each with its stability.
    pub fn runners_up(&self) -> &[(usize, f64)] {
        self.findings.support.as_ref().map_or(&[], |support| &support.runners_up)
    }

    /// Rows × levels: each row's cluster in the nested partitions, the coarsest first. Fails unless the
    /// setting `levels` was on.
    pub fn levels(&self, x: &dyn Rows) -> Result<Array2<usize>> {
        Ok(self.output(Output::Levels, x, &Context::new())?.mapv(|number| number as usize))
    }

    /// Whether each row lies too far from its cluster to belong to it.
    pub fn strays(&self, x: &dyn Rows) -> Result<Vec<bool>> {
        Ok(self.output(Output::Strays, x, &Context::new())?.iter().map(|&is| is != 0.0).collect())
    }

    /// A few words on the view in which rows are labelled; `raw` if it is the rows themselves.
    pub fn view(&self) -> &str {
        self.findings.view_name()
    }

    /// Rows × clusters of probabilities, each row summing to 1.
    pub fn probabilities(&self, x: &dyn Rows) -> Result<Array2<f32>> {
        self.output(Output::Probabilities, x, &Context::new())
    }

    /// The epochs of the best restart.
    pub fn history(&self) -> &History {
        &self.history
    }

    /// The cluster of each row's nearest flat or piece; ties go to the lowest index.
    pub fn predict(&self, x: &dyn Rows) -> Result<Vec<usize>> {
        Ok(self.labels(x, &Context::new())?.0)
    }

    /// The squared distance of each row to each flat; with pieces, to each cluster's nearest, in their view.
    pub fn errors(&self, x: &dyn Rows) -> Result<Array2<f32>> {
        self.output(Output::Errors, x, &Context::new())
    }

    /// Each row's coordinates in its cluster's flat, padded with zeros to `dim`.
    pub fn transform(&self, x: &dyn Rows) -> Result<Array2<f32>> {
        self.coordinates(x, &Context::new())
    }

    fn coordinates(&self, x: &dyn Rows, context: &Context) -> Result<Array2<f32>> {
        self.labeller(context).features(x, (&self.frame, self.dim), context, &|flat, rows| {
            self.flats[flat].coordinates(rows, context.chosen_backend()) / self.frame.scale
        })
    }

    /// The rows of `x` as a dictionary times block-sparse coefficients.
    pub fn factors(&self, x: &dyn Rows) -> Result<Factors> {
        let (labels, coordinates, anchors) = (self.predict(x)?, self.transform(x)?, self.anchors());
        let has_means = anchors.iter().any(|&v| v != 0.0);
        let width = self.dim + usize::from(has_means);
        let mut atoms = Array2::zeros((self.k() * width, self.frame.columns()));
        for (flat, basis) in self.bases().enumerate() {
            atoms
                .slice_mut(s![flat * width..flat * width + basis.nrows(), ..])
                .copy_from(basis.view());
            if has_means {
                atoms.set_row(flat * width + self.dim, anchors.row(flat));
            }
        }
        let dictionary = atoms.t().to_row_major();
        let mut coefficients = SparseRows::empty(dictionary.ncols());
        for (label, coordinates) in labels.into_iter().zip(coordinates.rows()) {
            let values = coordinates.iter().copied().chain(has_means.then_some(1.0));
            coefficients.push_row(((label * width) as u32..).zip(values));
        }
        Ok(Factors { dictionary, coefficients })
    }

    pub(crate) fn checked(self) -> Result<Self> {
        let columns = self.frame.columns();
        let fits = |flat: &Flat| flat.is_valid(columns) && flat.basis.nrows() <= self.dim;
        let are_sound = self.dim < columns && self.k() > 0 && self.flats.iter().all(fits);
        let has_sound_pieces = self.findings.is_valid(columns, self.k(), Flat::is_valid);
        check::parts(self.frame.is_valid() && are_sound && has_sound_pieces, "k q-flats")?;
        Ok(self)
    }

    /// What the seeding found beside the flats.
    pub fn findings(&self) -> &Findings<Flat> {
        &self.findings
    }

    /// The frame, and the flats in it.
    pub fn parts(&self) -> (&Frame, &[Flat]) {
        (&self.frame, &self.flats)
    }

    pub(crate) fn labeller(&self, context: &Context) -> Labeller<'_> {
        let backend = context.chosen_backend();
        match &self.findings.pieces {
            Some(pieces) => pieces.labeller(assigner(&pieces.frame, &pieces.components, backend)),
            None => Labeller::of_clusters(self.assigner(context), self.k(), self.dim),
        }
    }

    /// Assigns rows to the clusters' own components, whatever pieces there are.
    pub fn assigner(&self, context: &Context) -> Assigner<'_> {
        assigner(&self.frame, &self.flats, context.chosen_backend())
    }
}

impl Model for KFlatsModel {
    fn columns(&self) -> usize {
        self.frame.columns()
    }

    fn label_count(&self) -> usize {
        self.k()
    }

    fn output(&self, output: Output, x: &dyn Rows, context: &Context) -> Result<Array2<f32>> {
        match output {
            Output::Features if self.dim == 0 => Err(Error::setting(
                "this model",
                "has no coordinates, since its flats are points; fit it again with --dim",
            )),
            Output::Features => self.coordinates(x, context),
            _ => self.findings.output(output, &self.labeller(context), x, context),
        }
    }

    fn labels(&self, x: &dyn Rows, context: &Context) -> Result<(Vec<usize>, Option<f64>)> {
        self.labeller(context).labels(x, context)
    }

    fn level_counts(&self) -> Vec<usize> {
        self.findings.level_counts()
    }

    fn take_graph(&mut self) -> Option<RowGraph> {
        self.findings.graph.take()
    }

    fn histories(&self) -> Vec<&History> {
        vec![&self.history]
    }

    fn summary(&self) -> Fields {
        self.findings.summary(&[("seeding", &self.seeding)])
    }

    fn answers(&self, formula: &mut Formula, x: Term) -> Option<Answers> {
        Some(self.labeller(&Context::new()).answers(formula, x))
    }

    fn centres(&self) -> Option<Array2<f32>> {
        Some(self.anchors())
    }

    fn weights(&self, _: usize) -> Result<Vec<Array2<f32>>> {
        Ok(if self.dim == 0 { each_row(&self.anchors()) } else { self.bases().cloned().collect() })
    }
}

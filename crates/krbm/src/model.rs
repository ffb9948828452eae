//! Trained machines.

use ndarray::Array2;
use rbm_core::parts::{Machine, OWN_PREPROCESSING, Plan, assigner};
use seeding::{Findings, Labeller};
use training::formula::{Answers, Formula, Term};
use training::{
    Assigner, Context, Fields, Frame, History, Model, Output, Result, RowGraph, Rows, check,
};

/// The machines that [`KRbm`](crate::KRbm) trained. It takes and gives the data's own units.
#[derive(Clone, Debug, PartialEq)]
pub struct KRbmModel {
    pub(crate) frame: Frame,
    pub(crate) machines: Vec<Machine>,
    pub(crate) plan: Plan,
    pub(crate) seeding: String,
    pub(crate) history: History,
    pub(crate) findings: Findings<Machine>,
}

training::stored_by_field!(KRbmModel {
    frame, machines, plan = "learning", seeding, history, findings = ""
}.checked());
training::serde_as_stored!(KRbmModel);

impl KRbmModel {
    /// The number of clusters.
    pub fn k(&self) -> usize {
        self.machines.len()
    }

    /// The hidden units of each machine.
    pub fn dims(&self) -> Vec<usize> {
        self.machines.iter().map(Machine::hidden).collect()
    }

    /// For each machine, a row for each hidden unit: how much its input rises with each column.
    pub fn weights(&self) -> Vec<Array2<f32>> {
        self.machines.iter().map(|machine| &machine.weights * self.frame.scale).collect()
    }

    /// A few words on what training started from.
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

    /// The epochs of CD-1 in the best restart.
    pub fn history(&self) -> &History {
        &self.history
    }

    /// The cluster whose machine or piece reconstructs each row best; ties go to the lowest index.
    pub fn predict(&self, x: &dyn Rows) -> Result<Vec<usize>> {
        Ok(self.labels(x, &Context::new())?.0)
    }

    /// The squared distance of each row from each machine's reconstruction of it; with pieces, from
    /// each cluster's best, in their view.
    pub fn errors(&self, x: &dyn Rows) -> Result<Array2<f32>> {
        self.output(Output::Errors, x, &Context::new())
    }

    /// Each row's hidden probabilities in its cluster's machine, padded with zeros to the largest size.
    pub fn transform(&self, x: &dyn Rows) -> Result<Array2<f32>> {
        self.output(Output::Features, x, &Context::new())
    }

    fn hidden_probabilities(&self, x: &dyn Rows, context: &Context) -> Result<Array2<f32>> {
        let width = self.dims().into_iter().max().unwrap_or(0);
        let hidden = |machine: usize, rows| {
            self.machines[machine].probabilities(rows, context.chosen_backend())
        };
        self.labeller(context).features(x, (&self.frame, width), context, &hidden)
    }

    pub(crate) fn checked(self) -> Result<Self> {
        let columns = self.frame.columns();
        let are_sound =
            self.k() > 0 && self.machines.iter().all(|machine| machine.is_valid(columns));
        let has_sound_pieces = self.findings.is_valid(columns, self.k(), Machine::is_valid);
        check::parts(self.frame.is_valid() && are_sound && has_sound_pieces, "K-RBM")?;
        Ok(self)
    }

    /// The frame, and the machines in it.
    pub fn parts(&self) -> (&Frame, &[Machine]) {
        (&self.frame, &self.machines)
    }

    pub(crate) fn labeller(&self, context: &Context) -> Labeller<'_> {
        let backend = context.chosen_backend();
        match &self.findings.pieces {
            Some(pieces) => pieces.labeller(assigner(&pieces.frame, &pieces.components, backend)),
            None => {
                Labeller::of_clusters(self.assigner(context), self.k(), self.machines[0].hidden())
            }
        }
    }

    /// Assigns rows to the clusters' own components, whatever pieces there are.
    pub fn assigner(&self, context: &Context) -> Assigner<'_> {
        assigner(&self.frame, &self.machines, context.chosen_backend())
    }
}

impl Model for KRbmModel {
    fn columns(&self) -> usize {
        self.frame.columns()
    }

    fn label_count(&self) -> usize {
        self.k()
    }

    fn output(&self, output: Output, x: &dyn Rows, context: &Context) -> Result<Array2<f32>> {
        match output {
            Output::Features => self.hidden_probabilities(x, context),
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
        self.findings
            .summary(&[("own_preprocessing", OWN_PREPROCESSING), ("seeding", &self.seeding)])
    }

    fn answers(&self, formula: &mut Formula, x: Term) -> Option<Answers> {
        Some(self.labeller(&Context::new()).answers(formula, x))
    }

    fn centres(&self) -> Option<Array2<f32>> {
        Some(self.assigner(&Context::new()).anchors())
    }

    fn weights(&self, _: usize) -> Result<Vec<Array2<f32>>> {
        Ok(self.weights())
    }
}

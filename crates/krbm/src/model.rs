//! Trained machines.

use ndarray::Array2;
use rbm_core::parts::{Machine, OWN_PREPROCESSING, Plan, assigner};
use training::{
    Assigner, Context, Fields, Frame, History, Model, Output, Result, Rows, check, fields,
    serde_json::json,
};

/// The machines that [`KRbm`](crate::KRbm) trained. It takes and gives the data's own units.
#[derive(Clone, Debug, PartialEq)]
pub struct KRbmModel {
    frame: Frame,
    machines: Vec<Machine>,
    plan: Plan,
    seeding: String,
    history: History,
}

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

    /// The epochs of CD-1 in the best restart.
    pub fn history(&self) -> &History {
        &self.history
    }

    /// The machine that reconstructs each row best; ties go to the lowest index.
    pub fn predict(&self, x: &impl Rows) -> Result<Vec<usize>> {
        self.predict_with(x, &Context::new())
    }

    /// [`predict`](Self::predict), run as `context` says.
    pub fn predict_with(&self, x: &impl Rows, context: &Context) -> Result<Vec<usize>> {
        self.assigner(context).labels(x, context)
    }

    /// The squared distance of each row from each machine's reconstruction of it.
    pub fn errors(&self, x: &impl Rows) -> Result<Array2<f32>> {
        self.errors_with(x, &Context::new())
    }

    /// [`errors`](Self::errors), run as `context` says.
    pub fn errors_with(&self, x: &impl Rows, context: &Context) -> Result<Array2<f32>> {
        self.assigner(context).errors(x, context)
    }

    /// Each row's hidden probabilities in its best machine, padded with zeros to the largest size.
    pub fn transform(&self, x: &impl Rows) -> Result<Array2<f32>> {
        self.transform_with(x, &Context::new())
    }

    /// [`transform`](Self::transform), run as `context` says.
    pub fn transform_with(&self, x: &impl Rows, context: &Context) -> Result<Array2<f32>> {
        let width = self.dims().into_iter().max().unwrap_or(0);
        let hidden = |machine: usize, rows| {
            self.machines[machine].probabilities(rows, context.chosen_backend())
        };
        self.assigner(context).features(x, width, context, hidden)
    }
}

#[doc(hidden)]
impl KRbmModel {
    pub(crate) fn from_parts(
        frame: Frame,
        machines: Vec<Machine>,
        plan: Plan,
        seeding: String,
        history: History,
    ) -> Result<Self> {
        let are_valid = !machines.is_empty()
            && machines.iter().all(|machine| machine.is_valid(frame.columns()));
        check::parts(frame.is_valid() && are_valid, "K-RBM")?;
        Ok(Self { frame, machines, plan, seeding, history })
    }

    /// The frame, the machines in it, and the settings that training ended with.
    pub fn parts(&self) -> (&Frame, &[Machine], &Plan) {
        (&self.frame, &self.machines, &self.plan)
    }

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
            Output::Errors => self.errors_with(&x, context),
            Output::Features => self.transform_with(&x, context),
            _ => Err(output.missing()),
        }
    }

    fn labels(&self, x: &dyn Rows, context: &Context) -> Result<(Vec<usize>, Option<f64>)> {
        self.assigner(context).predict(x, context)
    }

    fn histories(&self) -> Vec<&History> {
        vec![&self.history]
    }

    fn summary(&self) -> Fields {
        fields(json!({ "own_preprocessing": OWN_PREPROCESSING, "seeding": self.seeding }))
    }

    fn weights(&self, _: usize) -> Result<Vec<Array2<f32>>> {
        Ok(self.weights())
    }
}

//! Fitted weights.

use ndarray::{Array1, Array2};
use tensor::{Contiguous, Tensor};
use training::formula::{Answers, Binary, Formula, Term};
use training::{
    Context, Fields, Frame, Model, Output, Pass, Result, Rows, TILE_ROWS, check, each_row, fields,
    serde_json::json,
};

use super::space::sparse_dot;
use crate::calibration::probabilities;

/// The weights that [`LinearSvm`](crate::LinearSvm) found.
#[derive(Clone, Debug, PartialEq)]
pub struct LinearSvmModel {
    frame: Frame,
    weights: Array2<f32>,
    bias: Array1<f32>,
    c: f32,
    converged: bool,
    pub(crate) sharpness: f32,
}

impl LinearSvmModel {
    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.bias.len()
    }

    /// The `C` that was given or chosen.
    pub fn cost(&self) -> f32 {
        self.c
    }

    /// False if the cap on epochs stopped the dual solver for some class.
    pub fn converged(&self) -> bool {
        self.converged
    }

    /// The class with the highest score for each row; ties go to the lowest.
    pub fn predict(&self, x: &impl Rows) -> Result<Vec<usize>> {
        self.predict_with(x, &Context::new())
    }

    /// [`predict`](Self::predict), run as `context` says.
    pub fn predict_with(&self, x: &impl Rows, context: &Context) -> Result<Vec<usize>> {
        Ok(self.labels(x, context)?.0)
    }

    /// Rows × classes; higher is better, and the margins lie at ±1.
    pub fn scores(&self, x: &impl Rows) -> Result<Array2<f32>> {
        self.scores_with(x, &Context::new())
    }

    /// [`scores`](Self::scores), run as `context` says.
    pub fn scores_with(&self, x: &impl Rows, context: &Context) -> Result<Array2<f32>> {
        self.score_rows(x, context)
    }

    /// Rows × classes of calibrated probabilities. Fails for a model of format version 1, or one of flags.
    pub fn probabilities(&self, x: &impl Rows) -> Result<Array2<f32>> {
        self.probabilities_with(x, &Context::new())
    }

    /// [`probabilities`](Self::probabilities), run as `context` says.
    pub fn probabilities_with(&self, x: &impl Rows, context: &Context) -> Result<Array2<f32>> {
        self.output(Output::Probabilities, x, context)
    }

    fn score_rows(&self, x: &dyn Rows, context: &Context) -> Result<Array2<f32>> {
        let columns = self.frame.columns();
        check::width(x, columns)?;
        let tile_rows =
            if x.is_sparse() { 4096 } else { ((1 << 22) / columns).clamp(1, TILE_ROWS) };
        let pass = Pass::over(x).tile_rows(tile_rows).within(context);
        context.install(|| {
            pass.map(self.classes(), |tile, mut scores| {
                check::finite(&tile.block, tile.first_row)?;
                if let Tensor::Sparse(rows) = &tile.block {
                    for (weights, mut scores) in self.weights.outer_iter().zip(scores.columns_mut())
                    {
                        let weights = weights.contiguous();
                        let terms = weights.iter().zip(&self.frame.centre);
                        let at_centre: f64 =
                            terms.map(|(&w, &c)| f64::from(w) * f64::from(c)).sum();
                        for (row, score) in scores.iter_mut().enumerate() {
                            let centred = sparse_dot(rows, row, weights) - at_centre;
                            *score = (centred * f64::from(self.frame.scale)) as f32;
                        }
                    }
                } else {
                    let rows = tile.block.into_dense();
                    // Rows that were computed for this pass need no second copy.
                    let rows = if rows.is_owned() && rows.is_standard_layout() {
                        let mut rows = rows.into_owned();
                        for row in rows.contiguous_mut().chunks_exact_mut(columns) {
                            for (value, centre) in row.iter_mut().zip(&self.frame.centre) {
                                *value = (*value - centre) * self.frame.scale;
                            }
                        }
                        rows
                    } else {
                        self.frame.standardise(rows.view())
                    };
                    let backend = context.chosen_backend();
                    backend.multiply(scores.view_mut(), rows.view(), self.weights.t());
                }
                scores += &self.bias;
                Ok(())
            })
        })
    }
}

#[doc(hidden)]
impl LinearSvmModel {
    pub(crate) fn from_parts(
        frame: Frame,
        weights: Array2<f32>,
        bias: Array1<f32>,
        c: f32,
        converged: bool,
        sharpness: f32,
    ) -> Result<Self> {
        let fits = !bias.is_empty() && weights.dim() == (bias.len(), frame.columns());
        let is_finite = weights.iter().chain(&bias).chain([&sharpness]).all(|v| v.is_finite());
        check::parts(frame.is_valid() && fits && is_finite, "SVM")?;
        let weights = weights.as_standard_layout().into_owned();
        Ok(Self { frame, weights, bias, c, converged, sharpness })
    }

    /// The probabilities of these [`scores`](Self::scores).
    pub fn probabilities_of(&self, scores: Array2<f32>) -> Result<Array2<f32>> {
        probabilities(scores, self.sharpness)
    }

    /// The frame, and in it the classes × columns of weights and the biases.
    pub fn parts(&self) -> (&Frame, &Array2<f32>, &Array1<f32>) {
        (&self.frame, &self.weights, &self.bias)
    }
}

impl Model for LinearSvmModel {
    fn columns(&self) -> usize {
        self.frame.columns()
    }

    fn label_count(&self) -> usize {
        self.classes()
    }

    fn output(&self, output: Output, x: &dyn Rows, context: &Context) -> Result<Array2<f32>> {
        match output {
            Output::Scores | Output::Features => self.score_rows(x, context),
            Output::Probabilities => probabilities(self.score_rows(x, context)?, self.sharpness),
            _ => Err(output.missing()),
        }
    }

    fn reached_its_cap(&self) -> bool {
        !self.converged
    }

    fn summary(&self) -> Fields {
        fields(json!({ "own_preprocessing": "centred unless sparse; scaled by one factor" }))
    }

    fn answers(&self, formula: &mut Formula, x: Term) -> Option<Answers> {
        let x = formula.standardise(x, &self.frame);
        let products = formula.linear(x, self.weights.view());
        let scores = formula.with(Binary::Add, products, &self.bias);
        Some(formula.by_scores(scores, self.sharpness.into()))
    }

    fn weights(&self, _: usize) -> Result<Vec<Array2<f32>>> {
        Ok(each_row(&self.weights))
    }
}

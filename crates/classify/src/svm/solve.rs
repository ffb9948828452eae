//! One class against the rest.

use ndarray::ArrayView1;
use training::{Context, Random, Result};

use super::space::{Space, Weights};

training::choices! {
    /// How each class's weights are found.
    #[derive(Default)]
    pub enum Solver {
        /// Coordinate descent on the dual of the squared hinge loss, until it converges.
        #[default]
        Dual = "dual",
        /// Averaged stochastic subgradient descent on the hinge loss, as in the K-RBM paper.
        Pegasos = "pegasos",
    }
}

/// The dual is solved when no row's projected gradient is larger. Margins are 1.
const TOLERANCE: f64 = 0.02;

/// A row's sign and its share of `C`; the shares of a positive and a negative multiply to 1.
pub fn sign_and_cost(sign: i8, positive_cost: f32) -> (f64, f64) {
    let root = f64::from(positive_cost).sqrt();
    (sign.into(), if sign > 0 { root } else { root.recip() })
}

/// A binary SVM in training.
pub struct Machine<'a> {
    space: &'a dyn Space,
    signs: ArrayView1<'a, i8>,
    rows: Vec<usize>,
    positive_cost: f32,
    random: Random,
    pub weights: Weights,
    /// `w` is the sum of all rows times these.
    pub coefficients: Vec<f32>,
}

impl<'a> Machine<'a> {
    /// A machine that learns from those of `rows` whose sign is not 0.
    pub fn new(
        space: &'a dyn Space,
        signs: ArrayView1<'a, i8>,
        rows: &[usize],
        positive_cost: f32,
        seed: u64,
    ) -> Self {
        let rows = rows.iter().copied().filter(|&row| signs[row] != 0).collect();
        let (weights, coefficients) = (Weights::zero(space), vec![0.0; signs.len()]);
        Self { space, signs, rows, positive_cost, random: Random::new(seed), weights, coefficients }
    }

    pub fn score(&self, row: usize) -> f64 {
        self.space.dot(&self.weights, row) + self.weights.bias
    }

    fn add(&mut self, row: usize, step: f32) {
        self.space.add(&mut self.weights, row, step);
        self.weights.bias += f64::from(step);
    }

    fn sign_and_cost(&self, row: usize) -> (f64, f64) {
        sign_and_cost(self.signs[row], self.positive_cost)
    }

    /// Minimises `½‖w‖² + C Σ max(0, 1 − yᵢ w·xᵢ)²` by coordinate descent on its dual, going on from
    /// the last solution. Returns whether it converged.
    ///
    /// Rows well beyond the margin are set aside, and looked at again once the others are solved.
    pub fn descend(&mut self, c: f32, epochs: usize, context: &Context) -> Result<bool> {
        let mut active = self.rows.clone();
        let mut far = f64::INFINITY;
        // An epoch is a visit for each row, however few are active.
        let mut visits_left = epochs.saturating_mul(self.rows.len());
        while visits_left > 0 {
            context.check_cancelled()?;
            visits_left = visits_left.saturating_sub(active.len().max(1));
            self.random.shuffle(&mut active);
            let is_whole = active.len() == self.rows.len();
            let (mut kept, mut steepest) = (0, 0.0_f64);
            for place in 0..active.len() {
                let row = active[place];
                let (sign, cost) = self.sign_and_cost(row);
                let (alpha, ridge) =
                    (sign * f64::from(self.coefficients[row]), 0.5 / (f64::from(c) * cost));
                let gradient = sign * self.score(row) - 1.0 + ridge * alpha;
                if alpha > 0.0 || gradient < 0.0 {
                    steepest = steepest.max(gradient.abs());
                    let curvature = f64::from(self.space.squared_norm(row)) + 1.0 + ridge;
                    let next = (sign * (alpha - gradient / curvature).max(0.0)) as f32;
                    self.add(row, next - self.coefficients[row]);
                    self.coefficients[row] = next;
                } else if gradient > far {
                    continue;
                }
                active[kept] = row;
                kept += 1;
            }
            active.truncate(kept);
            far = 0.5 * steepest;
            if steepest <= TOLERANCE {
                if is_whole {
                    return Ok(true);
                }
                active.clone_from(&self.rows);
            }
        }
        Ok(self.rows.is_empty())
    }

    /// Minimises `½‖w‖² + C Σ max(0, 1 − yᵢ w·xᵢ)` by Pegasos, afresh, and keeps the mean of the
    /// second half of its iterates.
    ///
    /// After `t` steps `w = (Cn/t) Σ yᵢxᵢ` over the violations so far, so a violation at step `s`
    /// enters that mean with weight `(2Cn/T) ln(T / max(s, T/2))`.
    pub fn pegasos(&mut self, c: f32, epochs: usize, context: &Context) -> Result<()> {
        let (mut step, rows) = (0.0, self.rows.len());
        self.weights = Weights::zero(self.space);
        self.coefficients.fill(0.0);
        for _ in 0..epochs {
            context.check_cancelled()?;
            self.pegasos_steps(c, rows, epochs, &mut step);
        }
        self.weights = Weights::zero(self.space);
        for row in 0..self.coefficients.len() {
            if self.coefficients[row] != 0.0 {
                self.add(row, self.coefficients[row]);
            }
        }
        Ok(())
    }

    /// One step for each of its rows, in a run of `epochs` over `rows` that has come to `step`.
    pub fn pegasos_steps(&mut self, c: f32, rows: usize, epochs: usize, step: &mut f64) {
        let (gain, last) = (f64::from(c) * rows as f64, epochs as f64 * rows as f64);
        self.random.shuffle(&mut self.rows);
        for place in 0..self.rows.len() {
            let row = self.rows[place];
            let (sign, cost) = self.sign_and_cost(row);
            if sign * gain * self.score(row) <= *step {
                self.add(row, (sign * cost) as f32);
                let share = 2.0 * gain / last * (last / step.max(0.5 * last)).ln();
                self.coefficients[row] += (sign * cost * share) as f32;
            }
            *step += 1.0;
        }
    }
}

//! Settings, the choice of `C`, and the classes side by side.

use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;
use training::{
    Context, Error, Frame, Random, Result, Rows, SparseRows, Subset, Windows, check, substream,
};

use super::gram::{Gram, combine};
use super::solve::Machine;
use super::space::{Space, Standardised, combine_sparse, in_space, unit_frame};
use super::targets::{Targets, Truth};
use super::{LinearSvmModel, windows};

const C_CANDIDATES: [f32; 6] = [0.0625, 0.25, 1.0, 4.0, 16.0, 64.0];
const FOLDS: usize = 5;
/// Folds are held out in turn until this many rows have been.
const ENOUGH_VALIDATION_ROWS: usize = 2000;

/// How each class's weights are found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Solver {
    /// Coordinate descent on the dual of the squared hinge loss, until it converges.
    #[default]
    Dual,
    /// Averaged stochastic subgradient descent on the hinge loss, for a fixed number of epochs.
    Pegasos,
}

/// The settings of a one-vs-rest linear SVM with a bias.
///
/// Results do not depend on the data's overall scale or offset. Sparse rows stay sparse. Dense data
/// with fewer rows than columns is solved on its Gram matrix.
#[derive(Clone, Debug, Default)]
pub struct LinearSvm {
    c: Option<f32>,
    pub(super) solver: Solver,
    epochs: Option<usize>,
    pub(super) seed: u64,
}

impl LinearSvm {
    /// The dual solver, with `C` chosen on validation rows.
    pub fn new() -> Self {
        Self::default()
    }

    /// The cost of a margin violation, for rows scaled to a mean squared length of 1. Unless set,
    /// it is the power of 4 from 1/16 to 64 that does best on rows held out of the training rows.
    pub fn cost(self, c: f32) -> Self {
        Self { c: Some(c), ..self }
    }

    /// The solver.
    pub fn solver(self, solver: Solver) -> Self {
        Self { solver, ..self }
    }

    /// Caps the dual solver's passes over the rows (default 300), or sets those of Pegasos (50).
    pub fn epochs(self, epochs: usize) -> Self {
        Self { epochs: Some(epochs), ..self }
    }

    /// Seeds the order of the rows and the validation split (default 0).
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Classes are numbered from 0. Fails on values that are not finite, on a single class, or
    /// unless each row has a label.
    pub fn fit(&self, x: &impl Rows, labels: &[usize]) -> Result<LinearSvmModel> {
        self.fit_with(x, labels, &Context::new())
    }

    /// [`fit`](Self::fit), run as `context` says.
    pub fn fit_with(
        &self,
        x: &impl Rows,
        labels: &[usize],
        context: &Context,
    ) -> Result<LinearSvmModel> {
        self.fit_truth(x, Truth::Labels(labels), context)
    }

    /// For rows that belong to any number of classes. `flags` is rows × classes: positive where the
    /// class is present, negative where it is absent, and 0 where the row is to be ignored.
    pub fn fit_flags_with(
        &self,
        x: &impl Rows,
        flags: ArrayView2<i8>,
        context: &Context,
    ) -> Result<LinearSvmModel> {
        self.fit_truth(x, Truth::Flags(flags), context)
    }
}

#[doc(hidden)]
impl LinearSvm {
    /// Whether fitting reads `x` a few times in large blocks, rather than copying it or reading single rows.
    pub fn reads_by_blocks(x: &dyn Rows) -> bool {
        Gram::suits(x)
    }

    /// Refuses what `fit_truth` would refuse of the settings and labels.
    pub fn check(&self, rows: usize, truth: Truth) -> Result<()> {
        self.targets(rows, truth).map(drop)
    }

    pub fn fit_truth(
        &self,
        x: &dyn Rows,
        truth: Truth,
        context: &Context,
    ) -> Result<LinearSvmModel> {
        check::not_empty(x)?;
        let targets = self.targets(x.row_count(), truth)?;
        let model = |frame: &Frame, (coefficients, c, converged), sparse: Option<&SparseRows>| {
            let coefficients = targets.for_each_class(coefficients);
            let bias = coefficients
                .map_axis(Axis(1), |row| row.fold(0.0, |sum, &v| sum + f64::from(v)) as f32);
            let weights = match sparse {
                Some(rows) => combine_sparse(&coefficients, &bias, rows, frame),
                None => combine(coefficients.view(), x, frame, context)?,
            };
            LinearSvmModel::from_parts(frame.clone(), weights, bias, c, converged)
        };
        context.install(|| {
            context.once(|context| {
                let frame = unit_frame(x, context)?;
                if !windows::suit(x) {
                    return in_space(x, &frame, context, |space| {
                        model(&frame, self.solve(space, &targets, context)?, space.sparse_rows())
                    });
                }
                let c = self.c.map_or_else(
                    || context.once(|context| Ok(self.validate(x, truth, &frame, context)?.0)),
                    Ok,
                )?;
                let (coefficients, converged) =
                    windows::solve(self, &Standardised { x, frame: &frame }, &targets, c, context)?;
                model(&frame, (coefficients, c, converged), None)
            })
        })
    }

    /// The held-out rows' mean class accuracy, or mean average precision, at the best `C`.
    pub fn cross_validate(&self, x: &dyn Rows, truth: Truth, context: &Context) -> Result<f64> {
        self.check(x.row_count(), truth)?;
        context.install(|| Ok(self.validate(x, truth, &unit_frame(x, context)?, context)?.1))
    }

    pub(super) fn passes(&self) -> usize {
        self.epochs.unwrap_or(if self.solver == Solver::Dual { 300 } else { 50 })
    }

    /// The best `C` with its merit; on large data, that of one window's worth of rows.
    fn validate(
        &self,
        x: &dyn Rows,
        truth: Truth,
        frame: &Frame,
        context: &Context,
    ) -> Result<(f32, f64)> {
        let count = if windows::suit(x) { Windows::rows_in_each(x) } else { x.row_count() };
        let rows = Random::new(self.seed).subset(x.row_count(), count);
        let (labels, flags): (Vec<usize>, Array2<i8>);
        let targets = match truth {
            Truth::Labels(all) => {
                labels = rows.iter().map(|&row| all[row]).collect();
                Targets::from_labels(&labels)
            }
            Truth::Flags(all) => {
                flags = all.select(Axis(0), &rows);
                Targets::from_flags(flags.view())
            }
        };
        // A sample that shows one class alone says nothing about `C`.
        let Ok(targets) = targets else { return Ok((1.0, 0.0)) };
        in_space(&Subset::new(x, &rows), frame, context, |space| {
            self.choose_c(space, &targets, context)
        })
    }

    fn targets<'a>(&self, rows: usize, truth: Truth<'a>) -> Result<Targets<'a>> {
        self.c.map_or(Ok(()), |c| check::within("C", c, 1e-9..=1e9, "from 1e-9 to 1e9"))?;
        check::at_least("epochs", self.epochs.unwrap_or(1), 1)?;
        let labels = match truth {
            Truth::Labels(labels) => labels.len(),
            Truth::Flags(flags) => flags.nrows(),
        };
        if labels != rows {
            let problem = format!("number {labels}, but the data has {rows} rows");
            return Err(Error::setting("the labels", problem));
        }
        match truth {
            Truth::Labels(labels) => Targets::from_labels(labels),
            Truth::Flags(flags) => Targets::from_flags(flags),
        }
    }

    /// Machines × rows of coefficients, the `C` used, and whether all machines converged.
    fn solve(
        &self,
        space: &dyn Space,
        targets: &Targets,
        context: &Context,
    ) -> Result<(Array2<f32>, f32, bool)> {
        let c = self.c.map_or_else(
            || context.once(|context| Ok(self.choose_c(space, targets, context)?.0)),
            Ok,
        )?;
        let mut machines = self.machines(space, targets, &Vec::from_iter(0..targets.signs.ncols()));
        let converged = self.train(&mut machines, c, context)?;
        context.report("svm", 1, 1, None)?;
        let coefficient = |(machine, row): (usize, usize)| machines[machine].coefficients[row];
        Ok((Array2::from_shape_fn(targets.signs.dim(), coefficient), c, converged))
    }

    fn machines<'a>(
        &self,
        space: &'a dyn Space,
        targets: &'a Targets,
        rows: &[usize],
    ) -> Vec<Machine<'a>> {
        let machine = |index: usize| {
            let (signs, cost) = (targets.signs.row(index), targets.positive_costs[index]);
            Machine::new(space, signs, rows, cost, substream(self.seed, index as u64))
        };
        (0..targets.signs.nrows()).map(machine).collect()
    }

    fn train(&self, machines: &mut [Machine], c: f32, context: &Context) -> Result<bool> {
        let train = |machine: &mut Machine| match self.solver {
            Solver::Dual => machine.descend(c, self.passes(), context),
            Solver::Pegasos => machine.pegasos(c, self.passes(), context).map(|()| true),
        };
        machines.par_iter_mut().with_max_len(1).map(train).try_reduce(|| true, |a, b| Ok(a && b))
    }

    /// Raises `C` while the held-out rows gain from it, each solution starting from the last.
    /// Returns the best, with its merit.
    fn choose_c(
        &self,
        space: &dyn Space,
        targets: &Targets,
        context: &Context,
    ) -> Result<(f32, f64)> {
        let mut folds = targets.folds(FOLDS, self.seed);
        folds.truncate((ENOUGH_VALIDATION_ROWS * FOLDS).div_ceil(targets.signs.ncols()));
        let held_out: Vec<usize> = folds.iter().flat_map(|fold| fold.test.clone()).collect();
        let mut machines: Vec<_> =
            folds.iter().map(|fold| self.machines(space, targets, &fold.train)).collect();
        let (mut best_merit, mut best_c) = (f64::MIN, 1.0);
        for (step, c) in C_CANDIDATES.into_iter().enumerate() {
            let mut scores = vec![Vec::new(); targets.signs.nrows()];
            for (machines, fold) in machines.iter_mut().zip(&folds) {
                self.train(machines, c, context)?;
                machines.par_iter().zip(&mut scores).for_each(|(machine, scores)| {
                    scores.extend(fold.test.iter().map(|&row| machine.score(row) as f32))
                });
            }
            let shape = (scores.len(), held_out.len());
            let merit =
                targets.merit(&held_out, Array2::from_shape_fn(shape, |(m, i)| scores[m][i]));
            context.report("choosing C", step + 1, C_CANDIDATES.len(), Some(1.0 - merit))?;
            // A tie moves towards 1, where rows that validation cannot speak for are still fitted.
            if merit > best_merit || (merit == best_merit && c <= 1.0) {
                (best_merit, best_c) = (merit, c);
            } else if c >= 1.0 && (merit < best_merit - 0.002 || c > 4.0 * best_c) {
                break;
            }
        }
        Ok((best_c, best_merit))
    }
}

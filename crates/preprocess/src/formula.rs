//! The stages, as part of a model's formula.

use training::formula::{Binary, Formula, Reduction, Term, Unary};

use crate::{Stage, Transform};

impl Transform {
    /// Adds what it makes of the row `x` to `formula`.
    pub fn formula(&self, formula: &mut Formula, x: Term) -> Term {
        chain(self.stages(), formula, x)
    }
}

fn chain(stages: &[Stage], formula: &mut Formula, x: Term) -> Term {
    stages.iter().fold(x, |x, stage| match stage {
        Stage::Shift(centre) => formula.with(Binary::Sub, x, centre),
        Stage::Scale(factors) => formula.with(Binary::Mul, x, factors),
        Stage::Normalize => formula.unit(x),
        Stage::Shares => {
            let sizes = formula.unary(Unary::Abs, x);
            let total = formula.reduce(Reduction::Sum, sizes, x.width);
            let total = formula.with(Binary::Max, total, &[1e-300]);
            formula.binary(Binary::Div, x, total)
        }
        Stage::Root | Stage::Log => {
            let (sign, size) = (formula.unary(Unary::Sign, x), formula.unary(Unary::Abs, x));
            let size = if *stage == Stage::Root {
                formula.unary(Unary::Sqrt, size)
            } else {
                let raised = formula.with(Binary::Add, size, &[1.0]);
                formula.unary(Unary::Log, raised)
            };
            formula.binary(Binary::Mul, sign, size)
        }
        Stage::Fill(values) => {
            let fillers = formula.constant(values);
            formula.fill(x, fillers)
        }
        Stage::Clamp { low, high } => {
            let raised = formula.with(Binary::Max, x, low);
            formula.with(Binary::Min, raised, high)
        }
        Stage::Bound { low, high, reach } => {
            let raised = formula.with(Binary::Max, x, low);
            let inside = formula.with(Binary::Min, raised, high);
            let excess = formula.binary(Binary::Sub, x, inside);
            let size = formula.unary(Unary::Abs, excess);
            let reaches = formula.with(Binary::Div, size, reach);
            let damping = formula.with(Binary::Add, reaches, &[1.0]);
            let bounded = formula.binary(Binary::Div, excess, damping);
            formula.binary(Binary::Add, inside, bounded)
        }
        Stage::Expand(expansion) => expansion.formula(formula, x),
        Stage::Select { kept, .. } => formula.pick(x, kept.iter().copied()),
        Stage::Join(chains) => {
            let parts = chains.iter().map(|stages| chain(stages, formula, x)).collect();
            formula.join(parts)
        }
        Stage::Project { centre, matrix } => {
            let centred = formula.with(Binary::Sub, x, centre);
            formula.linear(centred, matrix.t())
        }
    })
}

//! Dense data of more than one window: all classes learn from a window while it is in memory.

use ndarray::{Array1, Array2};
use rayon::prelude::*;
use training::{
    Context, Recipients, Result, Row, Rows, Window, Windows, check, stored_by_field, substream,
};

use super::gram::Gram;
use super::solve::{Machine, Solver};
use super::space::{Dense, Weights};
use super::targets::Targets;

/// Further sweeps of a window that is not solved. They skip the rows far from the margin.
const EXTRA_SWEEPS: usize = 2;

/// A class's machine between windows.
#[derive(Clone)]
struct ClassState {
    weights: Array1<f32>,
    bias: f64,
    coefficients: Array1<f32>,
    pegasos_step: f64,
    is_solved: bool,
}

stored_by_field!(ClassState { weights, bias, coefficients, pegasos_step, is_solved });

pub fn suit(x: &dyn Rows) -> bool {
    !x.is_sparse() && !Gram::suits(x) && x.row_count() > Windows::rows_in_each(x)
}

/// Machines × rows of coefficients for `x`, which is in its frame, and whether all converged.
pub fn solve(
    (solver, passes, seed): (Solver, usize, u64),
    x: &dyn Rows,
    targets: &Targets,
    c: f32,
    context: &Context,
) -> Result<(Array2<f32>, bool)> {
    let (own, checkpoint) = (context.share(targets.signs.nrows()), context.loop_state());
    let fresh = |_| ClassState {
        weights: Array1::zeros(x.column_count()),
        bias: 0.0,
        coefficients: Array1::zeros(x.row_count()),
        pegasos_step: 0.0,
        is_solved: false,
    };
    let (mut states, first_pass): (Vec<ClassState>, usize) = match checkpoint
        .load::<(Vec<ClassState>, usize)>()?
    {
        Some((all, passes)) => (all.into_iter().skip(own.start).take(own.len()).collect(), passes),
        None => (own.clone().map(fresh).collect(), 0),
    };
    check::parts(
        states.len() == own.len()
            && states.iter().all(|state| state.coefficients.len() == x.row_count()),
        "resumed",
    )?;
    let mut windows = Windows::over(x, seed);
    for pass in first_pass..passes {
        let mut open: Vec<(usize, &mut ClassState)> =
            own.clone().zip(&mut states).filter(|(_, state)| !state.is_solved).collect();
        let mut unsolved = [open.len() as f64];
        context.sum_across(&mut unsolved)?;
        if unsolved == [0.0] {
            break;
        }
        open.iter_mut().for_each(|(_, state)| state.is_solved = solver == Solver::Dual);
        windows.pass(pass, |window| {
            let (numbers, space) = dense_rows(window);
            open.par_iter_mut().with_max_len(1).try_for_each(|(index, state)| {
                let signs: Array1<i8> =
                    numbers.iter().map(|&row| targets.signs[(*index, row)]).collect();
                let seed = substream(
                    substream(seed, (pass * x.row_count() + numbers[0]) as u64),
                    *index as u64,
                );
                let mut machine = Machine::new(
                    &space,
                    signs.view(),
                    &Vec::from_iter(0..numbers.len()),
                    targets.positive_costs[*index],
                    seed,
                );
                machine.weights = Weights::dense(state.weights.to_vec(), state.bias);
                machine.coefficients = numbers.iter().map(|&row| state.coefficients[row]).collect();
                if solver == Solver::Pegasos {
                    context.check_cancelled()?;
                    machine.pegasos_steps(c, x.row_count(), passes, &mut state.pegasos_step);
                } else if !machine.descend(c, 1, context)? {
                    state.is_solved = false;
                    machine.descend(c, EXTRA_SWEEPS, context)?;
                }
                numbers
                    .iter()
                    .zip(machine.coefficients)
                    .for_each(|(&row, value)| state.coefficients[row] = value);
                (state.weights, state.bias) = (machine.weights.values.into(), machine.weights.bias);
                Ok(())
            })
        })?;
        checkpoint
            .save(|| Ok((context.gather_lists(states.clone(), Recipients::First)?, pass + 1)))?;
        context.report("svm", pass + 1, passes, None)?;
    }
    let states = context.gather_lists(states, Recipients::All)?;
    let converged = solver == Solver::Pegasos || states.iter().all(|state| state.is_solved);
    let mut coefficients = Array2::zeros(targets.signs.dim());
    coefficients
        .rows_mut()
        .into_iter()
        .zip(states)
        .for_each(|(mut row, state)| row.assign(&state.coefficients));
    Ok((coefficients, converged))
}

fn dense_rows(window: &Window) -> (Vec<usize>, Dense<'_>) {
    let (numbers, rows) =
        window.rows().map(|(number, Row::Dense(row) | Row::Sparse(_, row))| (number, row)).unzip();
    (numbers, Dense::new(rows))
}

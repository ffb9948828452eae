//! Dense data of more than one window: all classes learn from a window while it is in memory.

use ndarray::{Array1, Array2};
use rayon::prelude::*;
use training::{
    Audience, Context, Result, Row, Rows, Window, Windows, check, stored_by_field, substream,
};

use super::gram::Gram;
use super::solve::Machine;
use super::space::{Dense, Weights};
use super::targets::Targets;
use super::{LinearSvm, Solver};

/// Further sweeps of a window that is not solved. They skip the rows far from the margin.
const EXTRA_SWEEPS: usize = 2;

/// A class's machine between windows.
#[derive(Clone)]
struct Job {
    weights: Array1<f32>,
    bias: f64,
    coefficients: Array1<f32>,
    pegasos_step: f64,
    is_solved: bool,
}

stored_by_field!(Job { weights, bias, coefficients, pegasos_step, is_solved });

pub fn suit(x: &dyn Rows) -> bool {
    !x.is_sparse() && !Gram::suits(x) && x.row_count() > Windows::rows_in_each(x)
}

/// Machines × rows of coefficients for `x`, which is in its frame, and whether all converged.
pub fn solve(
    settings: &LinearSvm,
    x: &dyn Rows,
    targets: &Targets,
    c: f32,
    context: &Context,
) -> Result<(Array2<f32>, bool)> {
    let (own, bookmark) = (context.share(targets.signs.nrows()), context.bookmark());
    let fresh = |_| Job {
        weights: Array1::zeros(x.column_count()),
        bias: 0.0,
        coefficients: Array1::zeros(x.row_count()),
        pegasos_step: 0.0,
        is_solved: false,
    };
    let (mut jobs, first_pass): (Vec<Job>, usize) = match bookmark.load::<(Vec<Job>, usize)>()? {
        Some((all, passes)) => (all.into_iter().skip(own.start).take(own.len()).collect(), passes),
        None => (own.clone().map(fresh).collect(), 0),
    };
    check::parts(
        jobs.len() == own.len() && jobs.iter().all(|job| job.coefficients.len() == x.row_count()),
        "resumed",
    )?;
    let (mut windows, passes) = (Windows::over(x, settings.seed), settings.passes());
    for pass in first_pass..passes {
        let mut open: Vec<(usize, &mut Job)> =
            own.clone().zip(&mut jobs).filter(|(_, job)| !job.is_solved).collect();
        let mut unsolved = [open.len() as f64];
        context.sum_across(&mut unsolved)?;
        if unsolved == [0.0] {
            break;
        }
        open.iter_mut().for_each(|(_, job)| job.is_solved = settings.solver == Solver::Dual);
        windows.pass(pass, |window| {
            let (numbers, space) = dense_rows(window);
            open.par_iter_mut().with_max_len(1).try_for_each(|(index, job)| {
                let signs: Array1<i8> =
                    numbers.iter().map(|&row| targets.signs[(*index, row)]).collect();
                let seed = substream(
                    substream(settings.seed, (pass * x.row_count() + numbers[0]) as u64),
                    *index as u64,
                );
                let mut machine = Machine::new(
                    &space,
                    signs.view(),
                    &Vec::from_iter(0..numbers.len()),
                    targets.positive_costs[*index],
                    seed,
                );
                machine.weights = Weights::dense(job.weights.to_vec(), job.bias);
                machine.coefficients = numbers.iter().map(|&row| job.coefficients[row]).collect();
                if settings.solver == Solver::Pegasos {
                    context.check_cancelled()?;
                    machine.pegasos_steps(c, x.row_count(), passes, &mut job.pegasos_step);
                } else if !machine.descend(c, 1, context)? {
                    job.is_solved = false;
                    machine.descend(c, EXTRA_SWEEPS, context)?;
                }
                numbers
                    .iter()
                    .zip(machine.coefficients)
                    .for_each(|(&row, value)| job.coefficients[row] = value);
                (job.weights, job.bias) = (machine.weights.values.into(), machine.weights.bias);
                Ok(())
            })
        })?;
        bookmark.keep(|| Ok((context.gather_lists(jobs.clone(), Audience::First)?, pass + 1)))?;
        context.report("svm", pass + 1, passes, None)?;
    }
    let jobs = context.gather_lists(jobs, Audience::All)?;
    let converged = settings.solver == Solver::Pegasos || jobs.iter().all(|job| job.is_solved);
    let mut coefficients = Array2::zeros(targets.signs.dim());
    coefficients
        .rows_mut()
        .into_iter()
        .zip(jobs)
        .for_each(|(mut row, job)| row.assign(&job.coefficients));
    Ok((coefficients, converged))
}

fn dense_rows(window: &Window) -> (Vec<usize>, Dense<'_>) {
    let (numbers, rows) =
        window.rows().map(|(number, Row::Dense(row) | Row::Sparse(_, row))| (number, row)).unzip();
    (numbers, Dense::new(rows))
}

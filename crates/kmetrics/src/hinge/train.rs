//! The passes of the hinge. No class's metrics appear in another's terms, so each (restart, class)
//! pair has a learner of its own, for a thread or a rank.

use ndarray::{Array1, Array2};
use tensor::order;
use training::{Context, History, Random, Recipients, Result, Windows, parallel, substream};

use super::descent::Metrics;
use super::learner::{Learner, Snapshot};
use crate::bank::Bank;
use crate::noise::Noise;
use crate::task::Task;

pub fn train(task: &Task, context: &Context) -> Result<(Bank, History)> {
    training::stage!("hinge");
    let (Task { rows, chosen, .. }, mut random) = (*task, Random::new(task.seed));
    let (learner_seed, noise) = (random.seed(), Noise::new(rows.column_count(), random.seed()));
    let checkpoint = context.loop_state();
    let (snapshots, mut history): (Vec<Snapshot>, History) = checkpoint.load()?.unwrap_or_default();
    let mut learners = own_learners(task, snapshots, learner_seed, context)?;
    let bank = |learners: &[Learner]| {
        let own: Vec<Array2<f32>> =
            learners.iter().map(|learner| learner.metrics.to_matrix()).collect();
        let all = context.gather_lists(own, Recipients::All)?;
        Bank::stacked(all.iter().map(|matrix| matrix.view()), Array1::zeros(0), chosen, task.join)
    };
    let (mut windows, count) = (Windows::over(rows, random.seed()), rows.row_count());
    for pass in history.epochs.len()..chosen.epochs {
        let mut seen = 0;
        learners.iter_mut().for_each(|learner| learner.begin_pass(pass));
        windows.pass(pass, |window| {
            let progress =
                |seen: usize| (pass as f32 + seen as f32 / count as f32) / chosen.epochs as f32;
            let span = progress(seen)..progress(seen + window.row_count());
            let rows = Vec::from_iter(window.rows());
            let sweep = |learner: &mut Learner| {
                context.check_cancelled().map(|()| learner.sweep(&rows, task, &noise, span.clone()))
            };
            // The longest first, so that the threads finish together.
            let mut queue: Vec<&mut Learner> = learners.iter_mut().collect();
            order::sort_by(&mut queue, |learner| -(learner.load as f64));
            parallel::try_for_each(queue, sweep)?;
            seen += window.row_count();
            Ok(())
        })?;
        let mut energy = [learners.iter().map(|learner| learner.energy).sum()];
        context.sum_across(&mut energy)?;
        let energy = energy[0] / (count * chosen.restarts) as f64;
        history.epochs.push(task.epoch(energy, || bank(&learners), context)?);
        checkpoint.save(|| {
            let own = learners.iter().map(Learner::snapshot).collect();
            Ok((context.gather_lists(own, Recipients::First)?, history.clone()))
        })?;
        context.report("kmetrics", pass + 1, chosen.epochs, Some(energy))?;
    }
    Ok((bank(&learners)?, history))
}

/// This rank's learners: from their `snapshots` if there are any, or else from the task's start.
fn own_learners(
    task: &Task,
    snapshots: Vec<Snapshot>,
    seed: u64,
    context: &Context,
) -> Result<Vec<Learner>> {
    let (classes, chosen) = (task.members(), task.chosen);
    let begin = |number: usize| {
        let (restart, class) = (number / task.classes, number % task.classes);
        let mut random = Random::new(substream(seed, number as u64));
        let (start_seed, metrics) =
            (random.seed(), Metrics::zero(chosen.k, chosen.dim, task.rows.column_count()));
        let mut learner = Learner::new(class, &classes, metrics, random.seed());
        match snapshots.get(number) {
            Some(snapshot) => learner.resume(snapshot)?,
            None => {
                let start = task.start(restart, class, &classes[class], start_seed, context)?.0;
                learner.metrics.assign((start * start_scale(task, &classes[class])).view())?
            }
        }
        Ok(learner)
    };
    parallel::try_map(context.share(chosen.restarts * task.classes), begin)
}

/// A class of next to no weight is hardly visited, and would keep the high scores of its start. The
/// root is so deep that ordinary weights change little.
fn start_scale(task: &Task, members: &[usize]) -> f32 {
    let (Some(weights), None) = (task.weights, task.earlier) else { return 1.0 };
    let total: f32 = members.iter().map(|&row| weights[row]).sum();
    (total / members.len() as f32).min(1.0).powf(0.125)
}

//! The passes of training. No class's metrics appear in another's terms, so each (restart, class)
//! pair is a learner of its own, for a thread or a rank.

use classify::by_class::{rows_by_class, same_classes};
use evaluate::stratified_folds;
use ndarray::{Array2, Axis, concatenate};
use rayon::prelude::*;
use training::{
    Context, Epoch, History, Model, Random, Recipients, Result, Rows, Subset, Windows, check,
    substream,
};

use crate::descent::{Metrics, Noise};
use crate::learner::{Learner, Snapshot};
use crate::lift::{Lift, Lifted};
use crate::{Chosen, KMetrics, KMetricsModel, defaults, start};

pub fn train(
    settings: &KMetrics,
    x: &dyn Rows,
    labels: &[usize],
    context: &Context,
) -> Result<KMetricsModel> {
    let classes = rows_by_class(x, labels)?;
    training::stage!("kmetrics");
    let share = settings.validation.unwrap_or(0.0);
    if share == 0.0 {
        return choose_and_descend(settings, x, labels, None, context);
    }
    let folds = (1.0 / share).round().min(labels.len() as f32) as usize;
    let split = stratified_folds(labels, folds, settings.seed).swap_remove(0);
    // A class's only row stays in training.
    let (held_out, kept): (Vec<usize>, Vec<usize>) =
        split.test.iter().partition(|&&row| classes[labels[row]].len() > 1);
    let mut kept = [split.train, kept].concat();
    kept.sort_unstable();
    let labels_of = |rows: &[usize]| rows.iter().map(|&row| labels[row]).collect::<Vec<_>>();
    let (rows, kept_labels) = (Subset::new(x, &kept), labels_of(&kept));
    let validation = (&Subset::new(x, &held_out) as &dyn Rows, &labels_of(&held_out)[..]);
    choose_and_descend(
        settings,
        &rows,
        &kept_labels,
        Some(validation).filter(|_| !held_out.is_empty()),
        context,
    )
}

/// Held-out rows with their labels.
type Validation<'a> = Option<(&'a dyn Rows, &'a [usize])>;

fn choose_and_descend(
    settings: &KMetrics,
    x: &dyn Rows,
    labels: &[usize],
    validation: Validation,
    context: &Context,
) -> Result<KMetricsModel> {
    let classes = rows_by_class(x, labels)?;
    let (lift, chosen) = context.once(|context| match &settings.earlier {
        Some(model) => {
            check::width(x, model.columns())?;
            same_classes(model.classes(), &classes)?;
            Ok((model.parts().0.clone(), defaults::following(settings, model.chosen())))
        }
        None => {
            let lift = Lift::fit(x, labels, context)?;
            defaults::choose(settings, x, &lift, labels, &classes, context)
                .map(|chosen| (lift, chosen))
        }
    })?;
    drop(classes);
    context.once(|context| descend(settings, x, labels, &lift, chosen, validation, context))
}

/// Trains with the `chosen` values; `settings` gives only the seed and the way of joining.
pub fn descend(
    settings: &KMetrics,
    x: &dyn Rows,
    labels: &[usize],
    lift: &Lift,
    chosen: Chosen,
    validation: Validation,
    context: &Context,
) -> Result<KMetricsModel> {
    let mut random = Random::new(settings.seed);
    let lift = Lift { constant: chosen.constant, ..lift.clone() };
    let lifted = Lifted { x, lift: &lift };
    let (learner_seed, noise) = (random.seed(), Noise::new(lifted.column_count(), random.seed()));
    let checkpoint = context.loop_state();
    let (snapshots, mut history): (Vec<Snapshot>, History) = checkpoint.load()?.unwrap_or_default();
    let mut learners =
        own_learners(settings, &lifted, labels, &chosen, snapshots, learner_seed, context)?;
    let model = |learners: &[Learner], history| {
        let own: Vec<Array2<f32>> =
            learners.iter().map(|learner| learner.metrics.to_matrix()).collect();
        let all = context.gather_lists(own, Recipients::All)?;
        let metrics =
            concatenate(Axis(0), &all.iter().map(|matrix| matrix.view()).collect::<Vec<_>>())
                .unwrap_or_default();
        KMetricsModel::from_parts(lift.clone(), metrics, chosen, settings.join, history)
    };
    let mut windows = Windows::over(&lifted, random.seed());
    for pass in history.epochs.len()..chosen.epochs {
        let mut seen = 0;
        learners.iter_mut().for_each(|learner| learner.begin_pass(pass));
        windows.pass(pass, |window| {
            let progress = |seen: usize| {
                (pass as f32 + seen as f32 / labels.len() as f32) / chosen.epochs as f32
            };
            let span = progress(seen)..progress(seen + window.row_count());
            let sweep = |learner: &mut Learner| {
                context
                    .check_cancelled()
                    .map(|()| learner.sweep(window, labels, &chosen, &noise, span.clone()))
            };
            // The longest first, so that the threads finish together.
            let mut queue: Vec<&mut Learner> = learners.iter_mut().collect();
            queue.sort_by_key(|learner| std::cmp::Reverse(learner.load));
            queue.into_iter().par_bridge().try_for_each(sweep)?;
            seen += window.row_count();
            Ok(())
        })?;
        let mut energy = [learners.iter().map(|learner| learner.energy).sum()];
        context.sum_across(&mut energy)?;
        let mut epoch = Epoch::new(energy[0] / (labels.len() * chosen.restarts) as f64, 0.0, 0);
        if let Some((rows, truth)) = validation {
            let predicted = model(&learners, History::default())?.predict_with(&rows, context)?;
            epoch.validation_error = Some(
                predicted.iter().zip(truth).filter(|(a, b)| a != b).count() as f64
                    / truth.len() as f64,
            );
        }
        history.epochs.push(epoch);
        checkpoint.save(|| {
            Ok((
                context.gather_lists(
                    learners.iter().map(Learner::snapshot).collect(),
                    Recipients::First,
                )?,
                history.clone(),
            ))
        })?;
        context.report("kmetrics", pass + 1, chosen.epochs, Some(epoch.error))?;
    }
    // The rate reaches 0 with the last pass, so the end of the plan is no cap that cut training short.
    history.converged = true;
    model(&learners, history)
}

/// This rank's learners: from their `snapshots` if there are any, from an earlier model, or from flats.
fn own_learners(
    settings: &KMetrics,
    lifted: &dyn Rows,
    labels: &[usize],
    chosen: &Chosen,
    snapshots: Vec<Snapshot>,
    seed: u64,
    context: &Context,
) -> Result<Vec<Learner>> {
    let classes = rows_by_class(lifted, labels)?;
    let begin = |number: usize| {
        let (class, mut random) =
            (number % classes.len(), Random::new(substream(seed, number as u64)));
        let (start_seed, height) = (random.seed(), chosen.k * chosen.dim);
        let mut learner = Learner::new(
            class,
            &classes,
            Metrics::zero(chosen.k, chosen.dim, lifted.column_count()),
            random.seed(),
        );
        match (snapshots.get(number), &settings.earlier) {
            (Some(snapshot), _) => learner.resume(snapshot)?,
            (None, Some(model)) => learner.metrics.assign(
                model
                    .parts()
                    .1
                    .slice_axis(Axis(0), (number * height..(number + 1) * height).into()),
            )?,
            (None, None) => {
                learner.metrics =
                    start::from_flats(lifted, &classes[class], chosen, start_seed, context)?
            }
        }
        Ok(learner)
    };
    context
        .share(chosen.restarts * classes.len())
        .into_par_iter()
        .with_max_len(1)
        .map(begin)
        .collect()
}

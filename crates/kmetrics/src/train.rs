//! The passes of training. No class's metrics appear in another's terms, so each (restart, class)
//! pair is a job of its own.

use classify::by_class::rows_by_class;
use evaluate::stratified_folds;
use ndarray::{Array2, s};
use rayon::prelude::*;
use tensor::vector::prefetch;
use training::{Context, Epoch, History, Random, Result, Rows, Subset, substream};

use crate::descent::{BATCH, Metrics, Noise, Stepper, Visit, reach};
use crate::lift::{Lift, Lifted};
use crate::window::{self, Row, Window};
use crate::{Chosen, KMetrics, KMetricsModel, defaults, start};

/// The most passes that a row far from the margin is left out of.
const LONGEST_REST: f32 = 12.0;

pub fn train(
    settings: &KMetrics,
    x: &dyn Rows,
    labels: &[usize],
    context: &Context,
) -> Result<KMetricsModel> {
    let classes = rows_by_class(x, labels)?;
    if settings.validation == 0.0 {
        return choose_and_descend(settings, x, labels, None, context);
    }
    let folds = (1.0 / settings.validation).round().min(labels.len() as f32) as usize;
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
    let lift = Lift::fit(x, labels, context)?;
    let chosen = defaults::choose(settings, x, &lift, labels, &rows_by_class(x, labels)?, context)?;
    descend(settings, x, labels, &lift, chosen, validation, context)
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
    let (classes, lift) =
        (rows_by_class(x, labels)?, Lift { constant: chosen.constant, ..lift.clone() });
    let lifted = Lifted { x, lift: &lift };
    let (job_seed, noise) = (random.seed(), Noise::new(lifted.column_count(), random.seed()));
    let begin = |number: usize| {
        let (class, mut random) =
            (number % classes.len(), Random::new(substream(job_seed, number as u64)));
        let metrics = start::from_flats(&lifted, &classes[class], &chosen, random.seed(), context)?;
        // Rows of a small class are visited several times a pass, or the others would crowd it out.
        let repeats = (labels.len() as f32 / (classes.len() * classes[class].len()) as f32)
            .sqrt()
            .round()
            .max(1.0);
        Ok(Job { class, repeats: repeats as usize, metrics, rests: vec![0; labels.len()], random })
    };
    let mut jobs: Vec<Job> =
        (0..chosen.restarts * classes.len()).into_par_iter().map(begin).collect::<Result<_>>()?;
    let model = |jobs: &[Job], history| {
        KMetricsModel::from_parts(
            lift.clone(),
            stack(jobs, &chosen),
            chosen,
            settings.join,
            history,
        )
    };

    let schedule = window::schedule(&lifted, random.seed());
    let (mut history, mut window) = (History::default(), None::<Window>);
    for pass in 0..chosen.epochs {
        let (mut energy, mut seen) = (0.0, 0);
        for tiles in schedule.rounds(pass) {
            let current = match window.take().filter(|window| window.holds(&tiles)) {
                Some(window) => window,
                None => Window::load(&lifted, tiles, schedule.tile_rows())?,
            };
            let progress = |seen: usize| {
                (pass as f32 + seen as f32 / labels.len() as f32) / chosen.epochs as f32
            };
            let span = progress(seen)..progress(seen + current.row_count());
            let sweep = |job: &mut Job| {
                context
                    .check_cancelled()
                    .map(|()| job.sweep(&current, labels, &chosen, &noise, span.clone()))
            };
            energy += jobs
                .par_iter_mut()
                .with_max_len(1)
                .map(sweep)
                .collect::<Result<Vec<f64>>>()?
                .iter()
                .sum::<f64>();
            seen += current.row_count();
            window = Some(current);
        }
        let mut epoch = Epoch::new(energy / (labels.len() * chosen.restarts) as f64, 0.0, 0);
        if let Some((rows, truth)) = validation {
            let predicted = model(&jobs, History::default())?.predict_with(&rows, context)?;
            epoch.validation_error = Some(
                predicted.iter().zip(truth).filter(|(a, b)| a != b).count() as f64
                    / truth.len() as f64,
            );
        }
        history.epochs.push(epoch);
        context.report("kmetrics", pass + 1, chosen.epochs, Some(epoch.error))?;
    }
    // The rate reaches 0 with the last pass, so the end of the plan is no cap that cut training short.
    history.converged = true;
    model(&jobs, history)
}

fn stack(jobs: &[Job], chosen: &Chosen) -> Array2<f32> {
    let (height, mut all) = (chosen.k * chosen.dim, None::<Array2<f32>>);
    for (number, job) in jobs.iter().enumerate() {
        let matrix = job.metrics.to_matrix();
        let all = all.get_or_insert_with(|| Array2::zeros((jobs.len() * height, matrix.ncols())));
        all.slice_mut(s![number * height..(number + 1) * height, ..]).assign(&matrix);
    }
    all.unwrap_or_default()
}

struct Job {
    class: usize,
    repeats: usize,
    metrics: Metrics,
    /// For each row, the passes that it is still left out of.
    rests: Vec<u8>,
    random: Random,
}

impl Job {
    /// Visits the window's rows that are due, over this span of the whole run. Returns their energy.
    fn sweep(
        &mut self,
        window: &Window,
        labels: &[usize],
        chosen: &Chosen,
        noise: &Noise,
        span: std::ops::Range<f32>,
    ) -> f64 {
        let mut due = Vec::new();
        for (number, row) in window.rows() {
            if self.rests[number] > 0 {
                self.rests[number] -= 1;
            } else {
                let is_own = labels[number] == self.class;
                due.extend(std::iter::repeat_n(
                    (number, Visit { row, is_own }),
                    if is_own { self.repeats } else { 1 },
                ));
            }
        }
        self.random.shuffle(&mut due);

        let mut stepper = Stepper::new(chosen, noise);
        let (mut energy, mut visits) = (0.0, Vec::with_capacity(BATCH));
        // A score wanders as a random walk does, so a row rests for the square of its room in these units.
        let unit = 0.25 * (chosen.own_margin - chosen.other_margin) + 0.7 * reach(chosen);
        let longest = LONGEST_REST.min(1.0 + span.start * chosen.epochs as f32);
        for (index, batch) in due.chunks(BATCH).enumerate() {
            let progress =
                span.start + (span.end - span.start) * (index * BATCH) as f32 / due.len() as f32;
            for (_, Visit { row: Row::Dense(values) | Row::Sparse(_, values), .. }) in
                due.iter().skip((index + 1) * BATCH).take(BATCH)
            {
                prefetch(values);
            }
            visits.clear();
            visits.extend(batch.iter().map(|(_, visit)| *visit));
            let outcome = stepper.step(
                &mut self.metrics,
                &visits,
                chosen.rate * (1.0 - progress),
                &mut self.random,
            );
            energy += f64::from(outcome.energy);
            for (&(number, visit), best) in batch.iter().zip(outcome.best) {
                let clearance = if visit.is_own {
                    best - chosen.own_margin
                } else {
                    chosen.other_margin - best
                };
                let room = clearance.max(0.0) / unit;
                self.rests[number] = (room * room).min(longest) as u8;
            }
        }
        energy
    }
}

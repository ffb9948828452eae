//! The passes of the softmax loss.
//!
//! A batch has a group of rows from each shard of the window, which threads and ranks score; then each
//! metric sums its gradient over all groups and moves. No sum depends on who took which group.

use std::ops::Range;

use tensor::gathered::BLOCK_ROWS;
use training::{
    Context, History, Random, Recipients, Result, Window, Windows, check, parallel,
    stored_by_field, substream,
};

use super::gradient::gradient;
use super::memory::Memory;
use super::metric::{Metric, Rates};
use super::shard::{Findings, Shard};
use crate::bank::{Bank, LOGIT_SCALE};
use crate::noise::Noise;
use crate::task::Task;

// These were fixed on held-out parts of training sets.

/// The rows that one thread scores at a time, and the batch of small data.
const GROUP_ROWS: usize = 128;
/// The share of the run over which the rate rises.
const WARM_UP: f32 = 0.05;
const BIAS_RATE: f32 = 0.02;
/// The rate falls with the root of the columns. Sparse rows step as dense ones of this width do.
const SPARSE_WIDTH: usize = 256;
/// A pass ends after so many draws from its rows, or as many visits as there are rows, but no fewer than half.
const DRAWS: f64 = 2.0;
const JOBS_PER_THREAD: usize = 3;

/// The rows of a step. Large data takes larger batches, so that many threads have a group.
pub fn batch_rows(rows: usize) -> usize {
    match rows {
        ..20_000 => rows.min(GROUP_ROWS),
        _ => (rows / 128).clamp(512, 16_384) / GROUP_ROWS * GROUP_ROWS,
    }
}

/// One restart.
#[derive(Clone)]
struct Member {
    /// By class, then metric.
    metrics: Vec<Metric>,
    memory: Memory,
    steps: usize,
}

stored_by_field!(Member { metrics, memory = "", steps });

pub fn train(task: &Task, context: &Context) -> Result<(Bank, History)> {
    training::stage!("softmax");
    let (Task { rows, chosen, .. }, mut random) = (*task, Random::new(task.seed));
    let (seed, noise) = (random.seed(), Noise::new(rows.column_count(), random.seed()));
    let (checkpoint, start_seed) = (context.loop_state(), random.seed());
    let (mut members, mut history) = match checkpoint.load::<(Vec<Member>, History)>()? {
        Some((members, history)) => (resumed(members, task)?, history),
        None => (start(task, start_seed, context)?, History::default()),
    };
    let bank = |members: &[Member]| {
        let metrics = || members.iter().flat_map(|member| &member.metrics);
        let biases = metrics().map(|metric| metric.bias() / LOGIT_SCALE).collect();
        Bank::stacked(metrics().map(|metric| metric.matrix(chosen.dim)), biases, chosen, task.join)
    };
    let (mut windows, count) = (Windows::over(rows, random.seed()), rows.row_count());
    for pass in history.epochs.len()..chosen.epochs {
        let (mut seen, mut loss, mut random) = (0, 0.0, Random::new(substream(seed, pass as u64)));
        windows.pass(pass, |window| {
            let progress =
                |seen: usize| (pass as f32 + seen as f32 / count as f32) / chosen.epochs as f32;
            let span = progress(seen)..progress(seen + window.row_count());
            let sweep = Sweep { task, window, span, noise: &noise, context };
            for member in &mut members {
                loss += sweep.run(member, random.seed())?;
            }
            seen += window.row_count();
            Ok(())
        })?;
        let loss = loss / (count * chosen.restarts) as f64;
        history.epochs.push(task.epoch(loss, || bank(&members), context)?);
        checkpoint.save(|| Ok((members.clone(), history.clone())))?;
        context.report("kmetrics", pass + 1, chosen.epochs, Some(loss))?;
    }
    Ok((bank(&members)?, history))
}

fn start(task: &Task, seed: u64, context: &Context) -> Result<Vec<Member>> {
    let (classes, rows) = (task.members(), task.labels.len());
    let of_class = |restart: usize, class: usize| {
        let seed = substream(seed, (restart * task.classes + class) as u64);
        let (matrices, biases) = task.start(restart, class, &classes[class], seed, context)?;
        let matrices = matrices.axis_chunks_iter(ndarray::Axis(0), task.chosen.dim);
        Ok(matrices
            .zip(biases)
            .map(|(matrix, bias)| Metric::new(matrix, bias * LOGIT_SCALE))
            .collect())
    };
    let member = |restart: usize| {
        let metrics: Vec<Vec<Metric>> =
            parallel::try_map(0..task.classes, |class| of_class(restart, class))?;
        let metrics = metrics.into_iter().flatten().collect();
        Ok(Member { metrics, memory: Memory::new(rows), steps: 0 })
    };
    (0..task.chosen.restarts).map(member).collect()
}

fn resumed(members: Vec<Member>, task: &Task) -> Result<Vec<Member>> {
    let (shape, count) =
        ((task.rows.column_count(), task.chosen.dim), task.classes * task.chosen.k);
    let member = |member: Member| {
        let metrics = Vec::from_iter(member.metrics.into_iter().map(Metric::padded));
        let suits = metrics.len() == count
            && metrics.iter().all(|metric| metric.has_shape(shape))
            && member.memory.suits(task.labels.len(), count);
        check::parts(suits, "resumed").map(|()| Member { metrics, ..member })
    };
    check::parts(members.len() == task.chosen.restarts, "resumed")?;
    members.into_iter().map(member).collect()
}

/// A pass's visits to one window.
struct Sweep<'a> {
    task: &'a Task<'a>,
    window: &'a Window,
    /// Its part of the whole run, from 0 to 1.
    span: Range<f32>,
    noise: &'a Noise,
    context: &'a Context,
}

impl Sweep<'_> {
    /// Returns the sum of the rows' losses, as estimated from their visits.
    fn run(&self, member: &mut Member, seed: u64) -> Result<f64> {
        let Self { task, window, context, .. } = *self;
        let (rows, size) = (window.row_count(), batch_rows(task.labels.len()));
        let count = (size / GROUP_ROWS).max(2).min(rows);
        let Member { metrics, memory, .. } = member;
        let mut shards = parallel::map(0..count, |number| {
            Shard::new(task, memory, window, (number, count), seed)
        });
        let expected: f64 = parallel::map(&shards, Shard::expected_rows).iter().sum();
        let visits = ((DRAWS * expected) as usize).clamp(rows / 2, rows);
        let steps = ((visits + size / 2) / size).max(1);
        // All groups are of one size, so each counts by the weight of its shard.
        let usual = shards.iter().map(|shard| shard.weight).sum::<f64>() / count as f64;
        let weight = |shard: &Shard| shard.weight / usual.max(f64::MIN_POSITIVE);
        let (own, mut findings) = (context.share(count), Vec::new());
        for step in 0..steps {
            context.check_cancelled()?;
            let mut last = findings.into_iter();
            let jobs = shards.iter_mut().enumerate().map(|shard| (shard, last.next()));
            let found = parallel::map(jobs, |((number, shard), last)| {
                last.into_iter().for_each(|last| shard.note(last));
                shard.advance(size.div_ceil(count), self.noise);
                own.contains(&number).then(|| shard.score(metrics, weight(shard) as f32))
            });
            findings =
                context.gather_lists(found.into_iter().flatten().collect(), Recipients::All)?;
            member.steps += 1;
            let share = (step as f32 + 0.5) / steps as f32;
            let progress = self.span.start + (self.span.end - self.span.start) * share;
            self.descend(metrics, (&shards, &findings), progress, member.steps);
        }
        let sums = parallel::map(shards.into_iter().zip(findings), |(mut shard, last)| {
            shard.note(last);
            (shard.loss.0 * weight(&shard), shard.loss.1 * weight(&shard))
        });
        let (loss, mass) = sums.iter().fold((0.0, 0.0), |all, one| (all.0 + one.0, all.1 + one.1));
        Ok(loss / mass.max(f64::MIN_POSITIVE) * rows as f64)
    }

    /// Moves the metrics against the gradient of all shards' groups.
    fn descend(
        &self,
        metrics: &mut [Metric],
        (shards, findings): (&[Shard], &[Findings]),
        progress: f32,
        steps: usize,
    ) {
        let (task, columns) = (self.task, self.task.rows.column_count());
        let groups =
            parallel::map(shards.iter().zip(findings), |(shard, found)| (shard.noisy(), &found.0));
        let ramp = (progress / WARM_UP).min(1.0) * (1.0 - progress);
        // Few metrics are cut into bands, to give all threads jobs. That changes no sum.
        let bands = (JOBS_PER_THREAD * (parallel::threads() - 1)).div_ceil(metrics.len()).max(1);
        let (width, height) = match task.rows.is_sparse() {
            true => (SPARSE_WIDTH, columns),
            false => (columns, columns.div_ceil(bands).next_multiple_of(BLOCK_ROWS)),
        };
        let jobs = metrics
            .iter_mut()
            .enumerate()
            .flat_map(|(number, metric)| metric.bands(height).map(move |band| (number, band)));
        parallel::for_each(jobs, |(number, band)| {
            let ramp = ramp * task.plasticity(number / task.chosen.k);
            let weights = task.chosen.rate * ramp / (width as f32).sqrt();
            let found = (ramp > 0.0).then(|| gradient(number, band.columns.clone(), &groups));
            if let Some(gradient) = found.flatten() {
                band.step(
                    &gradient,
                    task.chosen.dim,
                    Rates { weights, bias: BIAS_RATE * ramp, steps },
                );
            }
        });
    }
}

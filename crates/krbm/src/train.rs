//! Epochs of assignment and CD-1.

use kflats::parts::fresh_flats;
use ndarray::Array2;
use rayon::prelude::*;
use rbm_core::parts::{Descent, Gradient, Plan, Verdict, assigner};
use training::{Assignment, Context, History, Pass, Random, Result, Rows, Tally, substream};

use crate::start::{Beginning, from_flat};
use crate::{KRbm, KRbmModel, Stop, soft};

/// [`Stop::Labels`] holds once fewer rows than this share change cluster.
const STABLE_SHARE: f64 = 0.01;

pub fn train(
    settings: &KRbm,
    x: &dyn Rows,
    beginning: Beginning,
    plan: Plan,
    seed: u64,
    context: &Context,
) -> Result<KRbmModel> {
    let mut random = Random::new(seed);
    let descent =
        Descent::new(x, beginning.frame, beginning.machines, plan, random.seed(), context)?;
    let first_temperature = settings
        .annealing
        .map_or(Ok(0.0), |annealing| annealing.first_temperature(&descent, context))?;
    let mut run = Run {
        x,
        descent,
        assignments: vec![Assignment::NONE; x.row_count()],
        seed: random.seed(),
        context,
    };
    let mut history = History::default();
    while !history.converged && history.epochs.len() < settings.max_epochs {
        let number = history.epochs.len();
        let tally = run.epoch(
            number,
            settings.annealing.map(|annealing| annealing.temperature_at(first_temperature, number)),
        )?;
        if run.descent.judge()? == Verdict::Undone {
            run.assignments.fill(Assignment::NONE);
            continue;
        }
        let reseeded = run.reseed(&tally, beginning.flat_dim, &mut random)?;
        let epoch = tally.epoch(&run.descent.frame, reseeded);
        history.epochs.push(epoch);
        history.converged = reseeded == 0
            && match settings.stop {
                Stop::Labels => epoch.changed < STABLE_SHARE,
                Stop::Error => history.error_is_stable(settings.tolerance, 3),
            };
        context.report("krbm", history.epochs.len(), settings.max_epochs, Some(epoch.error))?;
    }
    let Descent { frame, machines, plan, .. } = run.descent;
    KRbmModel::from_parts(frame, machines, plan, beginning.seeding, history)
}

struct Run<'a> {
    x: &'a dyn Rows,
    descent: Descent,
    assignments: Vec<Assignment>,
    seed: u64,
    context: &'a Context,
}

impl Run<'_> {
    /// Meets every row once. With a temperature, assignment is soft.
    fn epoch(&mut self, number: usize, temperature: Option<f32>) -> Result<Tally> {
        let (backend, k) = (self.context.chosen_backend(), self.descent.machines.len());
        let schedule = self.descent.plan.schedule(self.x.row_count(), self.seed);
        let mut tally = Tally::new(k);
        let (layout, length) = self.descent.layout(tally.length());
        for round in schedule.rounds(number) {
            let Descent { frame, machines, plan, .. } = &self.descent;
            let (assigner, gradients) = rayon::join(
                || assigner(frame, machines, backend),
                || {
                    machines
                        .par_iter()
                        .map(|machine| Gradient::new(machine, backend))
                        .collect::<Vec<_>>()
                },
            );
            let pass = Pass::over(self.x)
                .tile_rows(schedule.tile_rows())
                .round(&round)
                .within(self.context);
            let sums = pass.sum_with(&mut self.assignments, length, |tile, old, sums| {
                let rows = tile.block.into_dense();
                let mut errors = temperature.map(|_| Array2::zeros((rows.nrows(), k)));
                let new = assigner.tile(
                    rows.view(),
                    tile.first_row,
                    errors.as_mut().map(|errors| errors.view_mut()),
                )?;
                Tally::record(sums, old, &new);
                let mut sampler = plan.sampler(substream(self.seed, number as u64), tile.first_row);
                let mut add = |machine: usize, members: &[usize], shares: Option<&[f32]>| {
                    let members = frame.enter_chosen(rows.view(), members);
                    gradients[machine].add(
                        members,
                        shares,
                        sampler.as_mut(),
                        &mut sums[layout[machine].clone()],
                    );
                };
                if let Some((errors, temperature)) = errors.zip(temperature) {
                    let shares = soft::shares(errors.view(), temperature).into_iter().enumerate();
                    shares.for_each(|(machine, (members, shares))| {
                        add(machine, &members, Some(&shares))
                    });
                } else {
                    assigner
                        .members(&new)
                        .for_each(|(machine, members)| add(machine, &members, None));
                }
                Ok(())
            })?;
            drop((assigner, gradients));
            tally.add(&sums);
            if !self.descent.update(&sums, &layout) {
                break;
            }
        }
        Ok(tally)
    }

    /// Starts machines without rows afresh on badly fitted ones, and returns how many.
    fn reseed(&mut self, tally: &Tally, dim: usize, random: &mut Random) -> Result<usize> {
        let frame = self.descent.frame.clone();
        let fresh = fresh_flats(
            self.x,
            &frame,
            &self.assignments,
            tally,
            dim,
            true,
            self.context.chosen_backend(),
        )?;
        for (index, flat) in tally.empty_clusters().into_iter().zip(&fresh) {
            let old = &self.descent.machines[index];
            let machine = from_flat(flat, &frame, &frame, old.visible, old.hidden(), random);
            self.descent.replace(index, machine);
        }
        Ok(fresh.len())
    }
}

//! A random part of a window's rows, which gives each batch one group. All that is done for a row
//! is done in its shard's job.

use ndarray::Array2;
use tensor::vector::prefetch;
use tensor::{Contiguous, vectorize};
use training::{Random, Row, Window, substream};

use super::batch::Batch;
use super::gradient::LogitGradients;
use super::memory::Memory;
use super::metric::Metric;
use super::shortlist::{PLACES, Shortlist, shortlists};
use crate::noise::Noise;
use crate::task::Task;

// These were fixed on held-out parts of training sets.

/// From so many rows on, a row is drawn with a chance of this gain times its difficulty, or the least.
const SKIPPING_ROWS: usize = 5000;
const CHANCE_GAIN: f32 = 20.0;
const LEAST_CHANCE: f32 = 0.1;
/// The share of visits that renew the row's shortlist.
const RENEWALS: f32 = 0.2;
/// A metric with a smaller derivative gets no gradient from that row.
const LEAST_GRADIENT: f32 = 0.01;

/// A row's number in the whole data, its values, and its chance of being drawn.
type Visit<'a> = (usize, Row<'a>, f32);

pub struct Shard<'a> {
    task: &'a Task<'a>,
    memory: &'a Memory,
    rows: Vec<(usize, Row<'a>)>,
    /// The total weight of its rows.
    pub weight: f64,
    random: Random,
    /// Places among its rows, with their chances.
    queue: Vec<(u32, f32)>,
    /// The current group, and its values with their noise, end to end.
    group: Vec<Visit<'a>>,
    values: Vec<f32>,
    /// The group's shortlists, and the places in it of those that are due.
    lists: Vec<Shortlist>,
    due: Vec<usize>,
    /// The sums over its visits of the loss and of 1, each over the visit's chance.
    pub loss: (f64, f64),
}

/// What scoring a group found: the derivatives, and the shortlists that were due, filled up with −1.
pub type Findings = (LogitGradients, Array2<i64>);

impl<'a> Shard<'a> {
    /// Shard `number` of `count`. Of each `count` rows of the window, each shard gets one.
    pub fn new(
        task: &'a Task<'a>,
        memory: &'a Memory,
        window: &'a Window,
        (number, count): (usize, usize),
        seed: u64,
    ) -> Self {
        let (mut turns, all) = (Random::new(seed), window.row_count());
        let places =
            (0..all).step_by(count).map(|first| first + (number + turns.below(count)) % count);
        let rows =
            Vec::from_iter(places.filter(|&place| place < all).map(|place| window.row(place)));
        let weight = |&(row, _): &(usize, Row)| task.weights.map_or(1.0, |all| f64::from(all[row]));
        let (weight, random) =
            (rows.iter().map(weight).sum(), Random::new(substream(seed, number as u64)));
        let (queue, group, values, lists, due, loss) = Default::default();
        Self { task, memory, rows, weight, random, queue, group, values, lists, due, loss }
    }

    /// Takes the next group of `size` rows, and adds their noise.
    pub fn advance(&mut self, size: usize, noise: &Noise) {
        self.group.clear();
        while self.group.len() < size {
            if self.queue.is_empty() {
                self.draw();
            }
            let first = self.queue.len().saturating_sub(size - self.group.len());
            self.group.extend(self.queue.drain(first..).map(|(place, chance)| {
                let (number, row) = self.rows[place as usize];
                (number, row, chance)
            }));
        }
        let Self { group, values, lists, due, random, .. } = self;
        group.iter().for_each(|visit| self.memory.prefetch(visit.0));
        lists.clear();
        lists.extend(group.iter().map(|visit| {
            prefetch(stored(visit.1));
            self.memory.shortlist(visit.0)
        }));
        values.resize(group.iter().map(|visit| stored(visit.1).len()).sum(), 0.0);
        due.clear();
        due.extend((0..size).filter(|&place| {
            lists[place].metrics().is_empty() || (random.uniform() as f32) < RENEWALS
        }));
        vectorize!(|| {
            let mut rest = &mut values[..];
            for &(_, row, _) in &*group {
                let target;
                (target, rest) = rest.split_at_mut(stored(row).len());
                noise.add(row, self.task.chosen.noise, target, random);
            }
        });
    }

    /// A row's chance of being drawn: easy rows have little.
    fn chance(&self, row: usize) -> f32 {
        match self.task.labels.len() >= SKIPPING_ROWS {
            true => (CHANCE_GAIN * self.memory.difficulty(row)).clamp(LEAST_CHANCE, 1.0),
            false => 1.0,
        }
    }

    /// The rows that a draw is expected to give, weights aside.
    pub fn expected_rows(&self) -> f64 {
        self.rows.iter().map(|&(row, _)| f64::from(self.chance(row))).sum()
    }

    /// Queues its rows in random order, each by its chance.
    fn draw(&mut self) {
        for (place, &(row, _)) in (0..).zip(&self.rows) {
            let chance = self.chance(row);
            for _ in 0..self.task.visits(row, chance, &mut self.random) {
                self.queue.push((place, chance));
            }
        }
        // It may hold only rows of hardly any weight.
        if self.queue.is_empty() {
            self.queue.push((self.random.below(self.rows.len()) as u32, 1.0));
        }
        self.random.shuffle(&mut self.queue);
    }

    /// The group's rows, with their noise.
    pub fn noisy(&self) -> Batch<'_> {
        let mut rest = &self.values[..];
        let next = |visit: &Visit| {
            let own;
            (own, rest) = rest.split_at(stored(visit.1).len());
            own
        };
        let columns = self.group.iter().map_while(|visit| visit.1.columns()).collect();
        Batch { columns, values: self.group.iter().map(next).collect() }
    }

    /// Scores the group, whose gradient is to have this `weight`.
    pub fn score(&self, metrics: &[Metric], weight: f32) -> Findings {
        let (rows, k) = (self.noisy(), self.task.chosen.k);
        let classes = Vec::from_iter(self.group.iter().map(|visit| self.task.labels[visit.0]));
        let mut lists = self.lists.clone();
        let due = rows.picked(self.due.iter().copied());
        let fresh = shortlists(&due, &training::picked(&classes, &self.due), metrics, k);
        let mut renewed = Array2::from_elem((fresh.len(), PLACES), -1);
        let targets = renewed.contiguous_mut().chunks_exact_mut(PLACES);
        for ((&place, list), target) in self.due.iter().zip(fresh).zip(targets) {
            target
                .iter_mut()
                .zip(list.metrics())
                .for_each(|(target, &metric)| *target = metric.into());
            lists[place] = list;
        }
        (
            LogitGradients::of(&rows, (&classes, &lists), (metrics, k), (weight, LEAST_GRADIENT)),
            renewed,
        )
    }

    /// Remembers what was found of the group, on this rank or another.
    pub fn note(&mut self, (found, renewed): Findings) {
        for ((&(row, _, chance), list), &loss) in
            self.group.iter().zip(&self.lists).zip(&found.losses)
        {
            let remembered =
                if list.metrics().is_empty() { 0.0 } else { 0.5 * self.memory.difficulty(row) };
            self.memory.set_difficulty(row, loss.min(1.0).max(remembered));
            self.loss.0 += f64::from(loss / chance);
            self.loss.1 += f64::from(1.0 / chance);
        }
        for (&place, list) in self.due.iter().zip(renewed.contiguous().chunks_exact(PLACES)) {
            self.memory
                .set_shortlist(self.group[place].0, list.iter().map(|&metric| metric as u32));
        }
    }
}

#[inline(always)]
fn stored(row: Row<'_>) -> &[f32] {
    let (Row::Dense(values) | Row::Sparse(_, values)) = row;
    values
}

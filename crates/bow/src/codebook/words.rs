//! Votes for the nearest words. Descriptors go 32 at a time along the SIMD lanes, from their values to
//! their votes.

use kmeans::KMeansModel;
use krbm::TwoLevelModel;
use ndarray::ArrayView2;
use tensor::vector::{centred_sigmoid, exp};
use tensor::{Contiguous, LANES, Lane, Matrix, Projector, Ranking, vectorize};
use training::{Assigner, Context, Frame, Result, members};

use super::coder::{Coder, screened};

/// A word at squared distance `d` weighs `exp(−DECAY · (d/d₁ − 1))`, where `d₁` is the least.
const DECAY: f32 = 5.0;

/// Each descriptor's nearest k-means word.
pub struct NearestWord<'a> {
    assigner: Assigner<'a>,
    count: usize,
}

impl<'a> NearestWord<'a> {
    pub fn new(model: &'a KMeansModel, context: &Context) -> Self {
        Self { assigner: screened(model.assigner(context)), count: model.k() }
    }
}

impl Coder for NearestWord<'_> {
    fn add(&self, rows: ArrayView2<f32>, cells: &[usize], sums: &mut [f32]) -> Result<()> {
        for (best, cell) in self.assigner.tile(rows, 0, None)?.into_iter().zip(cells) {
            sums[cell * self.count + best.label as usize] += 1.0;
        }
        Ok(())
    }
}

/// Several k-means words for each descriptor.
pub struct Words<'a> {
    frame: &'a Frame,
    /// To each word's squared distance, less `‖x‖²`.
    distances: Projector,
    neighbours: usize,
}

#[derive(Default)]
struct Votes {
    distances: Vec<Lane>,
    /// For each neighbour in turn, each row's word and its weight.
    votes: Vec<([u32; LANES], Lane)>,
}

impl<'a> Words<'a> {
    pub fn new(model: &'a KMeansModel, neighbours: usize, context: &Context) -> Self {
        let (frame, centres) = model.parts();
        let norms = Vec::from_iter(centres.outer_iter().map(|centre| centre.dot(&centre)));
        let distances = Projector::new(context.chosen_backend(), (centres * -2.0).view(), &norms);
        Self { frame, distances, neighbours: neighbours.min(model.k()) }
    }

    /// Fills in the votes of a `strip` in the words' frame. Each row's weights sum to 1.
    fn vote(&self, strip: &[Lane], Votes { distances, votes }: &mut Votes) {
        distances.resize(self.distances.outputs(), Lane::ZERO);
        self.distances.project(strip, distances);
        votes.clear();
        for _ in 0..self.neighbours {
            let Ranking { best, label, .. } = Ranking::of(distances);
            (0..LANES).for_each(|row| distances[label[row] as usize].0[row] = f32::INFINITY);
            votes.push((label, best));
        }
        vectorize!(|| {
            let (nearest, mut total) = (votes[0].1, Lane::ZERO);
            let least = nearest + Lane::squared_norms(strip);
            for (_, weights) in votes.iter_mut() {
                tensor::lane_by_lane();
                for row in 0..LANES {
                    let excess = (weights.0[row] - nearest.0[row]) / least.0[row].max(1e-12);
                    weights.0[row] = exp(-DECAY * excess);
                }
                total = total + *weights;
            }
            for (_, weights) in votes.iter_mut() {
                tensor::lane_by_lane();
                for row in 0..LANES {
                    // A word that is out of reach gets no bin, however small.
                    let weight = weights.0[row];
                    weights.0[row] = if weight > 1e-30 { weight / total.0[row] } else { 0.0 };
                }
            }
        });
    }
}

impl Votes {
    /// Adds each row's votes to the words that start at its place in `sums`.
    fn count(&self, places: impl Iterator<Item = usize>, sums: &mut [f32]) {
        for (row, place) in places.enumerate() {
            for (words, weights) in &self.votes {
                sums[place + words[row] as usize] += weights.0[row];
            }
        }
    }
}

impl Coder for Words<'_> {
    fn add(&self, rows: ArrayView2<f32>, cells: &[usize], sums: &mut [f32]) -> Result<()> {
        let (mut strip, mut votes) = (vec![Lane::ZERO; rows.ncols()], Votes::default());
        for (values, cells) in
            rows.contiguous().chunks(LANES * rows.ncols()).zip(cells.chunks(LANES))
        {
            self.frame.load_strip(values, &mut strip);
            self.vote(&strip, &mut votes);
            votes.count(cells.iter().map(|cell| cell * self.distances.outputs()), sums);
        }
        Ok(())
    }
}

/// Words in the hidden space of each row's best machine.
pub struct HiddenWords<'a> {
    first: Assigner<'a>,
    /// For each machine, the inputs of its hidden units, and its words.
    second: Vec<(Projector, Words<'a>)>,
    words: usize,
}

impl<'a> HiddenWords<'a> {
    pub fn new(model: &'a TwoLevelModel, neighbours: usize, context: &Context) -> Self {
        let machines = model.first_level().parts().1.iter().zip(model.vocabularies());
        let second = machines.map(|(machine, words)| {
            let shifts = machine.weights.times_vector(machine.offset().view());
            let bias: Vec<f32> =
                machine.hidden_bias.iter().zip(&shifts).map(|(a, b)| a - b).collect();
            let inputs = Projector::new(context.chosen_backend(), machine.weights.view(), &bias);
            (inputs, Words::new(words, neighbours, context))
        });
        let first = screened(model.first_level().assigner(context));
        Self { first, second: second.collect(), words: model.words() }
    }
}

impl Coder for HiddenWords<'_> {
    fn add(&self, rows: ArrayView2<f32>, cells: &[usize], sums: &mut [f32]) -> Result<()> {
        let (frame, values, columns) = (self.first.frame(), rows.contiguous(), rows.ncols());
        let (mut chosen, mut strip) = (vec![0.0; LANES * columns], vec![Lane::ZERO; columns]);
        let (mut hidden, mut votes) = (Vec::new(), Votes::default());
        for (machine, members) in members(&self.first.tile(rows, 0, None)?, self.second.len()) {
            let (inputs, words) = &self.second[machine];
            hidden.resize(inputs.outputs(), Lane::ZERO);
            for members in members.chunks(LANES) {
                for (out, &row) in chosen.chunks_exact_mut(columns).zip(members) {
                    out.copy_from_slice(&values[row * columns..][..columns]);
                }
                frame.load_strip(&chosen, &mut strip);
                inputs.project(&strip, &mut hidden);
                vectorize!(|| {
                    for (unit, centre) in hidden.iter_mut().zip(&words.frame.centre) {
                        tensor::lane_by_lane();
                        for value in &mut unit.0 {
                            *value = (centred_sigmoid(*value) + 0.5 - centre) * words.frame.scale;
                        }
                    }
                });
                words.vote(&hidden, &mut votes);
                let place = |&row: &usize| (cells[row] * self.second.len() + machine) * self.words;
                votes.count(members.iter().map(place), sums);
            }
        }
        Ok(())
    }
}

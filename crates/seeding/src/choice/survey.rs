//! What a small sample says of the views, of the graph that suits them, and of the clusters' sizes.

use ndarray::Array2;
use spectral::{Graph, PartWeights};
use tensor::{Matrix, side_by_side};
use training::{Context, Random, Result, Rows, Subset, parallel, picked, substream};

use crate::cuts::search::{Effort, Ground};
use crate::cuts::{even, uneven};
use crate::graph::Density;
use crate::model::support;
use crate::views::catalogue::View;
use crate::views::ranking::{self, Entry};

/// The rows of the sample: so many, or so many for each cluster. With fewer, small clusters fade away.
const ROWS: (usize, usize) = (3000, 40);
/// The views that are blended are as many as keep rows × views below this, and at least the second number.
const SEARCHED_ROWS: (usize, usize) = (100_000, 3);
/// Pairs of cuts behind the judgement of sizes.
const TRIALS: usize = 3;

/// How a graph is made and cut.
#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    pub density: Density,
    pub is_uneven: bool,
}

impl Recipe {
    /// `k` parts of `graph`, whose nodes lie at `points`.
    pub fn cut(
        self,
        (graph, points): (&Graph, &Array2<f32>),
        k: usize,
        effort: Effort,
        seed: u64,
        context: &Context,
    ) -> Result<Vec<usize>> {
        training::stage!("cut", rows = graph.nodes());
        match self.is_uneven {
            true => uneven::partition(graph, points.view(), k, effort, seed, context),
            false => even::partition(graph, k, effort, seed, context),
        }
    }
}

pub struct Survey<'a> {
    /// The sample, among the rows that were given.
    pub places: Vec<usize>,
    /// The views that are blended, the best first.
    pub best: Vec<Entry>,
    /// Whether the parts are better parted than those of a single cloud.
    pub has_structure: bool,
    seed: u64,
    context: &'a Context,
}

impl<'a> Survey<'a> {
    /// Ranks the `views` for `k` clusters among these `rows` of `x`.
    pub fn of(
        (x, rows): (&dyn Rows, &[usize]),
        views: Vec<View>,
        k: usize,
        seed: u64,
        context: &'a Context,
    ) -> Result<Self> {
        let places = Random::new(seed).subset(rows.len(), ROWS.0.max(ROWS.1 * k));
        let entries = Entry::all(views, &Subset::new(x, &picked(rows, &places)), context)?;
        let most = (SEARCHED_ROWS.0 / rows.len()).max(SEARCHED_ROWS.1);
        let (best, has_structure) = ranking::best_views(entries, k, most, seed, context)?;
        Ok(Self { places, best, has_structure, seed, context })
    }

    /// The graph of some `rows` of the sample, and their points in the joined view.
    pub fn graph(
        &self,
        rows: &[usize],
        density: Density,
        k: usize,
    ) -> Result<(Graph, Array2<f32>)> {
        let scaled = |entry: &Entry| entry.points.rows_at(rows) * entry.factor();
        let points = Vec::from_iter(self.best.iter().map(scaled));
        let views = points.iter().zip(&self.best);
        let views =
            Vec::from_iter(views.map(|(rows, entry)| (entry.among(rows.view()), entry.weight)));
        let graph = density.graph(&views, k, self.seed, self.context)?;
        Ok((graph, side_by_side(&Vec::from_iter(points.iter().map(|own| own.view())))))
    }

    pub fn all_rows(&self) -> Vec<usize> {
        (0..self.places.len()).collect()
    }

    /// What suits `k` clusters.
    pub fn recipe(&self, k: usize) -> Result<Recipe> {
        training::stage!("recipe");
        let (all, context) = (self.all_rows(), self.context);
        let evenly = |graph: &Graph, seed| even::partition(graph, k, Effort::QUICK, seed, context);
        let sparsest = self.graph(&all, Density::for_cut(0.0), k)?.0;
        let density =
            Density::for_cut(PartWeights::of(&sparsest, &evenly(&sparsest, self.seed)?, k).cut());
        let (graph, points) = self.graph(&all, density, k)?;
        let ground = Ground::of(&graph, k);
        let trial = |trial: usize| {
            let seed = substream(self.seed, trial as u64);
            let freely = uneven::by_start(
                (&ground, points.view()),
                k,
                Effort::QUICK,
                (trial, seed),
                context,
            )?;
            Ok((evenly(&graph, seed)?, freely))
        };
        let is_uneven = uneven::is_borne_out(&graph, &parallel::try_map(0..TRIALS, trial)?, k);
        Ok(Recipe { density: if is_uneven { Density::WIDEST } else { density }, is_uneven })
    }

    /// Quick partitions of some `rows` of the sample into each of these `counts`, on the graph for the first.
    pub fn cuts(
        &self,
        rows: &[usize],
        recipe: Recipe,
        counts: &[usize],
        seed: u64,
    ) -> Result<Vec<Vec<usize>>> {
        let (graph, points) = self.graph(rows, recipe.density, counts[0])?;
        let cut = |&k: &usize| recipe.cut((&graph, &points), k, Effort::QUICK, seed, self.context);
        parallel::try_map(counts, cut)
    }

    /// How well resamples give back the sample's `partitions`, which have these `counts`.
    pub fn stabilities(
        &self,
        partitions: &[&[usize]],
        recipe: Recipe,
        counts: &[usize],
    ) -> Result<Vec<f64>> {
        let again = |rows: &[usize], seed| self.cuts(rows, recipe, counts, seed);
        let least = counts.iter().copied().max().unwrap_or(0);
        support::stabilities(partitions, (least, usize::MAX), self.seed, &again)
    }
}

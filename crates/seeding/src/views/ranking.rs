//! Views are ranked, on a sample, by how cleanly their own neighbour graphs fall into `k` parts.

use ndarray::{Array2, ArrayView2};
use spectral::{PartWeights, unit_rows};
use tensor::{ByRow, Matrix, order};
use training::{Context, Random, Result, Rows, parallel};

use super::catalogue::{STANDARDISED, View};
use crate::cuts::even;
use crate::cuts::search::Effort;
use crate::neighbours::Points;

/// Added to every loss, so that views which all cut next to nothing count as equal.
const LOSS_FLOOR: f64 = 0.005;
/// A view's weight is its loss⁻², less that of one with this many times the best loss, which is as good
/// as blind. Any other helps, since its errors are its own.
const BLIND_LOSS: f64 = 1.8;
/// A view with fewer effective dimensions, and this many times fewer than the standardised one has, is
/// dominated by a column or two. Any such graph is a chain, which cuts cleanly and says nothing.
const DOMINATED_DIMS: (f64, f64) = (2.5, 1.5);
/// The most that a cut may be of the same cut through a Gaussian cloud, in many dimensions. In `d`
/// effective dimensions, where cuts are few and so vary more, it is less by the share `0.7 / d`.
const STRUCTURE: (f64, f64) = (0.75, 0.7);

/// A view, and what it makes of the sample.
pub struct Entry {
    pub view: View,
    pub points: Array2<f32>,
    /// Its share in the blend of the best views.
    pub weight: f32,
}

impl Entry {
    /// Each of the `views` on the rows of `sample`.
    pub fn all(views: Vec<View>, sample: &dyn Rows, context: &Context) -> Result<Vec<Self>> {
        let enter = |view: View| {
            Ok(Self { points: view.transform.apply_with(sample, context)?, view, weight: 1.0 })
        };
        views.into_iter().map(enter).collect()
    }

    /// Other `rows` in its view.
    pub fn among<'a>(&self, rows: ArrayView2<'a, f32>) -> Points<'a> {
        Points { rows, affinity: self.view.affinity }
    }

    /// The factor that gives its points a variance of its weight.
    pub fn factor(&self) -> f32 {
        let variance = self.points.column_variances().sum();
        if variance > 1e-30 { (self.weight / variance).sqrt() } else { 1.0 }
    }

    /// Points with the same means and variances, but from one Gaussian cloud.
    fn cloud(&self, seed: u64) -> Array2<f32> {
        let (rows, columns) = self.points.dim();
        let deviations = self.points.column_variances().mapv_into(f32::sqrt);
        let cloud = Random::new(seed).normal_matrix(rows, columns).times_columns(deviations.view());
        let cloud = cloud.plus(self.points.column_means().view());
        if self.view.is_unit() { unit_rows(cloud.view()) } else { cloud }
    }

    /// The participation ratio of the variances.
    fn effective_dims(&self) -> f64 {
        let variances = self.points.column_variances().mapv(f64::from);
        (variances.sum().powi(2) / variances.dot(&variances)).max(1.0)
    }

    /// Whether it falls into `k` parts more cleanly than a single cloud of its shape does.
    fn has_structure(&self, own: &Cut, k: usize, seed: u64, context: &Context) -> Result<bool> {
        let cloud = Cut::of(self.among(self.cloud(seed).view()), k, seed, context)?;
        let bound = STRUCTURE.0 * (1.0 - STRUCTURE.1 / self.effective_dims());
        Ok(own.share < bound * cloud.share)
    }
}

struct Cut {
    /// Of the weight of all links.
    share: f64,
    /// How far the modularity falls short of that of `k` equal parts with no link between them.
    loss: f64,
}

impl Cut {
    fn of(points: Points, k: usize, seed: u64, context: &Context) -> Result<Self> {
        let graph = points.graph_for(k, seed, context)?;
        let shares =
            PartWeights::of(&graph, &even::partition(&graph, k, Effort::QUICK, seed, context)?, k);
        let loss = 1.0 - 1.0 / k as f64 - shares.modularity(1.0) + LOSS_FLOOR;
        Ok(Self { share: shares.cut(), loss })
    }
}

/// The `most` best entries with their weights, the best first, and whether that one shows any structure.
pub fn best_views(
    entries: Vec<Entry>,
    k: usize,
    most: usize,
    seed: u64,
    context: &Context,
) -> Result<(Vec<Entry>, bool)> {
    training::stage!("rank views");
    let cut =
        |entry: Entry| Ok((Cut::of(entry.among(entry.points.view()), k, seed, context)?, entry));
    let scored: Vec<(Cut, Entry)> = parallel::try_map(entries, cut)?;
    let mut scored = without_dominated(scored, k, seed, context)?;
    order::sort_by(&mut scored, |(cut, _)| cut.loss);
    let has_structure = scored[0].1.has_structure(&scored[0].0, k, seed, context)?;

    let best = scored[0].0.loss;
    let strength = |loss: f64| (best / loss).powi(2) - BLIND_LOSS.powi(-2);
    scored.retain(|(cut, _)| strength(cut.loss) > 0.1);
    scored.truncate(most);
    let total: f64 = scored.iter().map(|(cut, _)| strength(cut.loss)).sum();
    let weigh =
        |(cut, entry): (Cut, Entry)| Entry { weight: (strength(cut.loss) / total) as f32, ..entry };
    Ok((scored.into_iter().map(weigh).collect(), has_structure))
}

/// Drops the views that a column or two dominate, unless only they show structure.
fn without_dominated(
    mut scored: Vec<(Cut, Entry)>,
    k: usize,
    seed: u64,
    context: &Context,
) -> Result<Vec<(Cut, Entry)>> {
    let Some((cut, even)) = scored.iter().find(|(_, entry)| entry.view.name == STANDARDISED) else {
        return Ok(scored);
    };
    let least_dims = DOMINATED_DIMS.0.min(even.effective_dims() / DOMINATED_DIMS.1);
    if scored.iter().all(|(_, entry)| entry.effective_dims() >= least_dims) {
        return Ok(scored);
    }
    let even_has_structure = even.has_structure(cut, k, seed, context)?;
    let stays = |(cut, entry): &(Cut, Entry)| {
        Ok(entry.effective_dims() >= least_dims
            || !even_has_structure && entry.has_structure(cut, k, seed, context)?)
    };
    let mut stays = parallel::try_map(&scored, stays)?.into_iter();
    scored.retain(|_| stays.next().unwrap_or(true));
    Ok(scored)
}

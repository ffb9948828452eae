//! The views that are tried: each is a chain of preprocessing, and a measure of nearness.

use health::DataProfile;
use ndarray::{Array1, Array2, s};
use preprocess::{Stage, Transform};
use spectral::Affinity;
use tensor::vector::normalize;
use tensor::{ByRow, Contiguous, Matrix, Tensor};
use training::{Context, Moments, Pass, Result, Rows};

use super::principal;
use super::scales::{equal_depth, log_counts, log_totals, logarithms};
use crate::{columns, sample};

/// The rows that views are fitted on; more moved no partition.
const FITTED_ROWS: usize = 8000;
/// Principal components in a view: one for each cluster, within these bounds. More add mostly noise to
/// the distances. There are twice as many where they are evened out, so that the weak ones count too.
const COMPONENTS: (usize, usize) = (50, 200);
/// A ridge view must span all the subspaces: so many components for each cluster, within these bounds.
const RIDGE_COMPONENTS: (usize, usize, usize) = (10, 150, 400);
/// The ridge penalties, as shares of the rows in an average cluster.
const RIDGES: [(&str, f64); 2] = [("heavy ridge", 0.1), ("light ridge", 0.01)];
/// Weights that are mostly zeros, in more columns than this, are those of words.
const WORD_COLUMNS: usize = 4096;
/// With fewer dimensions, a row's length is too much of it to be dropped.
const ANGLE_DIMS: usize = 8;
/// Components below this share of the first one's energy are rounding, or copies of columns.
const LEAST_ENERGY: f64 = 1e-10;

/// The names of the views that keep the data's distances, with even columns and as ratios.
pub const STANDARDISED: &str = "standardised";
pub const LOGARITHMS: &str = "logarithms";

/// One way of looking at the rows.
#[derive(Clone, Debug)]
pub struct View {
    pub name: &'static str,
    pub transform: Transform,
    pub affinity: Affinity,
}

/// The views that suit `k` clusters among these `rows` of `x`, fitted on some of them. The first is the plainest.
pub fn fit(
    x: &dyn Rows,
    rows: &[usize],
    k: usize,
    seed: u64,
    context: &Context,
) -> Result<Vec<View>> {
    training::stage!("views");
    let rows = &sample::held(x, rows, FITTED_ROWS.max(2 * k), seed)?;
    let ((count, columns), profile) = (rows.dim(), DataProfile::of(rows)?);
    let width = k.clamp(COMPONENTS.0, COMPONENTS.1);
    let fit = |stages, components, is_centred| {
        Basis::fit(rows, stages, components, is_centred, seed, context)
    };
    let (one, evened) = (&|_| 1.0, &|energy: f64| energy.powf(-0.25));
    let by_angle = |name, stages| fit(stages, width, true)?.view(name, width, one, true);
    // In any other view a row's total makes the graph look modular, and so that view would win.
    if profile.are_raw_counts() {
        let depths = log_totals(rows);
        let view = |(name, stages)| {
            let view = fit(stages, width + 1, true)?.view(name, width + 1, one, false)?;
            view.without(&depths, rows, context)
        };
        return [("log counts", log_counts(rows)), ("equal depth", equal_depth(rows))]
            .into_iter()
            .map(view)
            .collect();
    }
    // Each further basis would cost seconds, and among words none of the others wins.
    if columns > WORD_COLUMNS && profile.are_counts() {
        return Ok(vec![
            by_angle("angles", vec![Stage::Normalize])?,
            by_angle("log counts", log_counts(rows))?,
        ]);
    }
    // Among amounts that differ by factors, the largest rows would be all that any other view sees.
    let (amounts, logarithms) = logarithms(rows);
    let standardised = |name, mut stages: Vec<Stage>| {
        let before = Transform::from_stages(columns, stages.clone())?;
        let changed = before.view(rows, context)?;
        let changed = changed.block(0..count)?;
        let mut factors = Moments::of(&changed, context)?.unit_factors(0.0);
        // A rare level is no further from the others than a common one.
        for (factor, ends) in factors.iter_mut().zip(columns::few_valued(&changed)) {
            ends.iter().for_each(|(low, high)| *factor = factor.min(2.0 / (high - low)));
        }
        stages.push(Stage::Scale(factors));
        fit(stages, width, true)?.view(name, width, one, false)
    };
    if 2 * amounts > columns {
        return Ok(vec![standardised(LOGARITHMS, logarithms)?]);
    }

    let moments = Moments::of(rows, context)?;
    let even = Stage::Scale(Array1::from_elem(columns, moments.frame(1.0).scale));
    let plain = fit(vec![even], 2 * width, true)?;
    let has_angles = plain.principal.energies.len() >= ANGLE_DIMS;
    let mut views = vec![plain.view("plain", width, one, false)?];
    views.push(standardised(STANDARDISED, Vec::new())?);
    views.push(plain.view("half-whitened", 2 * width, evened, has_angles)?);
    if amounts > 0 {
        views.push(standardised(LOGARITHMS, logarithms)?);
    }
    if !has_angles {
        return Ok(views);
    }
    views.push(plain.view("angles", width, one, true)?);
    if !profile.has_negatives() {
        views.push(match profile.are_counts() {
            true => by_angle("log counts", log_counts(rows))?,
            false => by_angle("square roots", vec![Stage::Root, Stage::Normalize])?,
        });
    }
    // Inner products in these views are the weights with which ridge regression writes each unit row
    // as a mix of the others.
    let (each, least, most) = RIDGE_COMPONENTS;
    let unit = fit(vec![Stage::Normalize], (each * k).clamp(least, most), false)?;
    for (name, share) in RIDGES {
        let gain = |energy: f64| (energy + share * count as f64 / k as f64).powf(-0.5);
        views.push(View {
            affinity: Affinity::FuzzySignFree,
            ..unit.view(name, most, &gain, true)?
        });
    }
    Ok(views)
}

impl View {
    /// The same at unit length, less the direction in which `rows` follow their `nuisance`.
    fn without(self, nuisance: &Array1<f32>, rows: &Tensor, context: &Context) -> Result<Self> {
        let points = self.transform.apply_with(rows, context)?;
        let mut along = points.t().times_vector(nuisance.view());
        normalize(along.contiguous_mut());
        let mut stages = self.transform.stages().to_vec();
        if let Some(Stage::Project { matrix, .. }) = stages.last_mut() {
            let shares = matrix.times_vector(along.view());
            matrix
                .outer_iter_mut()
                .zip(shares)
                .for_each(|(mut row, share)| row.scaled_add(-share, &along));
        }
        stages.push(Stage::Normalize);
        Ok(Self { transform: Transform::from_stages(rows.dim().1, stages)?, ..self })
    }

    /// Whether it gives rows of unit length.
    pub fn is_unit(&self) -> bool {
        self.transform.stages().last() == Some(&Stage::Normalize)
    }
}

/// Some stages, and the principal directions of what they give.
struct Basis {
    stages: Vec<Stage>,
    centre: Array1<f32>,
    principal: training::Principal,
}

impl Basis {
    fn fit(
        rows: &Tensor,
        stages: Vec<Stage>,
        components: usize,
        is_centred: bool,
        seed: u64,
        context: &Context,
    ) -> Result<Self> {
        let (count, columns) = rows.dim();
        let transform = Transform::from_stages(columns, stages.clone())?;
        let changed = transform.view(rows, context)?;
        let changed = match changed.is_sparse() {
            true => changed.block(0..count)?,
            false => Tensor::Dense(Pass::over(&changed).collect()?.into()),
        };
        let centre = match is_centred {
            true => Moments::of(&changed, context)?.mean.mapv(|v| v as f32),
            false => Array1::zeros(columns),
        };
        let principal =
            principal::about(&changed, &centre, components, seed, context.chosen_backend())?;
        Ok(Self { stages, centre, principal })
    }

    /// The leading `components`, each times the `gain` of its energy, and at unit length if asked.
    fn view(
        &self,
        name: &'static str,
        components: usize,
        gain: &dyn Fn(f64) -> f64,
        is_unit: bool,
    ) -> Result<View> {
        let energies = &self.principal.energies;
        let is_real = |energy: &&f64| **energy > LEAST_ENERGY * energies[0];
        let count = energies.iter().take(components).take_while(is_real).count();
        let gains = energies.slice(s![..count]).mapv(|energy| gain(energy) as f32);
        let matrix = match count {
            0 => Array2::zeros((self.centre.len(), 1)),
            _ => self
                .principal
                .directions
                .slice(s![..count, ..])
                .t()
                .to_row_major()
                .times_columns(gains.view()),
        };
        let mut stages = self.stages.clone();
        stages.push(Stage::Project { centre: self.centre.clone(), matrix });
        stages.extend(is_unit.then_some(Stage::Normalize));
        let transform = Transform::from_stages(self.centre.len(), stages)?;
        Ok(View { name, transform, affinity: Affinity::Fuzzy })
    }
}

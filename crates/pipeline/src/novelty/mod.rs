//! How unlike the training rows a row is.
//!
//! Flats cover each half of a sample, and a row meets the half that its own values do not fall in. So
//! a training row is judged as a new one would be. A classifier's best score counts too.

mod cover;
mod space;

use ndarray::{Array1, Array2, ArrayView2, Axis};
use serde_json::json;
use training::{Context, Output, Pass, Random, Result, Rows, Subset, Tensor, stored_by_field};

use self::cover::Cover;
pub use self::space::Space;
use self::space::halves;
use crate::applying::verdicts::with_rows;
use crate::{Evaluation, Pipeline, Verdict, fields};

/// The sample, which is halved for rows of more columns than the second number.
const SAMPLE_ROWS: usize = 3000;
const WIDE_COLUMNS: usize = 1024;
/// A tile of the sample holds about so many values.
const TILE_VALUES: usize = 1 << 20;
const QUANTILES: usize = 256;
/// A classifier scores its own training rows higher than new ones, the more so the fewer they are. The
/// score's weight rises in proportion up to so many rows.
const TRUSTED_ROWS: f32 = 20_000.0;
/// Rows have drifted if their ranks lie so far above uniform ones, beyond what chance explains; or if
/// this share lies beyond all but 1% of the training rows.
const MOST_SHIFT: f64 = 0.15;
const MOST_STRAYS: f64 = 0.05;

#[derive(Clone, Debug)]
pub struct Novelty {
    space: Space,
    /// For each half, the cover of the other.
    covers: Vec<Cover>,
    scale: Scale,
}

stored_by_field!(Novelty { space, covers, scale });

/// From a row's distance and best score to its ranks among the training rows.
#[derive(Clone, Debug, Default)]
struct Scale {
    /// The rows that it was measured on.
    rows: usize,
    /// A row's strangeness is `ln(distance + floor) − score_weight · score`.
    floor: f32,
    score_weight: f32,
    /// Rising quantiles.
    distances: Array1<f32>,
    strangeness: Array1<f32>,
}

stored_by_field!(Scale { rows, floor, score_weight, distances, strangeness });

impl Novelty {
    /// Learns from at most `most_rows` of the training rows `x`. What an `earlier` one knew stays ordinary.
    pub fn fit(
        pipeline: &Pipeline,
        x: &dyn Rows,
        most_rows: usize,
        earlier: Option<&Self>,
        context: &Context,
    ) -> Result<Self> {
        training::stage!("novelty");
        let (mut random, context) = (Random::new(0), &context.silent());
        let mut drawn = random.subset(
            x.row_count(),
            most_rows.min(SAMPLE_ROWS >> u8::from(x.column_count() > WIDE_COLUMNS)),
        );
        random.shuffle(&mut drawn);
        let tile_rows = (TILE_VALUES / x.column_count()).clamp(16, 256);
        let mut leading = drawn[..drawn.len().min(tile_rows)].to_vec();
        leading.sort_unstable();
        let head = Subset::with_missing(x, &leading);
        let has_mixed_units =
            pipeline.settings.get("standardize").is_some_and(|is_on| is_on == true);
        let space = earlier.map_or_else(
            || Space::fit(&head, has_mixed_units),
            |earlier| Ok(earlier.space.clone()),
        )?;
        drawn.sort_unstable();
        let (width, trust) = (space.columns(), (x.row_count() as f32 / TRUSTED_ROWS).min(1.0));
        // After each row's coordinates come its half and its best score.
        let sample = context.install(|| {
            Pass::over(&Subset::with_missing(x, &drawn)).tile_rows(tile_rows).within(context).map(
                width + 2,
                |tile, out| {
                    let (mut coordinates, mut rest) = out.split_at(Axis(1), width);
                    coordinates.assign(&space.coordinates(&tile.block));
                    rest.column_mut(0).assign(
                        &halves(&tile.block)
                            .into_iter()
                            .map(|half| half as f32)
                            .collect::<Array1<f32>>(),
                    );
                    rest.column_mut(1).assign(&best_scores(pipeline, &tile.block, context)?);
                    Ok(())
                },
            )
        })?;
        let (points, rest) = sample.view().split_at(Axis(1), width);
        let sides: Vec<usize> = rest.column(0).iter().map(|&half| half as usize).collect();
        let cover = |half: usize| {
            let others: Vec<usize> = (0..sides.len()).filter(|&row| sides[row] != half).collect();
            let rows =
                if others.is_empty() { points.to_owned() } else { points.select(Axis(0), &others) };
            let cover = Cover::fit(rows.as_standard_layout().view(), context)?;
            Ok::<_, training::Error>(match earlier {
                Some(earlier) => cover.after(&earlier.covers[half]),
                None => cover,
            })
        };
        let covers = context.install(|| {
            let (first, second) = rayon::join(|| cover(0), || cover(1));
            Ok(vec![first?, second?])
        })?;
        let novelty = Self { space, covers, scale: Scale::default() };
        let scale = match earlier.filter(|earlier| earlier.scale.rows >= sides.len()) {
            Some(earlier) => earlier.scale.clone(),
            None => Scale::of(
                novelty.distances(points, &sides, context),
                rest.column(1).to_owned(),
                trust,
            ),
        };
        Ok(Self { scale, ..novelty })
    }

    pub fn suits(&self, columns: usize) -> bool {
        self.space.suits(columns)
            && self.covers.len() == 2
            && self.covers.iter().all(|cover| cover.suits(self.space.columns()))
            && [&self.scale.distances, &self.scale.strangeness]
                .iter()
                .all(|quantiles| !quantiles.is_empty())
    }

    fn distances(
        &self,
        points: ArrayView2<f32>,
        sides: &[usize],
        context: &Context,
    ) -> Array1<f32> {
        let mut distances = Array1::zeros(sides.len());
        for (half, cover) in self.covers.iter().enumerate() {
            let rows: Vec<usize> = (0..sides.len()).filter(|&row| sides[row] == half).collect();
            let own: Array2<f32> = points.select(Axis(0), &rows);
            rows.into_iter()
                .zip(cover.distances(own.view(), context))
                .for_each(|(row, distance)| distances[row] = distance);
        }
        distances
    }

    /// Fills in the novelty and the remoteness of a block of rows.
    pub fn assess(
        &self,
        pipeline: &Pipeline,
        block: &Tensor,
        verdicts: &mut [Verdict],
        context: &Context,
    ) -> Result<()> {
        let distances =
            self.distances(self.space.coordinates(block).view(), &halves(block), context);
        let scores = best_scores(pipeline, block, context)?;
        for ((verdict, distance), score) in verdicts.iter_mut().zip(distances).zip(scores) {
            verdict.strangeness = self.scale.strangeness_of(distance, score);
            verdict.novelty = rank(&self.scale.strangeness, verdict.strangeness);
            verdict.remoteness = rank(&self.scale.distances, distance);
        }
        Ok(())
    }

    /// Whether rows still look like the training rows.
    pub fn drift(&self, verdicts: &[Verdict]) -> Evaluation {
        let mut ranks: Vec<f64> = verdicts
            .iter()
            .map(|verdict| f64::from(verdict.remoteness))
            .filter(|rank| !rank.is_nan())
            .collect();
        ranks.sort_unstable_by(f64::total_cmp);
        let Some(&median) = ranks.get(ranks.len() / 2) else { return Evaluation::default() };
        let (rows, known) = (ranks.len() as f64, self.scale.rows as f64);
        let shift = ranks
            .iter()
            .zip(0_u32..)
            .map(|(rank, below)| rank - f64::from(below) / rows)
            .fold(0.0, f64::max);
        let strays = ranks.iter().filter(|&&rank| rank > 0.99).count() as f64 / rows;
        // Kolmogorov and Smirnov's one-sided bound at 1%, and three deviations of a share of 1%.
        let chance = (1.0 / rows + 1.0 / known).sqrt();
        let is_alike = shift <= MOST_SHIFT + 1.52 * chance
            && strays <= MOST_STRAYS + 0.3 * chance + 1.0 / known;
        let warning = format!(
            "the rows do not look like the training rows: {:.1}% are stranger than 99% of those, and the median row than {:.0}%; `predict --table` says which",
            100.0 * strays,
            100.0 * median
        );
        let figures = json!({ "looks_like_training": is_alike, "median_novelty": median, "novel_share": strays });
        Evaluation {
            figures: fields(figures),
            warnings: (!is_alike).then_some(warning).into_iter().collect(),
        }
    }
}

/// Each row's highest class score; 0 under a model without classes.
fn best_scores(pipeline: &Pipeline, block: &Tensor, context: &Context) -> Result<Array1<f32>> {
    if !pipeline.is_classifier() {
        return Ok(Array1::zeros(block.dim().0));
    }
    let scores = with_rows(block, |rows| {
        pipeline.model.output(Output::Scores, &pipeline.transform.view(rows, context)?, context)
    })?;
    Ok(scores.map_axis(Axis(1), |row| row.fold(-1e30, |best, &score| score.min(1e30).max(best))))
}

impl Scale {
    fn of(distances: Array1<f32>, scores: Array1<f32>, trust: f32) -> Self {
        let spread = |values: Array1<f32>| {
            let sorted = quantiles(values);
            sorted[sorted.len() * 3 / 4] - sorted[sorted.len() / 4]
        };
        let mut scale = Self {
            rows: distances.len(),
            distances: quantiles(distances.clone()),
            ..Self::default()
        };
        scale.floor = 1e-3 * scale.distances[scale.distances.len() / 2] + f32::MIN_POSITIVE;
        let ratio = spread(distances.mapv(|distance| scale.strangeness_of(distance, 0.0)))
            / spread(scores.clone());
        scale.score_weight = if ratio.is_finite() { trust * ratio } else { 0.0 };
        scale.strangeness = quantiles(
            distances
                .iter()
                .zip(scores)
                .map(|(&distance, score)| scale.strangeness_of(distance, score))
                .collect(),
        );
        scale
    }

    fn strangeness_of(&self, distance: f32, score: f32) -> f32 {
        (distance + self.floor).ln() - self.score_weight * score
    }
}

fn quantiles(values: Array1<f32>) -> Array1<f32> {
    let (mut values, last) = (values.to_vec(), values.len() - 1);
    values.sort_unstable_by(f32::total_cmp);
    (0..=QUANTILES.min(last)).map(|step| values[step * last / QUANTILES.min(last).max(1)]).collect()
}

/// The share of the values behind these `quantiles` that lie below `value`.
fn rank(quantiles: &Array1<f32>, value: f32) -> f32 {
    match quantiles.iter().take_while(|&&quantile| quantile < value).count() {
        0 => 0.0,
        below if below == quantiles.len() => 1.0,
        below => {
            let (low, high) = (quantiles[below - 1], quantiles[below]);
            ((below - 1) as f32 + (value - low) / (high - low)) / (quantiles.len() - 1) as f32
        }
    }
}

impl Pipeline {
    /// Learns what the training rows `x` look like, besides those of the model that it started from.
    pub fn with_novelty(
        self,
        x: &dyn Rows,
        earlier: Option<&Self>,
        context: &Context,
    ) -> crate::Result<Self> {
        let earlier = earlier.and_then(|earlier| earlier.novelty.as_deref());
        Ok(Self {
            novelty: Some(Novelty::fit(&self, x, SAMPLE_ROWS, earlier, context)?.into()),
            ..self
        })
    }

    /// Whether it can tell a row's novelty; a model of format version 1 cannot.
    pub fn has_novelty(&self) -> bool {
        self.novelty.is_some()
    }

    /// Whether the rows of these verdicts still look like the training rows.
    pub fn drift(&self, verdicts: &[Verdict]) -> Evaluation {
        self.novelty.as_ref().map(|novelty| novelty.drift(verdicts)).unwrap_or_default()
    }
}

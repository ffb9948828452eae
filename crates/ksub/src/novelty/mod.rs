//! How unlike the training rows a row is.
//!
//! Flats cover each half of a sample, and a row meets the half that its own values do not fall in. So
//! a training row is judged as a new one would be. A classifier's best score counts too.

mod cover;
mod drift;
mod space;

use ndarray::{Array1, Array2, ArrayView2, Axis};
use preprocess::Transform;
use training::{
    Context, LEAST_SUMMARY_ROWS, Model, Output, Pass, Random, Result, Rows, Subset, Tensor,
    stored_by_field,
};

use self::cover::Cover;
pub use self::drift::Drift;
pub use self::space::Space;
use self::space::halves;

/// The sample, which is halved for rows of more columns than the second number.
pub const SAMPLE_ROWS: usize = 3000;
const WIDE_COLUMNS: usize = 1024;
/// A tile of the sample holds about so many values.
const TILE_VALUES: usize = 1 << 20;
const QUANTILES: usize = 256;
/// A classifier scores its own training rows higher than new ones, the more so the fewer they are. The
/// score's weight rises in proportion up to so many rows.
const TRUSTED_ROWS: f32 = 20_000.0;

/// Where one row stands among the training rows.
#[derive(Clone, Copy, Debug)]
pub struct NoveltyRanks {
    /// The share of the training rows that were more ordinary.
    pub novelty: f32,
    /// What that ranks, which also orders the rows beyond all training rows.
    #[cfg_attr(not(feature = "report"), expect(dead_code))]
    pub outlier_score: f32,
    /// The same share by distance alone, which no classifier's fit to its training rows shifts.
    pub by_distance: f32,
}

impl NoveltyRanks {
    pub const UNKNOWN: Self =
        Self { novelty: f32::NAN, outlier_score: f32::NAN, by_distance: f32::NAN };
}

/// What novelty needs to know of a pipeline.
pub struct Scorer<'a> {
    pub classifier: Option<(&'a Transform, &'a dyn Model)>,
    pub is_standardized: bool,
}

impl Scorer<'_> {
    /// Each row's highest class score; 0 under a model without classes.
    fn best_scores(&self, block: &Tensor, context: &Context) -> Result<Array1<f32>> {
        let Some((transform, model)) = self.classifier else {
            return Ok(Array1::zeros(block.dim().0));
        };
        let scores = model.output(Output::Scores, &transform.view(block, context)?, context)?;
        Ok(scores
            .map_axis(Axis(1), |row| row.fold(-1e30, |best, &score| score.min(1e30).max(best))))
    }
}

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
    /// A row's outlier score is `ln(distance + floor) − score_weight · score`.
    floor: f32,
    score_weight: f32,
    /// Rising quantiles of the distances, and of the outlier scores.
    distances: Array1<f32>,
    strangeness: Array1<f32>,
}

stored_by_field!(Scale { rows, floor, score_weight, distances, strangeness });

impl Novelty {
    /// Learns from at most `most_rows` of the training rows `x`. What an `earlier` one knew stays ordinary.
    pub fn fit(
        scorer: &Scorer,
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
        let space = match earlier {
            Some(earlier) => earlier.space.clone(),
            None if leading.len() < LEAST_SUMMARY_ROWS => Space::plain(x.column_count()),
            // The rows are read once, since they may be images that are encoded anew.
            None => context
                .install(|| Space::fit(&head.block(0..leading.len())?, scorer.is_standardized))?,
        };
        drawn.sort_unstable();
        let (width, trust) = (space.columns(), (x.row_count() as f32 / TRUSTED_ROWS).min(1.0));
        // A model may lay its weights out anew for each tile, and sparse rows take little room.
        let tile_rows = if x.is_sparse() { 256 } else { tile_rows };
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
                    rest.column_mut(1).assign(&scorer.best_scores(&tile.block, context)?);
                    Ok(())
                },
            )
        })?;
        let (points, rest) = sample.view().split_at(Axis(1), width);
        let sides: Vec<usize> = rest.column(0).iter().map(|&half| half as usize).collect();
        // A half of too few rows gets no cover. The mean of all then serves, which no row sways much.
        let are_too_few = training::group_by_label(sides.iter().copied(), 2)
            .iter()
            .any(|half| half.len() < LEAST_SUMMARY_ROWS);
        let cover = |half: usize| {
            let others =
                Vec::from_iter((0..sides.len()).filter(|&row| are_too_few || sides[row] != half));
            let rows = points.select(Axis(0), &others);
            let cover = Cover::fit(rows.as_standard_layout().view(), are_too_few, context)?;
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
        // A row lies further from the mean of the others than from that of all.
        let count = sides.len().max(2) as f32;
        let unseen = if are_too_few { (count / (count - 1.0)).powi(2) } else { 1.0 };
        let scale = match earlier.filter(|earlier| earlier.scale.rows >= sides.len()) {
            Some(earlier) => earlier.scale.clone(),
            None => Scale::of(
                novelty.distances(points, &sides, context) * unseen,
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

    /// Where each row of `x` stands, in one pass.
    pub fn rank(
        &self,
        scorer: &Scorer,
        x: &dyn Rows,
        context: &Context,
    ) -> Result<Vec<NoveltyRanks>> {
        let (mut all, quiet) = (vec![NoveltyRanks::UNKNOWN; x.row_count()], &context.silent());
        let width = if x.is_sparse() { self.space.columns() } else { x.column_count() };
        let labels = scorer.classifier.map_or(0, |(_, model)| model.label_count());
        let pass = Pass::over(x).tile_rows((TILE_VALUES / width.max(labels)).clamp(16, 4096));
        context.install(|| {
            pass.within(quiet).sum_with(&mut all, 0, |tile, own, _| {
                let (block, scale) = (&tile.block, &self.scale);
                let scores = scorer.best_scores(block, quiet);
                let scores = scores.map_err(|error| error.after_rows(tile.first_row))?;
                let distances =
                    self.distances(self.space.coordinates(block).view(), &halves(block), quiet);
                for ((own, distance), score) in own.iter_mut().zip(distances).zip(scores) {
                    let outlier_score = scale.outlier_score(distance, score);
                    *own = NoveltyRanks {
                        novelty: rank(&scale.strangeness, outlier_score),
                        outlier_score,
                        by_distance: rank(&scale.distances, distance),
                    };
                }
                Ok(())
            })
        })?;
        Ok(all)
    }

    /// Whether rows of these `ranks` still look like the training rows; `None` without any.
    pub fn drift(&self, ranks: &[NoveltyRanks]) -> Option<Drift> {
        Drift::of(ranks.iter().map(|ranks| ranks.by_distance), self.scale.rows)
    }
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
        let ratio = spread(distances.mapv(|distance| scale.outlier_score(distance, 0.0)))
            / spread(scores.clone());
        scale.score_weight = if ratio.is_finite() { trust * ratio } else { 0.0 };
        scale.strangeness = quantiles(
            distances
                .iter()
                .zip(scores)
                .map(|(&distance, score)| scale.outlier_score(distance, score))
                .collect(),
        );
        scale
    }

    fn outlier_score(&self, distance: f32, score: f32) -> f32 {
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

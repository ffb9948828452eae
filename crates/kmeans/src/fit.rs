//! Settings, and Lloyd's iteration.

use ndarray::{Array2, ArrayView2, ArrayViewMut2, s};
use tensor::vectorize;
use training::{Assignment, Context, Frame, History, Moments, Pass, Random, Result, Rows, Tally};
use training::{check, gather, sample, substream, worst_rows};

use crate::{KMeansModel, plus_plus};

/// The settings of k-means.
#[derive(Clone, Debug)]
pub struct KMeans {
    k: usize,
    seed: u64,
    restarts: usize,
    max_epochs: usize,
    tolerance: f64,
    start: Option<Array2<f32>>,
}

impl KMeans {
    /// The restarts, unless set.
    pub const DEFAULT_RESTARTS: usize = 3;
    /// The cap on epochs, unless set.
    pub const DEFAULT_MAX_EPOCHS: usize = 300;
    /// The tolerance, unless set.
    pub const DEFAULT_TOLERANCE: f64 = 1e-5;

    /// k-means with `k` centres.
    pub fn new(k: usize) -> Self {
        let (restarts, max_epochs) = (Self::DEFAULT_RESTARTS, Self::DEFAULT_MAX_EPOCHS);
        Self { k, seed: 0, restarts, max_epochs, tolerance: Self::DEFAULT_TOLERANCE, start: None }
    }

    /// Seeds the random choices (default 0).
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Runs from this many starts, and keeps the run with the least error.
    pub fn restarts(self, restarts: usize) -> Self {
        Self { restarts, ..self }
    }

    /// Caps the passes over the data in each run.
    pub fn max_epochs(self, max_epochs: usize) -> Self {
        Self { max_epochs, ..self }
    }

    /// Stops once an epoch lowers the error by no more than this share of it.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Makes a single run from these `k` centres.
    pub fn start_from(self, centres: Array2<f32>) -> Self {
        Self { start: Some(centres), ..self }
    }

    /// Fails on values that are not finite, or `k` outside `1..=rows`.
    pub fn fit(&self, x: &impl Rows) -> Result<KMeansModel> {
        self.fit_with(x, &Context::new())
    }

    /// [`fit`](Self::fit), run as `context` says.
    pub fn fit_with(&self, x: &impl Rows, context: &Context) -> Result<KMeansModel> {
        self.fit_rows(x, context)
    }

    fn fit_rows(&self, x: &dyn Rows, context: &Context) -> Result<KMeansModel> {
        check::cluster_count(x, self.k)?;
        check::at_least("restarts", self.restarts, 1)?;
        check::at_least("epochs", self.max_epochs, 1)?;
        check::within("tolerance", self.tolerance, 0.0..1.0, "from 0 to below 1")?;
        context.install(|| {
            let frame = Moments::of(x, context)?.frame(1.0);
            if let Some(centres) = &self.start {
                check::parts(centres.dim() == (self.k, x.column_count()), "starting")?;
                let start = KMeansModel::from_parts(
                    frame.clone(),
                    frame.enter(centres.view()),
                    History::default(),
                )?;
                return self.iterate(x, start, context);
            }
            let run = |restart: usize| {
                let mut random = Random::new(substream(self.seed, restart as u64));
                let rows = frame.enter(sample(x, self.sample_size(x), random.seed())?.view());
                let centres = plus_plus::choose_centres(rows.view(), self.k, &mut random, context)?;
                drop(rows);
                self.iterate(
                    x,
                    KMeansModel { frame: frame.clone(), centres, history: History::default() },
                    context,
                )
            };
            training::best_of(self.restarts, run, |model| model.history.final_error())
        })
    }

    /// Rows for k-means++: many for each centre, and more while they take little memory.
    fn sample_size(&self, x: &dyn Rows) -> usize {
        (16 * self.k).max(((1 << 21) / x.column_count()).max(2048))
    }

    fn iterate(
        &self,
        x: &dyn Rows,
        mut model: KMeansModel,
        context: &Context,
    ) -> Result<KMeansModel> {
        let mut assignments = vec![Assignment::NONE; x.row_count()];
        // Only rows that change cluster touch these totals, which late in a run is very few.
        let mut totals = Array2::<f64>::zeros(model.centres.dim());
        while !model.history.converged && model.history.epochs.len() < self.max_epochs {
            let mut tally = Tally::new(self.k);
            let assigner = model.assigner(context);
            let length = tally.length() + totals.len();
            let sums = Pass::over(x).within(context).sum_with(
                &mut assignments,
                length,
                |tile, old, sums| {
                    let rows = tile.block.into_dense();
                    let new = assigner.tile(rows.view(), tile.first_row, None)?;
                    let (counts, moves) = sums.split_at_mut(tally.length());
                    add_moves(&model.frame, rows.view(), old, &new, moves);
                    Tally::record(counts, old, &new);
                    Ok(())
                },
            )?;
            drop(assigner);
            tally.add(&sums);
            totals
                .iter_mut()
                .zip(&sums[tally.length()..])
                .for_each(|(total, moved)| *total += moved);
            set_means(model.centres.view_mut(), &totals, tally.sizes());

            let empty = tally.empty_clusters();
            let fresh = gather(x, &worst_rows(&assignments, tally.sizes(), empty.len()))?;
            for (&cluster, centre) in empty.iter().zip(model.frame.enter(fresh.view()).rows()) {
                model.centres.slice_mut(s![cluster, ..]).assign(&centre);
            }
            let epoch = tally.epoch(&model.frame, fresh.nrows());
            model.history.epochs.push(epoch);
            let is_settled =
                epoch.changed == 0.0 || model.history.error_is_stable(self.tolerance, 1);
            model.history.converged = is_settled && epoch.reseeded == 0;
            context.report(
                "kmeans",
                model.history.epochs.len(),
                self.max_epochs,
                Some(epoch.error),
            )?;
        }
        Ok(model)
    }
}

/// Takes each row that changed cluster out of its old total and into its new one.
fn add_moves(
    frame: &Frame,
    rows: ArrayView2<f32>,
    old: &[Assignment],
    new: &[Assignment],
    totals: &mut [f64],
) {
    let columns = frame.columns();
    let rows = rows.as_slice().unwrap_or_default().chunks_exact(columns);
    let scale = f64::from(frame.scale);
    vectorize(
        #[inline(always)]
        || {
            for ((row, old), new) in
                rows.zip(old).zip(new).filter(|((_, old), new)| old.label != new.label)
            {
                for (label, factor) in [(new.label, scale), (old.label, -scale)] {
                    if label != Assignment::NONE.label {
                        let total = &mut totals[label as usize * columns..][..columns];
                        for ((total, &value), &centre) in
                            total.iter_mut().zip(row).zip(&frame.centre)
                        {
                            *total += (f64::from(value) - f64::from(centre)) * factor;
                        }
                    }
                }
            }
        },
    );
}

fn set_means(mut centres: ArrayViewMut2<f32>, totals: &Array2<f64>, sizes: &[f64]) {
    for ((mut centre, total), &size) in centres.rows_mut().into_iter().zip(totals.rows()).zip(sizes)
    {
        if size > 0.0 {
            centre.zip_mut_with(&total, |centre, total| *centre = (total / size) as f32);
        }
    }
}

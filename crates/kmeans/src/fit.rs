//! Settings, and Lloyd's iteration.

use ndarray::{Array1, Array2};
use tensor::Matrix;
use training::{
    Context, Estimator, Examples, History, MOST_TILE_ROWS, Mapped, Membership, Moments, Pass,
    Random, Result, Role, Rows, TILE_ROWS, Tally, best_of, check, gather, stored_by_field,
    substream,
};

use crate::{KMeansModel, means, start};

/// From so many centres on, their totals cost more to copy than a usual tile does to assign.
const MANY_CENTRES: usize = 256;
/// The epochs that a run is expected to take, when a screen is chosen for it.
const USUAL_EPOCHS: usize = 10;

training::settings! {
    /// k-means: each row goes to the nearest of K centres.
    pub struct KMeans: "k-means" {
        /// Number of clusters; needed unless an earlier model gives it.
        pub(crate) k: usize = 0 => clusters(),
        /// Runs from different starts; the one with the least error is kept.
        pub restarts: usize = 3 => value("R"),
        /// Cap on passes over the data.
        pub epochs: usize = 300 => value("N"),
        /// Stop when an epoch lowers the error by at most this share.
        pub tolerance: f64 = 1e-5 => value("SHARE"),
        /// Seeds the random choices.
        pub seed: u64 = 0,
    }
    state { start: Option<Array2<f32>>, }
}

impl KMeans {
    /// k-means with `k` centres.
    pub fn new(k: usize) -> Self {
        Self::default().k(k)
    }

    /// Makes a single run from these centres, whose number replaces `k`.
    pub fn centres(self, centres: Array2<f32>) -> Self {
        Self { k: centres.nrows(), start: Some(centres), ..self }
    }

    /// Makes a single run from the centres of `model`.
    pub fn start_from(self, model: KMeansModel) -> Self {
        self.centres(model.centres())
    }

    /// Fails on values that are not finite, or `k` outside `1..=rows`.
    pub fn fit(&self, x: &dyn Rows) -> Result<KMeansModel> {
        self.fit_with(x, &Context::new())
    }

    /// [`fit`](Self::fit), run as `context` says.
    pub fn fit_with(&self, x: &dyn Rows, context: &Context) -> Result<KMeansModel> {
        self.fit_examples(Examples::of(x), context)
    }

    /// Fits a model, and gives only the cluster of each row.
    pub fn cluster(&self, x: &dyn Rows, context: &Context) -> Result<Vec<usize>> {
        Ok(self.fit_with(x, context)?.assigner(context).labels(x, context)?.0)
    }

    fn iterate(
        &self,
        x: &dyn Rows,
        mut model: KMeansModel,
        context: &Context,
    ) -> Result<KMeansModel> {
        let is_large = x.is_sparse() || self.k >= MANY_CENTRES;
        let pass = Pass::over(x).tile_rows(if is_large { MOST_TILE_ROWS } else { TILE_ROWS });
        let (pass, checkpoint) = (pass.long_leaves(is_large).across(context), context.loop_state());
        // Half of the budget is left for a copy of the rows themselves.
        let (epochs, room) = (self.epochs.min(USUAL_EPOCHS), context.budget() / 2);
        let carried = model.assigner(context).carry(x, epochs, pass.own_rows(), room)?;
        let mut members = Membership::of(&pass);
        // Only rows that change cluster touch these totals, which late in a run is very few.
        let mut totals = Array2::<f64>::zeros(model.centres.dim());
        if let Some(state) = checkpoint.load::<State>()? {
            members.restore(&state.labels, self.k)?;
            (model, totals) = (state.model, state.totals);
        }
        while !model.history.converged && model.history.epochs.len() < self.epochs {
            let mut tally = Tally::new(self.k);
            let assigner = model.assigner(context).carrying(&carried);
            let length = tally.length() + totals.len() + self.k;
            let sums = pass.sum_with(&mut members.assignments, length, |tile, old, sums| {
                let new = assigner.again(&tile, old)?;
                let (counts, moves) = sums.split_at_mut(tally.length());
                means::add_moves(&model.frame, &tile.block, old, &new, moves);
                Tally::record(counts, old, &new);
                Ok(())
            })?;
            drop(assigner);
            tally.add(&sums);
            means::update(&mut model, &mut totals, &sums[tally.length()..], tally.sizes());

            let empty = tally.empty_clusters();
            let fresh = gather(x, &members.worst_rows(tally.sizes(), empty.len(), context)?)?;
            for (&cluster, centre) in empty.iter().zip(model.frame.standardise(fresh.view()).rows())
            {
                model.centres.set_row(cluster, centre);
            }
            let epoch = tally.epoch(&model.frame, fresh.nrows());
            model.history.epochs.push(epoch);
            let is_settled =
                epoch.changed == 0.0 || model.history.error_is_stable(self.tolerance, 1);
            model.history.converged = is_settled && epoch.reseeded == 0;
            checkpoint.save(|| {
                let labels = members.snapshot(context)?;
                Ok(State { model: model.clone(), totals: totals.clone(), labels })
            })?;
            context.report("kmeans", model.history.epochs.len(), self.epochs, Some(epoch.error))?;
        }
        Ok(model)
    }
}

impl Estimator for KMeans {
    type Model = KMeansModel;
    const ROLE: Role = Role::Clusterer;

    fn fit_examples(&self, examples: Examples, context: &Context) -> Result<Self::Model> {
        let x = examples.rows;
        training::stage!("kmeans");
        check::cluster_count(x, self.k)?;
        check::at_least("restarts", self.restarts, 1)?;
        check::at_least("epochs", self.epochs, 1)?;
        check::between("tolerance", self.tolerance, 0.0..1.0)?;
        context.afford_training(self.k * x.column_count(), "the centres")?;
        let x = &Mapped::dense_unless_wide(x)?;
        context.install(|| {
            let frame = context.once(|context| Ok(Moments::of(x, context)?.frame(1.0)))?;
            let untrained = |centres| KMeansModel {
                frame: frame.clone(),
                centres,
                history: History::default(),
            };
            if let Some(centres) = &self.start {
                check::parts(centres.dim() == (self.k, x.column_count()), "starting")?;
                return self.iterate(
                    x,
                    untrained(frame.standardise(centres.view())).checked()?,
                    context,
                );
            }
            let run = |restart: usize, _: Option<&KMeansModel>, context: &Context| {
                let mut random = Random::new(substream(self.seed, restart as u64));
                let centres = context
                    .once(|context| start::centres(x, &frame, self.k, &mut random, context))?;
                self.iterate(x, untrained(centres), context)
            };
            best_of(self.restarts, context, run, |model| model.history.final_error())
        })
    }

    fn warm_start(self, model: Self::Model) -> Result<Self> {
        Ok(self.start_from(model))
    }
}

/// A run between two epochs.
struct State {
    model: KMeansModel,
    totals: Array2<f64>,
    labels: Array1<u8>,
}

stored_by_field!(State { model, totals, labels });

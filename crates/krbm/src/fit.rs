//! The run from settings to trained machines.

use rbm_core::parts::assigner;
use seeding::{Asked, Labeller, View, dense_rows};
use training::{
    Context, Estimator, Examples, Result, Role, Rows, Subset, Tables, Warning, best_of,
    lean_sample, picked, substream,
};

use crate::model::KRbmModel;
use crate::settings::KRbm;
use crate::start::{self, Initial};
use crate::train::{Reassignment, train};

/// Pieces learn from a sample of so many rows for each, and no fewer than the second number. They start
/// on flats of all the graph's rows, and more rows moved no label.
const PIECE_ROWS: (usize, usize) = (30, 8192);

impl KRbm {
    /// Fails on values that are not finite, `k` outside `1..=rows`, or a setting out of range.
    pub fn fit(&self, x: &dyn Rows) -> Result<KRbmModel> {
        self.fit_with(x, &Context::new())
    }

    /// [`fit`](Self::fit), run as `context` says.
    pub fn fit_with(&self, x: &dyn Rows, context: &Context) -> Result<KRbmModel> {
        self.fit_examples(Examples::of(x), context)
    }

    /// The settings of a restart, and its flats' dimension. Errors compare only at one shape, so the
    /// first run settles it.
    fn after(&self, (first, flat_dim): &(KRbmModel, usize)) -> (Self, Option<usize>) {
        let settings = Self { k: first.k().into(), ..self.clone() };
        match first.findings.pieces {
            Some(_) => (settings, None),
            None => (settings.pieces(1).view(View::Raw), Some(*flat_dim)),
        }
    }

    fn improve(
        &self,
        x: &dyn Rows,
        initial: Initial,
        seed: u64,
        context: &Context,
    ) -> Result<KRbmModel> {
        let Initial { frame, machines, seeding, flat_dim, mut findings } = initial;
        let backend = context.chosen_backend();
        let sample = findings.pieces.as_ref().map(|pieces| {
            let count = (PIECE_ROWS.0 * pieces.owners.len()).max(PIECE_ROWS.1);
            lean_sample(x, count.min(dense_rows(x).max(machines.len())), seed)
        });
        let sample = sample.transpose()?;
        let x = sample.as_ref().map_or(x, |sample| sample);
        let labeller = || match &findings.pieces {
            Some(pieces) => pieces.labeller(assigner(&pieces.frame, &pieces.components, backend)),
            None => Labeller::of_clusters(
                assigner(&frame, &machines, backend),
                machines.len(),
                flat_dim,
            ),
        };
        let members = match self.earlier {
            Some(_) => None,
            None => findings.members(&labeller(), x, context)?,
        };
        let members = members.as_ref().map(|rows| Subset::new(x, rows));
        let (rows, own) =
            (members.as_ref().map_or(x, |members| members), (frame.clone(), machines));
        let (machines, plan, history) = match &mut findings.pieces {
            None => train(self, rows, own, Reassignment::Any(flat_dim), seed, context)?,
            Some(pieces) => {
                let points = pieces.view.apply_with(rows, context)?;
                let assigner = assigner(&pieces.frame, &pieces.components, backend);
                let labels = &picked(&pieces.owners, &assigner.labels(&points, context)?.0);
                drop(assigner);

                // Each cluster's own machine gives its weights and features, but labels no row.
                let owners = &Vec::from_iter(0..own.1.len());
                let within = Reassignment::Within { labels, owners };
                let (machines, ..) = train(self, rows, own, within, seed, &context.silent())?;
                let start = (pieces.frame.clone(), std::mem::take(&mut pieces.components));
                let within = Reassignment::Within { labels, owners: &pieces.owners };
                let (trained, plan, history) = train(self, &points, start, within, seed, context)?;
                pieces.components = trained;
                (machines, plan, history)
            }
        };
        KRbmModel { frame, machines, plan, seeding, history, findings }.checked()
    }
}

impl Estimator for KRbm {
    type Model = KRbmModel;
    const ROLE: Role = Role::Clusterer;

    fn fit_examples(&self, examples: Examples, context: &Context) -> Result<Self::Model> {
        let x = examples.rows;
        training::stage!("krbm");
        self.check(x)?;
        let sample_hidden = self.learning.plan(x.row_count(), 1)?.sample_hidden;
        let asked =
            Asked { levels: self.levels, keeps_graph: examples.keeps_graph, seed: self.seed };
        context.install(|| {
            let run = |restart: usize, best: Option<&(KRbmModel, usize)>, context: &Context| {
                let (settings, dim) =
                    best.map_or_else(|| (self.clone(), None), |best| self.after(best));
                let seed = substream(self.seed, restart as u64);
                let mut initial = context.once(|context| {
                    start::begin(
                        &settings,
                        x,
                        dim,
                        sample_hidden,
                        asked.levels || asked.keeps_graph,
                        seed,
                        context,
                    )
                })?;
                best.iter().for_each(|best| initial.findings.follow(&best.0.findings));
                let flat_dim = initial.flat_dim;
                Ok((self.improve(x, initial, substream(seed, 1), context)?, flat_dim))
            };
            let rank = |(model, _): &(KRbmModel, usize)| {
                model.findings.rank(model.history().final_error())
            };
            let mut model = best_of(self.restarts, context, run, rank)?.0;
            let measured = model.findings.measure(&model.labeller(context), x, asked, context)?;
            model.findings.complete(measured, asked);
            Ok(model)
        })
    }

    fn tables(&self) -> Tables {
        if self.layout().1 == View::Auto { Tables::Expanded } else { Tables::IfNeeded }
    }

    fn settle(&mut self, model: &Self::Model) -> Vec<Warning> {
        let ((pieces, view), sample) =
            (model.findings.layout(), model.findings.sample(self.sample));
        let settled =
            Self { k: model.k().into(), ..self.clone() }.pieces(pieces).view(view).sample(sample);
        *self = settled.dims(model.dims()).stop(self.stopping_rule());
        if let Some(annealing) = self.annealing() {
            (self.soft, self.cooling) = (true, Some(annealing.cooling));
        }
        let mut warnings = self.learning.settle(&model.plan);
        warnings.extend(model.findings.warning(model.k()));
        warnings
    }

    fn warm_start(self, model: Self::Model) -> Result<Self> {
        Ok(self.start_from(model))
    }
}

//! The run from settings to trained machines.

use training::{Context, Estimator, Examples, Result, Role, Rows, best_of, substream};

use crate::{KRbm, KRbmModel, start, train};

impl KRbm {
    /// Fails on values that are not finite, `k` outside `1..=rows`, or a setting out of range.
    pub fn fit(&self, x: &impl Rows) -> Result<KRbmModel> {
        self.fit_with(x, &Context::new())
    }

    /// [`fit`](Self::fit), run as `context` says.
    pub fn fit_with(&self, x: &impl Rows, context: &Context) -> Result<KRbmModel> {
        self.fit_examples(Examples::of(x), context)
    }
}

impl Estimator for KRbm {
    type Model = KRbmModel;
    const ROLE: Role = Role::Clusterer;

    fn fit_examples(&self, examples: Examples, context: &Context) -> Result<Self::Model> {
        let x = examples.rows;
        training::stage!("krbm");
        self.check(x)?;
        let plan = self.learning.plan(x.row_count(), self.k)?;
        context.install(|| {
            // Errors compare only at one dimension, so the first run settles it for all.
            let run = |restart: usize, best: Option<&(KRbmModel, usize)>, context: &Context| {
                let (seed, dim) = (substream(self.seed, restart as u64), best.map(|best| best.1));
                let beginning =
                    context.once(|context| start::begin(self, x, dim, &plan, seed, context))?;
                let flat_dim = beginning.flat_dim;
                Ok((train::train(self, x, beginning, plan, substream(seed, 1), context)?, flat_dim))
            };
            Ok(best_of(self.restarts, context, run, |run| run.0.history().final_error())?.0)
        })
    }

    fn settle(&mut self, model: &Self::Model) -> Vec<String> {
        let settled = self.clone().dims(model.dims()).stop(self.stopping_rule());
        *self = self.annealing().into_iter().fold(settled, Self::soft);
        self.learning.settle(model.parts().2)
    }

    fn warm_start(self, model: Self::Model) -> Result<Self> {
        Ok(self.start_from(model))
    }
}

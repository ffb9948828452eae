//! The settings of a K-RBM.

use kflats::KFlats;
use rbm_core::{Learning, Start, Visible};
use training::{Context, Error, Result, Rows, best_of, check, substream};

use crate::{Annealing, KRbmModel, start, train};

/// What ends training before the cap on epochs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// More than 99% of the rows keep their cluster. Enough for clustering.
    #[default]
    Labels,
    /// The total error is stable, which comes later. Better when the hidden features are wanted.
    Error,
}

#[derive(Clone, Debug)]
pub(crate) enum Hidden {
    FromData,
    /// One unit that stays nearly idle, so that each machine is little more than a centre.
    Idle,
    Same(usize),
    Each(Vec<usize>),
}

/// The settings of a K-RBM.
#[derive(Clone, Debug)]
pub struct KRbm {
    pub(crate) k: usize,
    pub(crate) hidden: Hidden,
    pub(crate) visible: Visible,
    pub(crate) start: Start,
    pub(crate) partition: kflats::Start,
    pub(crate) sample: usize,
    pub(crate) learning: Learning,
    pub(crate) annealing: Option<Annealing>,
    pub(crate) stop: Stop,
    pub(crate) tolerance: f64,
    pub(crate) epochs: usize,
    restarts: usize,
    pub(crate) seed: u64,
    pub(crate) earlier: Option<KRbmModel>,
}

impl KRbm {
    /// The cap on epochs, unless set.
    pub const DEFAULT_EPOCHS: usize = 100;
    /// The tolerance of [`Stop::Error`], unless set.
    pub const DEFAULT_TOLERANCE: f64 = 1e-3;

    /// `k` machines with Gaussian visible units, and a hidden size that is chosen from the data.
    pub fn new(k: usize) -> Self {
        Self {
            k,
            hidden: Hidden::FromData,
            visible: Visible::default(),
            start: Start::default(),
            partition: kflats::Start::Seeded,
            sample: KFlats::DEFAULT_SAMPLE,
            learning: Learning::new(),
            annealing: None,
            stop: Stop::default(),
            tolerance: Self::DEFAULT_TOLERANCE,
            epochs: Self::DEFAULT_EPOCHS,
            restarts: 1,
            seed: 0,
            earlier: None,
        }
    }

    /// The hidden units of every machine.
    pub fn dim(self, dim: usize) -> Self {
        Self { hidden: Hidden::Same(dim), ..self }
    }

    /// The hidden units of each of the `k` machines. The widest clusters get the largest.
    pub fn dims(self, dims: impl Into<Vec<usize>>) -> Self {
        Self { hidden: Hidden::Each(dims.into()), ..self }
    }

    /// The kind of visible units.
    pub fn visible(self, visible: Visible) -> Self {
        Self { visible, ..self }
    }

    /// Where the weights start.
    pub fn start(self, start: Start) -> Self {
        Self { start, ..self }
    }

    /// The rows that seeding looks at, raised if need be to ten for each cluster. Its time grows with
    /// their square; a cluster with only a few rows among them may be missed.
    pub fn sample(self, sample: usize) -> Self {
        Self { sample, ..self }
    }

    /// The settings of CD-1.
    pub fn learning(self, learning: Learning) -> Self {
        Self { learning, ..self }
    }

    /// Trains every machine on every row, in proportion to `exp(−error / T)`, while `T` falls.
    /// Predictions stay hard.
    pub fn soft(self, annealing: Annealing) -> Self {
        Self { annealing: Some(annealing), ..self }
    }

    /// The stopping rule.
    pub fn stop(self, stop: Stop) -> Self {
        Self { stop, ..self }
    }

    /// For [`Stop::Error`]: the share of the error by which three epochs running may each move it.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Caps the epochs of CD-1 in each run; 0 keeps the machines as they start.
    pub fn epochs(self, epochs: usize) -> Self {
        Self { epochs, ..self }
    }

    /// Seeds and trains this many times (default 1), and keeps the run with the least error.
    pub fn restarts(self, restarts: usize) -> Self {
        Self { restarts, ..self }
    }

    /// Seeds the random choices (default 0).
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Starts from the machines of `model`, whose number, sizes and units replace those set so far.
    pub fn start_from(self, model: KRbmModel) -> Self {
        Self { k: model.k(), hidden: Hidden::Each(model.dims()), earlier: Some(model), ..self }
    }

    /// Fails on values that are not finite, `k` outside `1..=rows`, or a setting out of range.
    pub fn fit(&self, x: &impl Rows) -> Result<KRbmModel> {
        self.fit_with(x, &Context::new())
    }

    /// [`fit`](Self::fit), run as `context` says.
    pub fn fit_with(&self, x: &impl Rows, context: &Context) -> Result<KRbmModel> {
        self.fit_rows(x, context)
    }

    pub(crate) fn fit_rows(&self, x: &dyn Rows, context: &Context) -> Result<KRbmModel> {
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

    fn check(&self, x: &dyn Rows) -> Result<()> {
        check::cluster_count(x, self.k)?;
        check::at_least("restarts", self.restarts, 1)?;
        check::within("tolerance", self.tolerance, 0.0..1.0, "from 0 to below 1")?;
        self.annealing.as_ref().map_or(Ok(()), Annealing::check)?;
        match &self.hidden {
            Hidden::FromData | Hidden::Idle => Ok(()),
            Hidden::Same(dim) => check::hidden_units(*dim),
            Hidden::Each(dims) if dims.len() == self.k => {
                dims.iter().copied().try_for_each(check::hidden_units)
            }
            Hidden::Each(dims) => Err(Error::setting(
                "dim",
                format!(
                    "lists {} sizes for {} machines; give one, or one for each",
                    dims.len(),
                    self.k
                ),
            )),
        }
    }
}

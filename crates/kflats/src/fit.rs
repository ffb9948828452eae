//! The run from seeding to fitted flats.

use seeding::{Asked, Flat, Pieces, Shape, View, dense_rows};
use training::{
    Context, Epoch, Estimator, Examples, Frame, History, Moments, Result, Role, Rows, Subset,
    Tables, Warning, best_of, check, lean_sample, substream,
};

use crate::assign::assigner;
use crate::model::KFlatsModel;
use crate::refine::{Limits, refine};
use crate::settings::KFlats;
use crate::start::{self, Initial};

/// Rows that give the mean error of pieces within a few percent.
const MEASURED_ROWS: usize = 2048;

impl KFlats {
    /// Fails on values that are not finite, `dim ≥ columns`, or `k` outside `1..=rows`.
    pub fn fit(&self, x: &dyn Rows) -> Result<KFlatsModel> {
        self.fit_with(x, &Context::new())
    }

    /// [`fit`](Self::fit), run as `context` says.
    pub fn fit_with(&self, x: &dyn Rows, context: &Context) -> Result<KFlatsModel> {
        self.fit_examples(Examples::of(x), context)
    }

    /// The settings of a restart. Errors compare only at one shape, so the first run settles it.
    fn after(&self, first: &KFlatsModel) -> Self {
        let settings = Self { k: first.k().into(), ..self.clone() };
        match first.findings.pieces {
            Some(_) => settings,
            None => settings.dim(first.dim()).pieces(1).view(View::Raw),
        }
    }

    fn improve(
        &self,
        x: &dyn Rows,
        frame: &Frame,
        initial: Initial,
        seed: u64,
        context: &Context,
    ) -> Result<KFlatsModel> {
        let Initial { flats, dim, seeding, findings } = initial;
        let shape = Shape { k: flats.len(), dim, is_affine: !self.through_origin };
        let limits = Limits { epochs: self.epochs, tolerance: self.tolerance };
        let history = History::default();
        let mut model =
            KFlatsModel { frame: frame.clone(), flats, dim, seeding, history, findings };
        model.history = match &model.findings.pieces {
            None => {
                let members = model.findings.members(&model.labeller(context), x, context)?;
                let members = members.as_ref().map(|rows| Subset::new(x, rows));
                let x = members.as_ref().map_or(x, |members| members);
                refine(x, frame, &mut model.flats, shape, limits, seed, context)?.0
            }
            Some(_) if self.epochs == 0 => History::default(),
            Some(pieces) => measure(x, pieces, seed, context)?,
        };
        model.checked()
    }

    /// The flats, with the seeding's graph if it is to be kept, but with no levels, and with extents
    /// only where the seeding set them. A K-RBM starts from these.
    pub fn fit_flats(
        &self,
        x: &dyn Rows,
        keeps_graph: bool,
        context: &Context,
    ) -> Result<KFlatsModel> {
        training::stage!("kflats");
        self.check(x)?;
        context.install(|| {
            if let Some(model) = &self.earlier {
                check::width(x, model.frame.columns())?;
                let initial = start::resume(self, model, x, context)?;
                return self.improve(x, &model.frame, initial, self.seed, context);
            }
            let frame = context.once(|context| {
                let moments = Moments::of(x, context)?;
                Ok(if self.through_origin { moments.about_origin() } else { moments }.frame(1.0))
            })?;
            let run = |restart: usize, best: Option<&KFlatsModel>, context: &Context| {
                let settings = best.map_or_else(|| self.clone(), |best| self.after(best));
                let seed = substream(self.seed, restart as u64);
                let mut initial = context.once(|context| {
                    start::begin(&settings, x, &frame, keeps_graph, seed, context)
                })?;
                best.iter().for_each(|best| initial.findings.follow(&best.findings));
                self.improve(x, &frame, initial, substream(seed, 1), context)
            };
            best_of(self.restarts, context, run, |model| {
                model.findings.rank(model.history.final_error())
            })
        })
    }
}

/// The history of pieces, which are fitted in one step: their error on some of the rows.
fn measure(x: &dyn Rows, pieces: &Pieces<Flat>, seed: u64, context: &Context) -> Result<History> {
    let rows = lean_sample(x, MEASURED_ROWS.min(dense_rows(x)), seed)?;
    let points = pieces.view.apply_with(&rows, context)?;
    let assigner = assigner(&pieces.frame, &pieces.components, context.chosen_backend());
    let best = assigner.tile(points.view(), 0, None)?;
    let error = best.iter().map(|best| f64::from(best.error)).sum::<f64>() / best.len() as f64;
    let mut history = History::default();
    history.epochs.push(Epoch::new(pieces.frame.unscale_squared(error), 0.0, 0));
    history.converged = true;
    context.report("kflats", 1, 1, Some(history.final_error()))?;
    Ok(history)
}

impl Estimator for KFlats {
    type Model = KFlatsModel;
    const ROLE: Role = Role::Clusterer;

    fn fit_examples(&self, examples: Examples, context: &Context) -> Result<Self::Model> {
        let (x, keeps_graph) = (examples.rows, examples.keeps_graph);
        let mut model = self.fit_flats(x, keeps_graph || self.levels, context)?;
        let asked = Asked { levels: self.levels, keeps_graph, seed: self.seed };
        let measured = model.findings.measure(&model.labeller(context), x, asked, context)?;
        model.findings.complete(measured, asked);
        Ok(model)
    }

    fn tables(&self) -> Tables {
        if self.layout().1 == View::Auto { Tables::Expanded } else { Tables::IfNeeded }
    }

    fn settle(&mut self, model: &Self::Model) -> Vec<Warning> {
        let (pieces, view) = model.findings.layout();
        (self.k, self.dim) = (model.k().into(), Some(model.dim()));
        (self.pieces, self.view) = (Some(pieces), Some(view));
        self.sample = Some(model.findings.sample(self.sample));
        model.findings.warning(model.k()).into_iter().collect()
    }

    fn warm_start(self, model: Self::Model) -> Result<Self> {
        Ok(self.start_from(model))
    }
}

//! Settings, and the run from seeding to fitted flats.

use training::{
    Context, Error, Estimator, Examples, Frame, Moments, Random, Result, Role, Rows, best_of,
    check, sample, substream,
};

use crate::KFlatsModel;
use crate::flat::{Flat, Shape};
use crate::refine::{Limits, refine};
use crate::seeding::{self, Request};

const PILOT_ROWS: usize = 1000;

training::choices! {
    /// The partition that training starts from.
    #[derive(Default)]
    pub enum Start {
        /// The best of k-means and of several spectral partitions, chosen without labels.
        #[default]
        Seeded = "seeded",
        /// k-means alone, which is much quicker, and enough when the flats only have to cover the data.
        KMeans = "kmeans",
        /// A random partition.
        Random = "random",
    }
}

/// The flats that a run starts from, with their dimension and a few words on their source.
type Beginning = (Vec<Flat>, (usize, String));

training::settings! {
    /// k q-flats: each row goes to the nearest of K affine subspaces.
    pub struct KFlats: "k q-flats" {
        /// Number of clusters; needed unless an earlier model gives it.
        k: usize = 0 => clusters(),
        /// Dimension of each flat, below the number of columns (default: chosen from the data).
        pub dim: usize => value("Q").fixed(),
        /// Fit linear subspaces rather than affine flats.
        pub through_origin: bool = false => fixed(),
        /// The partition to start from.
        pub start: Start = Start::Seeded,
        /// Rows that the seeding looks at, raised if need be to ten for each cluster.
        ///
        /// Its time grows with their square; a cluster with only a few rows among them may be missed.
        pub sample: usize = KFlats::DEFAULT_SAMPLE => value("ROWS"),
        /// Runs from different starts; the one with the least error is kept.
        pub restarts: usize = 1 => value("R"),
        /// Cap on passes over the data; 0 keeps the seeding's flats.
        pub epochs: usize = Self::DEFAULT_EPOCHS => value("N"),
        /// Stop when an epoch lowers the error by at most this share.
        pub tolerance: f64 = Self::DEFAULT_TOLERANCE => value("SHARE"),
        /// Seeds the random choices.
        pub seed: u64 = 0,
    }
    state { earlier: Option<KFlatsModel>, }
}

impl KFlats {
    /// The cap on epochs, unless set.
    pub const DEFAULT_EPOCHS: usize = 100;
    /// The tolerance, unless set.
    pub const DEFAULT_TOLERANCE: f64 = 1e-3;
    /// The rows that seeding looks at, unless set.
    pub const DEFAULT_SAMPLE: usize = 10_000;

    /// `k` affine flats, of a dimension that is chosen from the data.
    pub fn new(k: usize) -> Self {
        Self::default().k(k)
    }

    /// Makes a single run from the flats of `model`, whose number and dimension replace those set so far.
    pub fn start_from(self, model: KFlatsModel) -> Self {
        let through_origin = model.anchors().iter().all(|&v| v == 0.0) && model.dim() > 0;
        Self { k: model.k(), dim: Some(model.dim()), through_origin, earlier: Some(model), ..self }
    }

    /// Fails on values that are not finite, `dim ≥ columns`, or `k` outside `1..=rows`.
    pub fn fit(&self, x: &impl Rows) -> Result<KFlatsModel> {
        self.fit_with(x, &Context::new())
    }

    /// [`fit`](Self::fit), run as `context` says.
    pub fn fit_with(&self, x: &impl Rows, context: &Context) -> Result<KFlatsModel> {
        self.fit_examples(Examples::of(x), context)
    }

    fn check(&self, x: &dyn Rows) -> Result<()> {
        check::cluster_count(x, self.k)?;
        check::at_least("restarts", self.restarts, 1)?;
        check::within("tolerance", self.tolerance, 0.0..1.0, "from 0 to below 1")?;
        let (least, columns) = (usize::from(self.through_origin), x.column_count());
        let dim = self.dim.unwrap_or(least);
        if dim >= columns {
            let problem = format!(
                "is {dim}, but the data has {columns} columns: such a flat holds every row; ask for less"
            );
            return Err(Error::setting("dim", problem));
        }
        check::at_least("dim", dim, least)
    }

    fn begin(
        &self,
        x: &dyn Rows,
        frame: &Frame,
        dim: Option<usize>,
        seed: u64,
        context: &Context,
    ) -> Result<Beginning> {
        training::stage!("seeding");
        let mut random = Random::new(seed);
        // Very wide rows are sampled more thinly, to keep the sample near 64 MB.
        let count = self.sample.min(((1 << 24) / x.column_count()).max(500)).max(10 * self.k);

        let origin = frame
            .centre
            .iter()
            .map(|centre| -f64::from(*centre) * f64::from(frame.scale))
            .collect();
        let request =
            Request { k: self.k, dim, is_affine: !self.through_origin, start: self.start, origin };
        let mut search = |count: usize| {
            let rows = frame.standardise(sample(x, count, random.seed())?.view());
            seeding::partition(rows.view(), &request, random.seed(), context)
                .map(|seeds| (rows, seeds))
        };
        // The search is quadratic in its rows, and clear cases need few: a small sample goes first.
        let few = PILOT_ROWS.max(self.k * (4 * dim.unwrap_or(0)).max(60));
        let has_pilot =
            self.start == Start::Seeded && self.k > 1 && 3 * few <= count.min(x.row_count());
        let pilot = has_pilot.then(|| search(few)).transpose()?.filter(|(_, seeds)| seeds.is_clear);
        let (rows, seeds) = pilot.map_or_else(|| search(count), Ok)?;

        let shape = Shape { k: self.k, dim: seeds.dim, is_affine: !self.through_origin };
        let flats = Flat::of_parts(
            rows.view(),
            &seeds.labels,
            shape,
            random.seed(),
            context.chosen_backend(),
        )?;
        Ok((flats, (seeds.dim, seeds.name)))
    }

    fn improve(
        &self,
        x: &dyn Rows,
        frame: &Frame,
        (mut flats, (dim, seeding)): Beginning,
        seed: u64,
        context: &Context,
    ) -> Result<KFlatsModel> {
        let shape = Shape { k: flats.len(), dim, is_affine: !self.through_origin };
        let limits = Limits { epochs: self.epochs, tolerance: self.tolerance };
        let (history, _) = refine(x, frame, &mut flats, shape, limits, seed, context)?;
        KFlatsModel::from_parts(frame.clone(), flats, dim, seeding, history)
    }
}

impl Estimator for KFlats {
    type Model = KFlatsModel;
    const ROLE: Role = Role::Clusterer;

    fn fit_examples(&self, examples: Examples, context: &Context) -> Result<Self::Model> {
        let x = examples.rows;
        training::stage!("kflats");
        self.check(x)?;
        context.install(|| {
            if let Some(model) = &self.earlier {
                check::width(x, model.frame.columns())?;
                let (flats, seeding) = (model.flats.clone(), "an earlier model".into());
                return self.improve(
                    x,
                    &model.frame,
                    (flats, (model.dim, seeding)),
                    self.seed,
                    context,
                );
            }
            let frame = context.once(|context| {
                let mut moments = Moments::of(x, context)?;
                if self.through_origin {
                    moments.variance += &moments.mean.mapv(|mean| mean * mean);
                    moments.mean.fill(0.0);
                }
                Ok(moments.frame(1.0))
            })?;
            let run = |restart: usize, best: Option<&KFlatsModel>, context: &Context| {
                // Errors compare only at one dimension, so the first run settles it for all.
                let (dim, seed) =
                    (best.map(KFlatsModel::dim).or(self.dim), substream(self.seed, restart as u64));
                let beginning =
                    context.once(|context| self.begin(x, &frame, dim, seed, context))?;
                self.improve(x, &frame, beginning, substream(seed, 1), context)
            };
            best_of(self.restarts, context, run, |model| model.history.final_error())
        })
    }

    fn settle(&mut self, model: &Self::Model) -> Vec<String> {
        self.dim = Some(model.dim());
        Vec::new()
    }

    fn warm_start(self, model: Self::Model) -> Result<Self> {
        Ok(self.start_from(model))
    }
}

//! The settings of k q-flats.

use seeding::{Breadth, View};
use training::{CountOrAuto, Error, Result, Rows, check};

use crate::model::KFlatsModel;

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

impl Start {
    pub(crate) fn breadth(self) -> Breadth {
        match self {
            Self::Seeded => Breadth::Wide,
            Self::KMeans => Breadth::KMeans,
            Self::Random => Breadth::Random,
        }
    }
}

training::settings! {
    /// k q-flats: each row goes to the nearest of K affine subspaces.
    pub struct KFlats: "k q-flats" {
        /// Number of clusters, or auto; needed unless an earlier model gives it.
        pub(crate) k: CountOrAuto = 0.into() => clusters(),
        /// Dimension of each flat, below the number of columns (default: chosen from the data).
        pub dim: usize => value("Q").fixed(),
        /// Fit linear subspaces rather than affine flats.
        pub through_origin: bool = false => fixed(),
        /// The partition to start from.
        pub start: Start = Start::Seeded,
        /// The most flats for each cluster (default: chosen from the data; 1 with --dim).
        pub pieces: usize => value("N").fixed(),
        /// The coordinates in which rows are labelled (default: auto; raw with --dim).
        pub view: View => fixed(),
        /// Also keep up to four nested partitions, of which the clusters are one.
        pub levels: bool = false,
        /// Rows that the seeding looks at (default: 10000 for flats, and up to 80000 for a graph).
        ///
        /// It is raised if need be to ten for each cluster, and lowered if the rows are very wide. A
        /// cluster with only a few rows among them may be missed.
        pub sample: usize => value("ROWS"),
        /// Runs from different starts; the one with the least error is kept, or with pieces the most stable.
        pub restarts: usize = 1 => value("R"),
        /// Cap on passes over the data; 0 keeps the seeding's flats.
        pub epochs: usize = 100 => value("N"),
        /// Stop when an epoch lowers the error by at most this share.
        pub tolerance: f64 = 1e-3 => value("SHARE"),
        /// Seeds the random choices.
        pub seed: u64 = 0,
    }
    state { earlier: Option<KFlatsModel>, }
}

impl KFlats {
    /// `k` affine flats, of a dimension that is chosen from the data.
    pub fn new(k: usize) -> Self {
        Self::default().k(k.into())
    }

    /// As [`new`](Self::new), with a number of clusters that is chosen from the data too.
    pub fn auto() -> Self {
        Self::default().k(CountOrAuto(None))
    }

    /// Makes a single run from the flats of `model`, whose number and dimension replace those set so far.
    pub fn start_from(self, model: KFlatsModel) -> Self {
        let through_origin = model.anchors().iter().all(|&v| v == 0.0) && model.dim() > 0;
        Self {
            k: model.k().into(),
            dim: Some(model.dim()),
            through_origin,
            earlier: Some(model),
            ..self
        }
    }

    /// The most pieces of a cluster, unless they are to be chosen, and their view. Settings that speak
    /// of one flat for each cluster imply the paper's model.
    pub(crate) fn layout(&self) -> (Option<usize>, View) {
        match self.dim.is_some() || self.through_origin || self.start != Start::Seeded {
            true => (self.pieces.or(Some(1)), self.view.unwrap_or(View::Raw)),
            false => (self.pieces, self.view.unwrap_or(View::Auto)),
        }
    }

    pub(crate) fn check(&self, x: &dyn Rows) -> Result<()> {
        check::cluster_count(x, self.k.0.unwrap_or(1))?;
        check::at_least("pieces", self.pieces.unwrap_or(1), 1)?;
        check::at_least("restarts", self.restarts, 1)?;
        check::between("tolerance", self.tolerance, 0.0..1.0)?;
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
}

//! The settings of a K-RBM.

use rbm_core::{Learning, Start, Visible};
use seeding::View;
use training::serde_json::Value;
use training::{CountOrAuto, Error, Form, Result, Rows, Setting, check, spelling};

use crate::KRbmModel;
use crate::soft::Annealing;

const USUAL_COOLING: f32 = 0.8;

training::choices! {
    /// What ends training before the cap on epochs.
    #[derive(Default)]
    pub enum Stop {
        /// More than 99% of the rows keep their cluster. Enough for clustering.
        #[default]
        Labels = "labels",
        /// The total error is stable, which comes later. Better when the hidden features are wanted.
        Error = "error",
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Hidden {
    FromData,
    /// One unit that stays nearly idle, so that each machine is little more than a centre.
    Idle,
    Same(usize),
    Each(Vec<usize>),
}

impl Setting for Hidden {
    fn form() -> Form {
        Form::List
    }

    fn parse(text: &str) -> Result<Self, String> {
        Vec::parse(text)
            .map(|dims| if let [dim] = dims[..] { Self::Same(dim) } else { Self::Each(dims) })
    }

    fn to_json(&self) -> Value {
        match self {
            Self::FromData | Self::Idle => Value::Null,
            Self::Same(dim) => dim.to_json(),
            Self::Each(dims) if dims.windows(2).all(|pair| pair[0] == pair[1]) => {
                dims.first().copied().to_json()
            }
            Self::Each(dims) => dims.to_json(),
        }
    }
}

training::settings! {
    /// K-RBMs: each row goes to the RBM that reconstructs it best.
    pub struct KRbm: "K-RBM" {
        /// Number of clusters, or auto; needed unless an earlier model gives it.
        pub(crate) k: CountOrAuto = 0.into() => clusters(),
        /// Hidden units of each RBM: one number, or K with commas between (default: chosen from the data).
        pub(crate) hidden: Hidden = Hidden::FromData => named("dim").value("J").fixed(),
        /// What ends training (default: labels; error for words, classes or a random start).
        pub stop: Stop,
        /// Train every RBM on every row, in proportion to exp(-error / T).
        pub soft: bool = false,
        /// The first T, in the data's squared units; implies soft training (default: from the gaps between errors).
        pub temperature: f32 => value("T"),
        /// Factor on T after each epoch; implies soft training (default 0.8).
        pub cooling: f32 => value("FACTOR"),
        /// The most RBMs for each cluster (default: chosen from the data; 1 with --dim).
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
        /// The kind of visible units.
        pub visible: Visible = Visible::Gaussian => fixed(),
        /// Where the weights start.
        pub start: Start = Start::Seeded,
        /// Cap on passes over the data; 0 keeps the machines as they start.
        pub epochs: usize = 100 => value("N"),
        /// The error is stable once three epochs each move it by at most this share.
        pub tolerance: f64 = 1e-3 => value("SHARE"),
        /// Seeds the random choices.
        pub seed: u64 = 0,
    }
    including { learning: Learning, }
    state { partition: kflats::Start, earlier: Option<KRbmModel>, }
}

impl KRbm {
    /// `k` machines with Gaussian visible units, and a hidden size that is chosen from the data.
    pub fn new(k: usize) -> Self {
        Self::default().k(k.into())
    }

    /// As [`new`](Self::new), with a number of clusters that is chosen from the data too.
    pub fn auto() -> Self {
        Self::default().k(CountOrAuto(None))
    }

    /// The hidden units of every machine.
    pub fn dim(self, dim: usize) -> Self {
        Self { hidden: Hidden::Same(dim), ..self }
    }

    /// The hidden units of each of the `k` machines. The widest clusters get the largest.
    pub fn dims(self, dims: impl Into<Vec<usize>>) -> Self {
        Self { hidden: Hidden::Each(dims.into()), ..self }
    }

    /// The settings of CD-1.
    pub fn learning(self, learning: Learning) -> Self {
        Self { learning, ..self }
    }

    pub(crate) fn annealing(&self) -> Option<Annealing> {
        let Self { soft, temperature, cooling, .. } = *self;
        (soft || temperature.or(cooling).is_some())
            .then(|| Annealing { temperature, cooling: cooling.unwrap_or(USUAL_COOLING) })
    }

    /// The most pieces of a cluster, unless they are to be chosen, and their view. Settings that speak
    /// of one machine for each cluster imply the paper's model.
    pub(crate) fn layout(&self) -> (Option<usize>, View) {
        let is_plain = !matches!(self.hidden, Hidden::FromData)
            || self.annealing().is_some()
            || self.visible == Visible::Binary
            || self.start == Start::Random;
        match is_plain {
            true => (self.pieces.or(Some(1)), self.view.unwrap_or(View::Raw)),
            false => (self.pieces, self.view.unwrap_or(View::Auto)),
        }
    }

    /// The same settings for one machine in each cluster, on the raw rows, unless they say otherwise.
    pub(crate) fn without_pieces(&self) -> Self {
        self.clone().pieces(self.pieces.unwrap_or(1)).view(self.view.unwrap_or(View::Raw))
    }

    /// From random weights, labels hold still before anything is learnt.
    pub(crate) fn stopping_rule(&self) -> Stop {
        self.stop.unwrap_or(if self.start == Start::Random { Stop::Error } else { Stop::Labels })
    }

    /// The same settings for a use that needs settled weights, and not only settled labels.
    pub(crate) fn for_weights(&self) -> Self {
        self.clone().stop(self.stop.unwrap_or(Stop::Error))
    }

    /// Starts from the machines of `model`, whose number, sizes and units replace those set so far.
    pub fn start_from(self, model: KRbmModel) -> Self {
        Self {
            k: model.k().into(),
            hidden: Hidden::Each(model.dims()),
            earlier: Some(model),
            ..self
        }
    }

    pub(crate) fn check(&self, x: &dyn Rows) -> Result<()> {
        check::cluster_count(x, self.k.0.unwrap_or(1))?;
        check::at_least("pieces", self.pieces.unwrap_or(1), 1)?;
        check::at_least("restarts", self.restarts, 1)?;
        check::between("tolerance", self.tolerance, 0.0..1.0)?;
        self.annealing().as_ref().map_or(Ok(()), Annealing::check)?;
        match &self.hidden {
            Hidden::FromData | Hidden::Idle => Ok(()),
            Hidden::Same(dim) => check::hidden_units(*dim),
            Hidden::Each(dims) if Some(dims.len()) == self.k.0 => {
                dims.iter().copied().try_for_each(check::hidden_units)
            }
            Hidden::Each(dims) => {
                let (sizes, k) = (dims.len(), spelling(&self.k.to_json()));
                let problem =
                    format!("lists {sizes} sizes for {k} machines; give one, or one for each");
                Err(Error::setting("dim", problem))
            }
        }
    }
}

//! The settings of the classifiers.

use clap::{Args, ValueEnum};
use classify::{Join, LinearSvm, Solver};
use kflats::KFlatsClassifier;
use kmetrics::{Chosen, KMetrics};
use krbm::{KRbm, KRbmClassifier};
use serde::Serialize;

use super::{CdOptions, SetSome};

/// How restarts are joined.
#[derive(Clone, Copy, Debug, Default, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum JoinRule {
    /// The mean of their scores
    #[default]
    Average,
    /// A majority vote, as in the paper
    Vote,
}

/// The settings of k-metrics.
#[derive(Args, Clone, Debug, Default, Serialize)]
#[command(next_help_heading = "k-metrics (unset values are chosen from the data)", about = None, long_about = None)]
pub struct KMetricsOptions {
    /// Metrics for each class
    #[arg(short, long)]
    pub k: Option<usize>,
    /// Rows of each metric
    #[arg(long, value_name = "Q")]
    pub dim: Option<usize>,
    /// The coordinate appended to each row, as a multiple of their typical length
    #[arg(long, value_name = "VALUE")]
    pub constant: Option<f32>,
    /// μ₁, which a row's score in its own class should exceed (default 1.05)
    #[arg(long, value_name = "MU1")]
    pub own_margin: Option<f32>,
    /// μ₂, which its scores in other classes should stay under
    #[arg(long, value_name = "MU2")]
    pub other_margin: Option<f32>,
    /// α₁, the weight of falling short of μ₁
    #[arg(long, value_name = "ALPHA1")]
    pub own_weight: Option<f32>,
    /// α₂, the weight of exceeding μ₂ (default 1)
    #[arg(long, value_name = "ALPHA2")]
    pub other_weight: Option<f32>,
    /// The first step for each row; it falls to 0
    #[arg(long)]
    pub rate: Option<f32>,
    /// Length of the noise that training adds to each unit row
    #[arg(long, value_name = "LENGTH")]
    pub noise: Option<f32>,
    /// How far training moves a unit row against its margin; with --noise 0, 0 is the paper's energy
    #[arg(long, value_name = "LENGTH")]
    pub push: Option<f32>,
    /// Passes over the rows
    #[arg(long, value_name = "N")]
    pub epochs: Option<usize>,
    /// Models from different starts, which are joined (default 1)
    #[arg(long, value_name = "R")]
    pub restarts: Option<usize>,
    /// How restarts are joined
    #[arg(long, value_enum, default_value_t)]
    pub join: JoinRule,
    /// Hold this share of the rows out of training, and record their error after each pass
    #[arg(long, value_name = "SHARE")]
    pub validation: Option<f32>,
}

impl KMetricsOptions {
    pub(crate) fn settings(&self, seed: u64) -> KMetrics {
        let join = match self.join {
            JoinRule::Average => Join::Average,
            JoinRule::Vote => Join::Vote,
        };
        KMetrics::new()
            .set_some(self.k, KMetrics::k)
            .set_some(self.dim, KMetrics::dim)
            .set_some(self.own_margin, KMetrics::own_margin)
            .set_some(self.other_margin, KMetrics::other_margin)
            .set_some(self.own_weight, KMetrics::own_weight)
            .set_some(self.other_weight, KMetrics::other_weight)
            .set_some(self.rate, KMetrics::rate)
            .set_some(self.noise, KMetrics::noise)
            .set_some(self.push, KMetrics::push)
            .set_some(self.constant, KMetrics::constant)
            .set_some(self.epochs, KMetrics::epochs)
            .set_some(self.restarts, KMetrics::restarts)
            .set_some(self.validation, KMetrics::validation)
            .join(join)
            .seed(seed)
    }

    pub(crate) fn record(&mut self, chosen: &Chosen) {
        (self.k, self.dim) = (Some(chosen.k), Some(chosen.dim));
        (self.own_margin, self.other_margin) = (Some(chosen.own_margin), Some(chosen.other_margin));
        (self.own_weight, self.other_weight) = (Some(chosen.own_weight), Some(chosen.other_weight));
        (self.rate, self.noise) = (Some(chosen.rate), Some(chosen.noise));
        (self.constant, self.push) = (Some(chosen.constant), Some(chosen.push));
        (self.epochs, self.restarts) = (Some(chosen.epochs), Some(chosen.restarts));
    }
}

/// The subspaces of each class.
#[derive(Args, Clone, Debug, Default, Serialize)]
#[command(next_help_heading = "Subspaces", about = None, long_about = None)]
pub struct Subspaces {
    /// Subspaces for each class (default: from the data's shape)
    #[arg(short, long)]
    pub k: Option<usize>,
    /// Dimension of each, or its hidden units (default: from the data's shape)
    #[arg(long, value_name = "Q")]
    pub dim: Option<usize>,
    /// Fits of each class; the one with the least error is kept (default 1)
    #[arg(long, value_name = "R")]
    pub restarts: Option<usize>,
}

/// The settings of supervised k q-flats.
#[derive(Args, Clone, Debug, Default, Serialize)]
#[command(about = None, long_about = None)]
pub struct KFlatsClassifierOptions {
    /// The flats of each class.
    #[command(flatten)]
    #[serde(flatten)]
    pub subspaces: Subspaces,
    /// Fit linear subspaces rather than affine flats
    #[arg(long)]
    pub through_origin: bool,
}

impl KFlatsClassifierOptions {
    pub(crate) fn settings(&mut self, seed: u64) -> KFlatsClassifier {
        KFlatsClassifier::new()
            .set_some(self.subspaces.k, KFlatsClassifier::k)
            .set_some(self.subspaces.dim, KFlatsClassifier::dim)
            .restarts(*self.subspaces.restarts.get_or_insert(1))
            .through_origin(self.through_origin)
            .seed(seed)
    }
}

/// The settings of supervised K-RBMs.
#[derive(Args, Clone, Debug, Default, Serialize)]
#[command(about = None, long_about = None)]
pub struct KRbmClassifierOptions {
    /// The machines of each class.
    #[command(flatten)]
    #[serde(flatten)]
    pub subspaces: Subspaces,
    /// The settings of CD-1.
    #[command(flatten)]
    #[serde(flatten)]
    pub cd: CdOptions,
}

impl KRbmClassifierOptions {
    pub(crate) fn settings(&mut self, seed: u64) -> KRbmClassifier {
        let each = self
            .cd
            .apply(KRbm::new(1))
            .stop(krbm::Stop::Error)
            .restarts(*self.subspaces.restarts.get_or_insert(1));
        KRbmClassifier::like(each)
            .set_some(self.subspaces.k, KRbmClassifier::k)
            .set_some(self.subspaces.dim, KRbmClassifier::dim)
            .seed(seed)
    }
}

/// How the SVM is solved.
#[derive(Clone, Copy, Debug, Default, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum SvmSolver {
    /// Dual coordinate descent
    #[default]
    Dual,
    /// Stochastic sub-gradient descent, as in the K-RBM paper
    Pegasos,
}

/// The settings of the linear SVM.
#[derive(Args, Clone, Debug, Default, Serialize)]
#[command(next_help_heading = "Linear SVM", about = None, long_about = None)]
pub struct SvmOptions {
    /// The cost of margin errors, for rows of mean squared length 1 (default: chosen by validation)
    #[arg(short, long, value_name = "C")]
    pub cost: Option<f32>,
    /// The solver
    #[arg(long, value_enum, default_value_t)]
    pub solver: SvmSolver,
    /// Passes over the rows: the dual solver's cap (default 300), or those of Pegasos (50)
    #[arg(long, value_name = "N")]
    pub epochs: Option<usize>,
}

impl SvmOptions {
    pub(crate) fn settings(&self, seed: u64) -> LinearSvm {
        let solver = match self.solver {
            SvmSolver::Dual => Solver::Dual,
            SvmSolver::Pegasos => Solver::Pegasos,
        };
        LinearSvm::new()
            .set_some(self.cost, LinearSvm::cost)
            .set_some(self.epochs, LinearSvm::epochs)
            .solver(solver)
            .seed(seed)
    }
}

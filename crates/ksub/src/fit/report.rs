//! What a fit gives.

use naming::Group;
use serde::{Serialize, Serializer};
use training::{Fields, Warning, WarningKind};

use super::cross_validation::OutOfFold;
use crate::names::Level;
use crate::pipeline::{Pipeline, TrainingSummary};
use crate::predict::evaluation::Evaluation;
use crate::predict::prediction::Prediction;

/// The result of [`Trainer::fit`](crate::Trainer::fit).
#[derive(Debug)]
#[non_exhaustive]
pub struct Fit<'a> {
    /// The model, with all that comes before it.
    pub pipeline: Pipeline,
    /// How the fit went.
    pub report: FitReport,
    /// The pipeline's answers for its training data. A classifier has none.
    pub prediction: Option<Prediction<'a>>,
    /// A classifier's answers for its training rows, if it was cross-validated.
    pub out_of_fold: Option<OutOfFold>,
}

/// How a fit went. It serialises as the object that `--json` prints.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FitReport {
    /// The method's name.
    pub method: &'static str,
    /// Every setting, with the value that was used.
    pub settings: Fields,
    /// The rows or images that were given.
    pub rows: usize,
    /// The images that could not be used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skipped: Option<usize>,
    /// See [`Pipeline::columns`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub columns: Option<usize>,
    /// The rows without labels, among those or given besides.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unlabelled_rows: Option<usize>,
    /// The number of a classifier's classes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub classes: Option<usize>,
    /// How training went.
    #[serde(flatten)]
    pub training: TrainingSummary,
    /// The figures of the training rows' clusters, or those of a classifier's cross-validation.
    #[serde(flatten)]
    pub evaluation: Evaluation,
    /// The rows that belong to no cluster, if they were [counted](crate::Trainer::strays).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strays: Option<usize>,
    /// See [`Pipeline::groups`].
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<Group>,
    /// See [`Pipeline::levels`].
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub levels: Vec<Level>,
    /// The time that each part took.
    pub seconds: Seconds,
    /// What may make the model wrong. Those of reading are with the [data](crate::Data::warnings).
    #[serde(serialize_with = "without_epoch_cap")]
    pub warnings: Vec<Warning>,
}

/// Seconds of wall time.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Seconds {
    /// Reading the data.
    pub read: f64,
    /// The fit on all rows.
    pub fit: f64,
    /// Labelling the training rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub predict: Option<f64>,
    /// Their levels, names, strays and map.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub describe: Option<f64>,
}

/// JSON tells of the cap under `converged`.
fn without_epoch_cap<S: Serializer>(warnings: &[Warning], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(warnings.iter().filter(|warning| warning.kind != WarningKind::EpochCap))
}

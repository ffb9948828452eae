//! The figures of a prediction, against known labels if there are any.

use dataio::Labels;
use evaluate::{Confusion, Contingency};
use serde_json::json;

use crate::{Error, Fields, Pipeline, Prediction, Result, fields};

const LISTED_CONFUSIONS: usize = 10;
const LISTED_UNSEEN: usize = 5;

/// How well a pipeline did on some rows.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Evaluation {
    /// The figures, with rates as fractions.
    pub figures: Fields,
    /// What the reader of the figures should know.
    pub warnings: Vec<String>,
}

impl Pipeline {
    /// Scores `prediction`. Clusters are matched one to one with the classes of `truth`.
    pub fn evaluate(&self, prediction: &Prediction, truth: Option<&Labels>) -> Result<Evaluation> {
        let ids = prediction.labels.ids();
        if self.is_classifier() {
            let missing = || {
                Error::Unsupported(
                    "a classifier is scored against labels; give --labels or --label-column".into(),
                )
            };
            return score_classes(&self.names, ids, truth.ok_or_else(missing)?);
        }
        let mut figures =
            fields(json!({ "reconstruction_error": prediction.reconstruction_error }));
        if self.gives_labels() {
            figures =
                score_clusters(&prediction.labels, truth)?.into_iter().chain(figures).collect();
        }
        Ok(Evaluation { figures, warnings: Vec::new() })
    }
}

/// The sizes of `clusters`, and their agreement with the classes of `truth` if there are any.
pub fn score_clusters(clusters: &Labels, truth: Option<&Labels>) -> Result<Fields> {
    let table = truth.map(|truth| Contingency::new(truth.ids(), clusters.ids())).transpose()?;
    let mut sizes = vec![0_usize; clusters.names().len()];
    clusters.ids().iter().for_each(|&id| sizes[id] += 1);
    Ok(fields(json!({
        "error": table.as_ref().map(Contingency::clustering_error),
        "nmi": table.as_ref().map(Contingency::nmi),
        "ari": table.as_ref().map(Contingency::ari),
        "clusters_used": sizes.iter().filter(|&&size| size > 0).count(),
        "cluster_sizes": sizes,
    })))
}

/// Scores `predicted`, which index a model's `classes`. A class that it never saw counts as wrong.
pub(crate) fn score_classes(
    classes: &[String],
    predicted: &[usize],
    truth: &Labels,
) -> Result<Evaluation> {
    // Unseen classes are numbered after the model's own.
    let known = truth.ids_among(classes).into_iter().zip(truth.ids());
    let ids: Vec<usize> = known.map(|(known, own)| known.unwrap_or(classes.len() + own)).collect();
    let name = |id: usize| classes.get(id).unwrap_or_else(|| &truth.names()[id - classes.len()]);
    let confusion = Confusion::new(&ids, predicted)?;
    let accuracies = confusion.class_accuracies();

    let unseen: Vec<String> = accuracies
        .iter()
        .filter(|(id, _)| *id >= classes.len())
        .map(|(id, _)| format!("{:?}", name(*id)))
        .collect();
    let warning = (!unseen.is_empty()).then(|| {
        let (rows, more) = (ids.iter().filter(|&&id| id >= classes.len()).count(), if unseen.len() > LISTED_UNSEEN { ", …" } else { "" });
        let listed = unseen[..unseen.len().min(LISTED_UNSEEN)].join(", ");
        format!("{rows} rows have labels that were never seen in training ({listed}{more}); they count as wrong")
    });
    let by_class =
        accuracies.iter().map(|&(id, accuracy)| json!({ "class": name(id), "accuracy": accuracy }));
    let worst = confusion.mistakes().into_iter().take(LISTED_CONFUSIONS);
    let worst = worst.map(|mistake| json!({ "class": name(mistake.truth), "taken_for": name(mistake.predicted), "rows": mistake.count }));
    let figures = fields(json!({
        "error": confusion.error(),
        "mean_class_accuracy": confusion.mean_class_accuracy(),
        "class_accuracy": by_class.collect::<Vec<_>>(),
        "worst_confusions": worst.collect::<Vec<_>>(),
    }));
    Ok(Evaluation { figures, warnings: warning.into_iter().collect() })
}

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
        let mut figures = Fields::new();
        if let Some(truth) = truth.filter(|_| self.gives_labels()) {
            let table = Contingency::new(truth.ids(), ids)?;
            figures = fields(
                json!({ "error": table.clustering_error(), "nmi": table.nmi(), "ari": table.ari() }),
            );
        }
        let mut sizes = vec![0_usize; self.names.len()];
        ids.iter().for_each(|&id| sizes[id] += 1);
        figures.extend(fields(json!({
            "reconstruction_error": prediction.reconstruction_error,
            "clusters_used": self.gives_labels().then(|| sizes.iter().filter(|&&size| size > 0).count()),
            "cluster_sizes": self.gives_labels().then_some(&sizes),
        })));
        Ok(Evaluation { figures, warnings: Vec::new() })
    }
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

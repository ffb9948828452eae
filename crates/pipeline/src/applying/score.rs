//! The figures of a prediction, against known labels if there are any.

use dataio::Labels;
use evaluate::{Confusion, Contingency, Reliability, log_loss, roc_auc};
use serde_json::json;
use training::{Context, Rows};

use crate::{Asked, Error, Fields, Pipeline, Prediction, Result, Verdict, fields};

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
    /// All that `eval` says of the rows `x`. With `truth` it scores their `prediction` and its
    /// probabilities; without, it says whether they look like the training rows.
    pub fn examine(
        &self,
        x: &dyn Rows,
        prediction: &Prediction,
        truth: Option<&Labels>,
        context: &Context,
    ) -> Result<Evaluation> {
        if truth.is_none() && self.has_novelty() {
            let own = if self.is_classifier() {
                Fields::new()
            } else {
                self.evaluate(prediction, None)?.figures
            };
            let drift = self.drift(&self.verdicts(x, Asked::NOVELTY, context)?);
            return Ok(Evaluation {
                figures: own.into_iter().chain(drift.figures).collect(),
                ..drift
            });
        }
        let mut evaluation = self.evaluate(prediction, truth)?;
        if let Some(truth) =
            truth.filter(|_| self.is_classifier() && self.has_probabilities(context))
        {
            let known = truth.ids_among(&self.names);
            let verdicts = self.verdicts(
                x,
                Asked { confidence: true, novelty: false, truth: Some(&known) },
                context,
            )?;
            evaluation.figures.extend(score_probabilities(&verdicts, &known, self.names.len())?);
        }
        Ok(evaluation)
    }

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
        "macro_f1": confusion.macro_f1(),
        "class_accuracy": by_class.collect::<Vec<_>>(),
        "worst_confusions": worst.collect::<Vec<_>>(),
    }));
    Ok(Evaluation { figures, warnings: warning.into_iter().collect() })
}

/// The figures of the probabilities behind `verdicts`, whose true classes are `known`.
pub(crate) fn score_probabilities(
    verdicts: &[Verdict],
    known: &[Option<usize>],
    classes: usize,
) -> Result<Fields> {
    let column = |measure: fn(&Verdict) -> f32| verdicts.iter().map(measure).collect::<Vec<_>>();
    let is_second: Vec<bool> = known.iter().map(|&class| class == Some(1)).collect();
    let is_binary = classes == 2 && !known.contains(&None);
    Ok(fields(json!({
        "log_loss": log_loss(&column(|verdict| verdict.of_truth))?,
        "calibration_error": reliability(verdicts)?.calibration_error(),
        "roc_auc": is_binary.then(|| roc_auc(&is_second, &column(|verdict| verdict.margin))).transpose()?.flatten(),
    })))
}

/// How far the confidence of `verdicts`, which know their true classes, can be trusted.
pub fn reliability(verdicts: &[Verdict]) -> Result<Reliability> {
    let (is_right, confidence): (Vec<bool>, Vec<f32>) = verdicts
        .iter()
        .map(|verdict| (verdict.of_truth >= verdict.confidence, verdict.confidence))
        .unzip();
    Ok(Reliability::new(&is_right, &confidence)?)
}

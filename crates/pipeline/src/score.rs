//! The figures of a prediction, against known labels if there are any.

use dataio::Labels;
use evaluate::Contingency;
use serde_json::json;

use crate::{Fields, Pipeline, Prediction, Result, fields};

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
        let mut evaluation = Evaluation::default();
        let ids = prediction.labels.ids();
        if let Some(truth) = truth.filter(|_| self.gives_labels()) {
            let table = Contingency::new(truth.ids(), ids)?;
            evaluation.figures = fields(json!({ "error": table.clustering_error(), "nmi": table.nmi(), "ari": table.ari() }));
        }
        let mut sizes = vec![0_usize; self.names.len()];
        ids.iter().for_each(|&id| sizes[id] += 1);
        evaluation.figures.extend(fields(json!({
            "reconstruction_error": prediction.reconstruction_error,
            "clusters_used": self.gives_labels().then(|| sizes.iter().filter(|&&size| size > 0).count()),
            "cluster_sizes": self.gives_labels().then_some(&sizes),
        })));
        Ok(evaluation)
    }
}

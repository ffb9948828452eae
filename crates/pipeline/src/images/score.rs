//! The figures of an image classifier.

use dataio::Labels;
use evaluate::PrecisionRecall;
use imageio::Truth;
use ndarray::{Array2, Axis};
use serde_json::json;

use super::ImageClassifier;
use crate::applying::score::{score_classes, score_probabilities};
use crate::{Error, Evaluation, Result, Verdict, fields};

pub(super) fn no_classes() -> Error {
    let cure = "give a folder with a subfolder for each class, or a `path,label` list";
    Error::Unsupported(format!("the images have no classes; {cure}"))
}

impl ImageClassifier<'_> {
    /// Accuracies against single labels, or 11-point average precisions against flags. Images that
    /// were skipped, or have no class, do not count.
    pub fn evaluate(&self, scores: &Array2<f32>, truth: &Truth) -> Result<Evaluation> {
        let scored: Vec<usize> =
            (0..scores.nrows()).filter(|&image| !scores[(image, 0)].is_nan()).collect();
        match truth {
            Truth::Classes { names, ids } => {
                let (chosen, ids): (Vec<usize>, Vec<usize>) =
                    scored.iter().filter_map(|&image| Some((image, ids[image]?))).unzip();
                let (scores, truth) =
                    (scores.select(Axis(0), &chosen), Labels::new(names.clone(), ids)?);
                let predicted = training::best_classes(scores.view());
                let mut evaluation = score_classes(&self.pipeline.names, &predicted, &truth)?;
                if let Ok(shares) = self.model.svm().probabilities_of(scores) {
                    let known = truth.ids_among(&self.pipeline.names);
                    let verdicts: Vec<Verdict> = shares
                        .outer_iter()
                        .zip(&known)
                        .map(|(shares, &class)| Verdict::of(shares, class))
                        .collect();
                    evaluation.figures.extend(score_probabilities(
                        &verdicts,
                        &known,
                        shares.ncols(),
                    )?);
                }
                if chosen.len() < scored.len() {
                    evaluation.warnings.push(format!(
                        "{} images have no class, and are not counted",
                        scored.len() - chosen.len()
                    ));
                }
                Ok(evaluation)
            }
            Truth::Flags { names, flags } => {
                self.rank(&scores.select(Axis(0), &scored), names, &flags.select(Axis(0), &scored))
            }
            _ => Err(no_classes()),
        }
    }

    fn rank(
        &self,
        scores: &Array2<f32>,
        names: &[String],
        flags: &Array2<i8>,
    ) -> Result<Evaluation> {
        let (mut precisions, mut warnings) = (Vec::new(), Vec::new());
        for (name, flags) in names.iter().zip(flags.columns()) {
            let Some(class) = self.pipeline.names.iter().position(|known| known == name) else {
                warnings.push(format!("the model has no class `{name}`, which is left out"));
                continue;
            };
            let counted = flags.iter().zip(scores.column(class)).filter(|(flag, _)| **flag != 0);
            let (truth, scores): (Vec<bool>, Vec<f32>) =
                counted.map(|(&flag, &score)| (flag > 0, score)).unzip();
            match PrecisionRecall::new(&truth, &scores) {
                Ok(curve) => precisions.push((name, curve.eleven_point_average_precision())),
                Err(_) => {
                    warnings.push(format!("no image shows class `{name}`, which is left out"))
                }
            }
        }
        if precisions.is_empty() {
            return Err(Error::Unsupported(
                "no usable image shows any of the model's classes".into(),
            ));
        }
        let map = precisions.iter().map(|(_, precision)| precision).sum::<f64>()
            / precisions.len() as f64;
        let by_class = precisions
            .iter()
            .map(|(name, precision)| json!({ "class": name, "average_precision": precision }));
        let figures =
            fields(json!({ "map": map, "class_average_precision": by_class.collect::<Vec<_>>() }));
        Ok(Evaluation { figures, warnings })
    }
}

//! A classifier's figures on rows that it did not learn from.

use dataio::Labels;
use evaluate::{Split, stratified_folds};
use serde_json::Value;
use training::{Context, Subset};

use crate::applying::score::{score_classes, score_probabilities};
use crate::{Asked, Error, Evaluation, FitRequest, Pipeline, Result, TrainingSet, Verdict};

impl FitRequest {
    /// Fits the whole pipeline on all but each of so many stratified `folds`, and scores all rows
    /// together, each by the fit that left it out.
    pub fn cross_validate(
        &self,
        set: TrainingSet,
        folds: usize,
        context: &Context,
    ) -> Result<Evaluation> {
        let refuse = |problem: &str| Err(Error::Unsupported(format!("--cv {problem}")));
        let Some(labels) = self.classes(set) else {
            return refuse("scores a classifier against labels; give them, or leave it out");
        };
        if self.init.is_some() {
            return refuse(
                "cannot tell which rows the model of --init has seen; leave one of them out",
            );
        }
        let (names, rows) = (labels.names(), labels.ids().len());
        if !(2..=rows).contains(&folds) {
            return refuse(&format!("must be from 2 to the number of rows, {rows}"));
        }
        let seed = self.given.get("seed").and_then(Value::as_u64).unwrap_or(0);
        let (mut predicted, mut verdicts) = (vec![0; rows], vec![Verdict::UNKNOWN; rows]);
        for Split { train, test, .. } in stratified_folds(labels.ids(), folds, seed) {
            // A fold may lack a rare class, and so numbers the classes anew.
            let mut present: Vec<usize> = train.iter().map(|&row| labels.ids()[row]).collect();
            present.sort_unstable();
            present.dedup();
            let within = |&row: &usize| present.binary_search(&labels.ids()[row]).ok();
            let own = Labels::new(
                present.iter().map(|&class| names[class].clone()).collect(),
                train.iter().filter_map(within).collect(),
            )?;
            let weights: Option<Vec<f32>> =
                set.weights.map(|weights| train.iter().map(|&row| weights[row]).collect());
            let part = TrainingSet {
                rows: &Subset::with_missing(set.rows, &train),
                labels: Some(&own),
                weights: weights.as_deref(),
                ..set
            };
            let (pipeline, unseen) =
                (Pipeline::fit(self, part, context)?, Subset::with_missing(set.rows, &test));
            let truth: Vec<Option<usize>> = test.iter().map(within).collect();
            let found = pipeline.verdicts(
                &unseen,
                Asked { confidence: true, novelty: false, truth: Some(&truth) },
                context,
            )?;
            for ((&row, verdict), &class) in test
                .iter()
                .zip(found)
                .zip(pipeline.predict(&unseen, &context.alone())?.labels.ids())
            {
                (predicted[row], verdicts[row]) = (present[class], verdict);
            }
        }
        let mut evaluation = score_classes(names, &predicted, labels)?;
        evaluation.figures.shift_insert(0, "cv_folds".into(), folds.into());
        let known: Vec<Option<usize>> = labels.ids().iter().copied().map(Some).collect();
        evaluation.figures.extend(score_probabilities(&verdicts, &known, names.len())?);
        Ok(evaluation)
    }
}

//! The order of a fit.

use std::borrow::Cow;
use std::time::Instant;

use serde_json::json;
use training::{Context, Fields, Role, Rows, Stack, Subset, WarningKind, fields, picked};

use super::cross_validation::{OutOfFold, cross_validate};
use super::partly_labelled::PartlyLabelled;
use super::report::{Fit, FitReport, Seconds};
use super::rows::{Trained, TrainingSet, fit_rows};
use super::table::{Featurized, featurize, labelled};
use super::trainer::Trainer;
use crate::data::samples::Data;
use crate::error::{About, Result, refuse};
use crate::features::Features;
use crate::methods::method::Samples;
use crate::pipeline::Pipeline;
use crate::predict::evaluation::Evaluation;
use crate::predict::prediction::Prediction;
use crate::ranks::check_ranks_agree;
use crate::store::checkpoint::Checkpoint;
use crate::store::fingerprint;
use crate::store::provenance::Provenance;

struct Outcome<'a> {
    trained: Trained,
    /// The rows of all samples.
    features: Features<'a>,
    validation: Option<(Evaluation, OutOfFold)>,
    /// Of the last fit.
    fit_seconds: f64,
}

impl Trainer {
    /// Fits the featurizer, the preprocessing and the model. Under several ranks all get the
    /// model, and rank 0 alone its novelty, names and map, the labels and the figures.
    pub fn fit<'a>(&self, data: &'a Data, context: &Context) -> Result<Fit<'a>> {
        let context = if self.method.is_transductive { context.alone() } else { context.clone() };
        self.check()?;
        self.run(data, &context).about(data.name())
    }

    fn run<'a>(&self, data: &'a Data, context: &Context) -> Result<Fit<'a>> {
        check_ranks_agree(format!("the settings {}", json!(self.given)), context)?;
        data.check_counts()?;
        if self.checkpoint.is_some() {
            self.method.check_has_model()?;
        }
        let partly = if data.has_images() { None } else { PartlyLabelled::of(data, self)? };
        let Outcome { trained, features, validation, fit_seconds } =
            self.train(data, partly.as_ref(), context)?;
        let Trained { mut pipeline, mut warnings, graph } = trained;
        let (validation, out_of_fold) = validation.unzip();
        let out_of_fold = match (out_of_fold, &partly) {
            (Some(answers), Some(partly)) => {
                Some(answers.with_unlabelled(partly, &pipeline, &*features.rows, context)?)
            }
            (answers, _) => answers,
        };

        let is_first = context.place().0 == 0;
        if self.is_for_storing(context) {
            let earlier = self.init.as_ref().and_then(|earlier| earlier.file.as_deref());
            pipeline.provenance = Some(Provenance::of(data, earlier, context)?);
        }

        let skipped =
            warnings.iter().filter(|warning| warning.kind == WarningKind::SkippedImage).count();
        let mut prediction = (self.method.role != Role::Classifier)
            .then(|| Prediction::new(Cow::Owned(pipeline.clone()), data, features, context))
            .transpose()?;
        let (mut strays, start) = (None, Instant::now());
        if let Some(own) = prediction.as_mut().filter(|_| is_first) {
            self.finish(own, graph)?;
            pipeline = own.pipeline.clone().into_owned();
            strays = self.finds_strays.then(|| own.stray_count()).transpose()?;
        }
        let finishing = start.elapsed().as_secs_f64();
        let mut evaluation = match &prediction {
            Some(prediction) if is_first => prediction.score()?,
            _ => validation.unwrap_or_default(),
        };
        warnings.append(&mut evaluation.warnings);
        warnings.extend(evaluation.unused_clusters());
        let extra = data.extra.as_ref().map(|extra| extra.count());
        let report = FitReport {
            method: pipeline.method.name,
            settings: pipeline.settings.clone(),
            rows: data.count() + extra.filter(|_| data.has_images()).unwrap_or(0),
            skipped: data.has_images().then_some(skipped),
            columns: pipeline.columns(),
            unlabelled_rows: [extra, partly.map(|partly| partly.unlabelled.len())]
                .into_iter()
                .flatten()
                .reduce(|a, b| a + b)
                .filter(|_| !data.has_images()),
            classes: (pipeline.is_classifier() && pipeline.gives_labels())
                .then_some(pipeline.names.len()),
            training: pipeline.training_summary(),
            evaluation,
            strays,
            groups: pipeline.groups().to_vec(),
            levels: pipeline.levels().to_vec(),
            seconds: Seconds {
                read: data.read_seconds(),
                fit: fit_seconds,
                describe: (self.method.role == Role::Clusterer).then_some(finishing),
                predict: prediction.as_ref().map(Prediction::seconds),
            },
            warnings,
        };
        Ok(Fit { pipeline, report, prediction, out_of_fold })
    }

    fn train<'a>(
        &self,
        data: &'a Data,
        partly: Option<&PartlyLabelled>,
        context: &Context,
    ) -> Result<Outcome<'a>> {
        #[cfg(feature = "images")]
        if data.has_images() {
            let start = Instant::now();
            let (mut trained, features) = crate::images::fit::fit(self, data, context)?;
            let (fit_seconds, usable) = (start.elapsed().as_secs_f64(), features.usable());
            self.learn_ordinary(
                &mut trained.pipeline,
                &*features.rows_of(usable.as_deref()),
                context,
            )?;
            return Ok(Outcome { trained, features, validation: None, fit_seconds });
        }
        if self.method.samples != Samples::Rows {
            refuse!("{} takes images, not rows", self.method.name);
        }
        if let Some(name) = self.of_images.keys().next() {
            refuse!(
                "--{} is for images, and this is read as rows; leave it out",
                name.replace('_', "-")
            );
        }
        let checkpoint = self.open_checkpoint()?;
        let (is_former, start) =
            (checkpoint.as_ref().is_some_and(Checkpoint::is_former), Instant::now());
        let Featurized { featurizer, schema, features, fields, warnings } =
            featurize(self, data, partly, is_former, context)?;
        let coding = start.elapsed();

        let rows = labelled(&*features.rows, partly);
        let extra = data.extra.as_ref().map(|more| {
            let overlooks = fields.is_some() && !self.preprocessing()?.impute;
            featurizer.of_cells(more.rows_to_fit(&schema, context)?, more, &schema, overlooks)
        });
        let own = partly
            .filter(|_| self.method.is_semi_supervised && fields.is_none())
            .and_then(PartlyLabelled::to_learn_from);
        let (extra, own) =
            (extra.transpose()?, own.map(|own| Subset::with_missing(&*features.rows, own)));
        let unlabelled =
            [extra.as_ref().map(|extra| &*extra.rows), own.as_ref().map(|own| own as &dyn Rows)];
        let unlabelled = Vec::from_iter(unlabelled.into_iter().flatten());
        let unlabelled = (!unlabelled.is_empty()).then(|| Stack::new(unlabelled)).transpose()?;
        let weights =
            data.weights.as_ref().zip(partly).map(|(all, partly)| picked(all, &partly.rows));
        let numbers = data.column_numbers(&schema)?;
        let set = TrainingSet {
            rows: &*rows,
            labels: partly.map(|partly| &partly.labels).or(data.labels()),
            unlabelled: unlabelled.as_ref().map(|rows| rows as &dyn Rows),
            weights: weights.as_deref().or(data.weights.as_deref()),
            fields: fields.as_deref(),
            is_coded: featurizer.coder().is_some(),
            names: schema.names.as_deref(),
            numbers: numbers.as_deref(),
        };

        let validation = self.folds.map(|folds| cross_validate(self, set, folds, context));
        let (validation, start) = (validation.transpose()?, Instant::now());
        let fit = |context: &Context| fit_rows(self, set, context);
        let mut trained = match checkpoint {
            Some(checkpoint) => {
                let mut job = self.identify(set, context)?;
                job.extend(fingerprint::of_offsets(&schema));
                checkpoint.run(job, context, fit)
            }
            None => fit(context),
        }?;
        let fit_seconds = (coding + start.elapsed()).as_secs_f64();
        let pipeline = &mut trained.pipeline;
        (pipeline.featurizer, pipeline.schema) = (featurizer.clone(), schema.clone());
        pipeline.importance = self.importance(pipeline, set, context)?;
        let seen = Stack::new([Some(set.rows), set.unlabelled].into_iter().flatten().collect())?;
        self.learn_ordinary(pipeline, &seen, context)?;
        trained.warnings.splice(..0, warnings);
        drop((rows, extra));
        Ok(Outcome { trained, features, validation, fit_seconds })
    }

    /// Whether this rank adds what only a table or a stored model needs.
    pub(super) fn is_for_storing(&self, context: &Context) -> bool {
        context.place().0 == 0 && !self.only_labels && !self.method.is_transductive
    }

    /// What a checkpoint must match.
    fn identify(&self, set: TrainingSet, context: &Context) -> Result<Fields> {
        let of_rows = |rows| fingerprint::of_rows(rows, context);
        let mut job = fields(json!({ "method": self.method.name, "tune": self.tunes }));
        job.extend(self.complete()?);
        job.extend(fields(json!({
            "data": of_rows(set.rows)?,
            "labels": set.classes(self).map(fingerprint::of_labels),
            "unlabelled": set.unlabelled.map(of_rows).transpose()?,
            "init": self.init.as_ref().map(Pipeline::fingerprint).transpose()?,
        })));
        Ok(job)
    }
}

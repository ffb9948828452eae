//! A pipeline's answers for some data.

use std::borrow::Cow;
use std::time::Instant;

use dataio::Labels;
use ndarray::{Array2, ArrayView1};
use training::{Context, Output, Pass, Rows, Warning, best_classes};

use super::clusters::Found;
use super::confidence::{Confidence, confidences};
use super::matrix::blanked;
use crate::data::labels::with_gaps;
use crate::data::samples::Data;
use crate::error::{About, Result, refuse};
use crate::features::Features;
use crate::featurizer::KeptOutputs;
use crate::novelty::NoveltyRanks;
use crate::pipeline::Pipeline;

/// Each sample's label. The model's other answers are computed when they are asked for.
///
/// An image that cannot be used keeps its place, with the empty label and NaN for every number.
pub struct Prediction<'a> {
    pub(crate) pipeline: Cow<'a, Pipeline>,
    pub(crate) data: &'a Data<'a>,
    pub(crate) context: Context,
    pub(crate) features: Features<'a>,
    kept: KeptOutputs,
    /// Each sample's one best label.
    pub(crate) best: Labels,
    /// What is given out in their place, if anything.
    shown: Option<Labels>,
    pub(crate) found: Found,
    reconstruction_error: Option<f64>,
    seconds: f64,
}

impl Pipeline {
    /// Labels each sample of `data`.
    pub fn predict<'a>(&'a self, data: &'a Data, context: &Context) -> Result<Prediction<'a>> {
        let features = self.features(data, context)?;
        Prediction::new(Cow::Borrowed(self), data, features, context).about(data.name())
    }

    /// One of the model's matrices for `data`, in memory. The [features](Output::Features) of
    /// images are the rows that the featurizer makes of them.
    pub fn output(&self, output: Output, data: &Data, context: &Context) -> Result<Array2<f32>> {
        let features = self.features(data, context)?;
        let kept = match output {
            Output::Features => Vec::new(),
            _ => self.featurizer.kept_outputs(&features, context)?,
        };
        let rows = self.streamed_output(output, &features, &kept, context)?;
        collected(&rows, context).about(data.name())
    }

    /// For each sample, the share of the training samples that were more ordinary.
    pub fn novelty(&self, data: &Data, context: &Context) -> Result<Vec<f32>> {
        if !self.has_novelty() {
            refuse!(
                "the model has no novelty; one of format version 1 gains it when it is trained again"
            );
        }
        let ranks = self.novelty_ranks(&self.features(data, context)?, context);
        Ok(ranks.about(data.name())?.iter().map(|ranks| ranks.novelty).collect())
    }

    pub(crate) fn features<'a>(&self, data: &'a Data, context: &Context) -> Result<Features<'a>> {
        self.method.check_has_model()?;
        data.check_counts().about(data.name())?;
        self.featurizer
            .features(data, &self.schema, self.overlooks_blanks(), context)
            .about(data.name())
    }

    pub(crate) fn streamed_output<'a>(
        &'a self,
        output: Output,
        features: &'a Features,
        kept: &'a KeptOutputs,
        context: &'a Context,
    ) -> Result<impl Rows + 'a> {
        let rows: Box<dyn Rows> = match kept.iter().find(|(kind, _)| *kind == output) {
            Some((_, matrix)) => Box::new(matrix),
            None if output == Output::Features && self.takes_images() => Box::new(&*features.rows),
            None => Box::new(self.matrix(output, &*features.rows, context)?),
        };
        Ok(blanked(rows, &features.skipped))
    }

    fn novelty_ranks(&self, features: &Features, context: &Context) -> Result<Vec<NoveltyRanks>> {
        let Some(novelty) = &self.novelty else {
            return Ok(vec![NoveltyRanks::UNKNOWN; features.rows.row_count()]);
        };
        training::check::width(&*features.rows, self.transform.columns())?;
        let mut ranks = novelty.rank(&self.scorer(), &*features.rows, context)?;
        features.skipped.causes().keys().for_each(|&image| ranks[image] = NoveltyRanks::UNKNOWN);
        Ok(ranks)
    }
}

impl<'a> Prediction<'a> {
    pub(crate) fn new(
        pipeline: Cow<'a, Pipeline>,
        data: &'a Data,
        features: Features<'a>,
        context: &Context,
    ) -> Result<Self> {
        let (start, names) = (Instant::now(), pipeline.names.clone());
        let kept = pipeline.featurizer.kept_outputs(&features, context)?;
        let scores = kept.iter().find(|(kind, _)| *kind == Output::Scores).map(|kept| &kept.1);
        let usable = features.usable();
        let (ids, reconstruction_error) = match (scores, &usable) {
            (Some(scores), None) => (best_classes(scores.view()), None),
            (Some(scores), Some(usable)) => {
                (best_classes(scores.select(ndarray::Axis(0), usable).view()), None)
            }
            (None, _) => pipeline.label_rows(&*features.rows_of(usable.as_deref()), context)?,
        };
        let best = match usable {
            None => Labels::new(names, ids)?,
            Some(usable) => {
                let mut all = vec![None; data.count()];
                usable.into_iter().zip(ids).for_each(|(image, id)| all[image] = Some(id));
                with_gaps(&names, all.into_iter())?
            }
        };
        let several = scores.filter(|_| pipeline.featurizer.is_multi_label());
        let shown = several.map(|scores| all_positive(&best, scores)).transpose()?;
        Ok(Self {
            pipeline,
            data,
            context: context.alone(),
            features,
            kept,
            best,
            shown,
            found: Found::default(),
            reconstruction_error,
            seconds: start.elapsed().as_secs_f64(),
        })
    }

    /// Each sample's cluster or class. A multi-label model adds, after spaces, every other class
    /// with a positive score.
    pub fn labels(&self) -> &Labels {
        self.shown.as_ref().unwrap_or(&self.best)
    }

    /// The rows' mean squared error under their own clusters, after preprocessing.
    pub fn reconstruction_error(&self) -> Option<f64> {
        self.reconstruction_error
    }

    /// The seconds that labelling took.
    pub fn seconds(&self) -> f64 {
        self.seconds
    }

    /// One for each image that was skipped, and for each column with levels that training never saw.
    pub fn warnings(&self) -> Vec<Warning> {
        [self.features.skipped.warnings(), self.features.warnings.clone()].concat()
    }

    /// One of the model's matrices, computed a block at a time as it is read.
    pub fn output(&self, output: Output) -> Result<impl Rows + '_> {
        self.pipeline.streamed_output(output, &self.features, &self.kept, &self.context)
    }

    /// How sure the model is of each label. Fails unless it has probabilities.
    pub fn confidences(&self) -> Result<Vec<Confidence>> {
        self.confidences_against(&|_| None)
    }

    /// Gives the empty label to the samples whose largest probability is below `least`, and counts them.
    pub fn withhold(&mut self, least: f32) -> Result<usize> {
        let (labels, sure) = (self.labels(), self.confidences()?);
        let is_withheld = |confidence: &Confidence| confidence.probability < least;
        let ids = labels.ids().iter().zip(&sure);
        // The empty name is there even if unused, so that an output's type does not hang on the rows.
        let ids = ids.map(|(&id, confidence)| (!is_withheld(confidence)).then_some(id));
        self.shown = Some(with_gaps(labels.names(), ids)?);
        Ok(sure.iter().filter(|confidence| is_withheld(confidence)).count())
    }

    /// One of the model's matrices, in memory.
    pub(crate) fn collected(&self, output: Output) -> Result<Array2<f32>> {
        collected(&self.output(output)?, &self.context).about(self.data.name())
    }

    pub(crate) fn confidences_against(
        &self,
        truth: &(dyn Fn(usize) -> Option<usize> + Sync),
    ) -> Result<Vec<Confidence>> {
        let probabilities = self.output(Output::Probabilities)?;
        confidences(&probabilities, truth, &self.context).about(self.data.name())
    }

    /// The same, but unknown where the model has no probabilities.
    pub(crate) fn confidences_if_any(&self) -> Result<Vec<Confidence>> {
        match self.pipeline.has_probabilities() {
            true => self.confidences(),
            false => Ok(vec![Confidence::UNKNOWN; self.data.count()]),
        }
    }

    /// Unknown where the model has no novelty.
    pub(crate) fn novelty_ranks(&self) -> Result<Vec<NoveltyRanks>> {
        self.pipeline.novelty_ranks(&self.features, &self.context).about(self.data.name())
    }
}

fn collected(answers: &dyn Rows, context: &Context) -> training::Result<Array2<f32>> {
    // Each tile prepares the model anew, so they are large.
    context.install(|| Pass::over(answers).tile_rows(1 << 15).within(context).collect())
}

/// Each image's `best` class, and then the others with a positive score.
fn all_positive(best: &Labels, scores: &Array2<f32>) -> Result<Labels> {
    let text = |(scores, &first): (ArrayView1<f32>, &usize)| {
        let is_skipped = first == scores.len();
        let others = (0..scores.len()).filter(|&class| class != first && scores[class] > 0.0);
        let classes = [first].into_iter().chain(others.filter(|_| !is_skipped));
        Vec::from_iter(classes.map(|class| best.names()[class].as_str())).join(" ")
    };
    let texts = scores.outer_iter().zip(best.ids()).map(text).collect();
    Ok(Labels::new(texts, (0..scores.nrows()).collect())?)
}

impl std::fmt::Debug for Prediction<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Prediction").field("data", self.data).finish_non_exhaustive()
    }
}

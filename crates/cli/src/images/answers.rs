//! The files that `predict` writes for whole images, whether they have classes or clusters.

use std::path::{Path, PathBuf};

use dataio::{Labels, OutputFormat, RowIds};
use ndarray::Array2;
use pipeline::images::{ImageClassifier, ImageClusterer, ImageFiles};
use pipeline::{Asked, Output, Pipeline, Verdict};
use training::Context;

use crate::failure::Outcome;
use crate::outputs::warn_of;

/// What `predict` was asked for.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub labels: Option<&'a PathBuf>,
    pub scores: Option<&'a PathBuf>,
    pub errors: Option<&'a PathBuf>,
    pub probabilities: Option<&'a PathBuf>,
    pub table: Option<&'a PathBuf>,
    pub min_confidence: Option<f32>,
}

/// A label for each image, and those of its matrices and measures that are wanted.
pub struct Answers {
    labels: Labels,
    scores: Option<Array2<f32>>,
    errors: Option<Array2<f32>>,
    probabilities: Option<Array2<f32>>,
    verdicts: Option<Vec<Verdict>>,
}

impl Wanted<'_> {
    fn needs_probabilities(&self) -> bool {
        self.probabilities.is_some() || self.min_confidence.is_some()
    }

    pub fn of_classifier(
        &self,
        classifier: ImageClassifier,
        files: &ImageFiles,
        context: &Context,
    ) -> pipeline::Result<Answers> {
        let scores = classifier.output(Output::Scores, files, context)?;
        let probabilities = || classifier.model.svm().probabilities_of(scores.clone());
        Ok(Answers {
            labels: classifier.labels(&scores)?,
            probabilities: self.needs_probabilities().then(probabilities).transpose()?,
            verdicts: self
                .table
                .map(|_| classifier.verdicts(files, Asked::ALL, context))
                .transpose()?,
            errors: None,
            scores: Some(scores),
        })
    }

    pub fn of_clusterer(
        &self,
        clusterer: ImageClusterer,
        files: &ImageFiles,
        context: &Context,
    ) -> pipeline::Result<Answers> {
        let embedded = clusterer.embed(files, context)?;
        let matrix = |is_wanted: bool, output| {
            is_wanted.then(|| clusterer.output(output, &embedded, context)).transpose()
        };
        Ok(Answers {
            labels: embedded
                .spread_labels(&clusterer.pipeline.predict(&embedded.rows, context)?.labels)?,
            scores: matrix(self.scores.is_some(), Output::Scores)?,
            errors: matrix(self.errors.is_some(), Output::Errors)?,
            probabilities: matrix(self.needs_probabilities(), Output::Probabilities)?,
            verdicts: self
                .table
                .map(|_| clusterer.verdicts(&embedded, Asked::ALL, context))
                .transpose()?,
        })
    }

    /// Returns the labels if they have no file to go to.
    pub fn write(
        &self,
        answers: Answers,
        pipeline: &Pipeline,
        files: &ImageFiles,
        context: &Context,
    ) -> Outcome<Option<Labels>> {
        let (Answers { mut labels, scores, errors, probabilities, verdicts }, names) =
            (answers, Some(pipeline.label_names()));
        if let Some((least, probabilities)) = self.min_confidence.zip(probabilities.as_ref()) {
            labels = pipeline::withhold(&labels, probabilities, least, context)?.0;
        }
        for (path, title, matrix, names) in [
            (self.probabilities, "probabilities", probabilities, names),
            (self.scores, "scores", scores, names),
            (self.errors, "errors", errors, None),
        ] {
            if let Some((path, matrix)) = path.zip(matrix) {
                dataio::write_rows(path, (title, &matrix), None, names)?;
            }
        }
        if let Some((path, verdicts)) = self.table.zip(verdicts) {
            warn_of(pipeline.gaps_in_table(context).as_slice());
            write_table(path, files, &labels, &verdicts)?;
        }
        let Some(path) = self.labels else { return Ok(self.table.is_none().then_some(labels)) };
        write_labels(path, files, &labels).map(|()| None)
    }
}

pub fn write_table(
    path: &Path,
    files: &ImageFiles,
    labels: &Labels,
    verdicts: &[Verdict],
) -> Outcome {
    let ids = RowIds::new("path", files.paths().iter().map(|path| path.to_string_lossy()));
    Ok(pipeline::write_table(path, Some(&ids), labels, verdicts)?)
}

pub fn write_labels(path: &Path, files: &ImageFiles, labels: &Labels) -> Outcome {
    Ok(match dataio::check_table_output(path, None::<&Path>)? {
        OutputFormat::Csv => imageio::write_path_labels(path, files.paths(), labels.texts()),
        _ => dataio::write_labels(path, labels),
    }?)
}

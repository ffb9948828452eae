//! `predict`, `eval` and `transform` with a model of images.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use dataio::{Labels, OutputFormat, RowIds, Source};
use imageio::{ImageSet, Truth};
use pipeline::images::{FrontEnd, ImageClassifier, ImageFiles, ObjectFinder};
use pipeline::{Asked, Output, Pipeline};
use report::Insight;
use serde_json::json;
use training::Rows;

use super::sets::{Skipping, inputs, name_skipped, open, summary};
use crate::failure::{About, Failure, Outcome};
use crate::input::Input;
use crate::outputs::{check_outputs, warn_if_dropped, warn_of};
use crate::runtime::{Runtime, timed};
use crate::summary::Summary;

/// A stored model, and the images that it is to be applied to.
pub struct OnImages<'a> {
    pipeline: &'a Pipeline,
    front_end: FrontEnd<'a>,
    model_file: &'a Path,
    images: &'a Source,
    labels: Option<&'a Source>,
    skipping: Skipping,
    runtime: &'a Runtime,
}

impl<'a> OnImages<'a> {
    pub fn new(
        pipeline: &'a Pipeline,
        front_end: FrontEnd<'a>,
        model_file: &'a Path,
        input: &'a Input,
        skipping: Skipping,
        runtime: &'a Runtime,
    ) -> Outcome<Self> {
        let (images, labels) = input.only()?;
        Ok(Self { pipeline, front_end, model_file, images, labels, skipping, runtime })
    }

    pub fn predict(&self, outputs: [Option<&PathBuf>; 5], min_confidence: Option<f32>) -> Outcome {
        let (labels, summary) =
            self.run(|set, files| match (self.front_end, outputs, min_confidence) {
                (FrontEnd::Bow(classifier), [output, scores, None, probabilities, table], _) => {
                    check_outputs(&outputs, &[], self.inputs(set))?;
                    self.write_labels(
                        classifier,
                        files,
                        [output, scores, probabilities, table],
                        min_confidence,
                    )
                }
                (FrontEnd::Pixels(finder), [Some(folder), None, None, None, None], None) => {
                    self.write_maps(finder, set, files, folder).map(|()| None)
                }
                (FrontEnd::Bow(_), ..) => Err(self
                    .refuse("an image classifier has no reconstruction errors; ask for --scores")),
                (FrontEnd::Pixels(_), ..) => {
                    Err(self
                        .refuse("a pixel model writes only score maps; give their folder as -o"))
                }
            })?;
        summary.print_or_labels(labels.as_ref(), self.runtime)
    }

    pub fn eval(&self) -> Outcome {
        let (labels, context) = (self.labels, &self.runtime.context);
        let (figures, summary) = self.run(|set, files| match (self.front_end, labels) {
            (FrontEnd::Bow(classifier), None)
                if set.truth.classes().is_empty() && self.pipeline.has_novelty() =>
            {
                let drift =
                    self.pipeline.drift(&classifier.verdicts(files, Asked::NOVELTY, context)?);
                warn_of(&drift.warnings);
                Ok(drift.figures)
            }
            (FrontEnd::Bow(classifier), _) => {
                let given = labels.map(|source| given_truth(source, set)).transpose()?;
                let (scores, truth) = (
                    classifier.output(Output::Scores, files, context)?,
                    given.as_ref().unwrap_or(&set.truth),
                );
                let mut evaluation = classifier.evaluate(&scores, truth).about(self.images)?;
                warn_of(&evaluation.warnings);
                evaluation.figures.extend(classifier.quantisation(files, context)?);
                Ok(evaluation.figures)
            }
            (FrontEnd::Pixels(finder), Some(masks)) => {
                Ok(finder.evaluate(files, &open(masks)?.paths, context)?)
            }
            (FrontEnd::Pixels(_), None) => {
                Err(self
                    .refuse("a pixel model is scored against masks; give their folder as --labels"))
            }
        })?;
        summary.with(figures).print(self.runtime)
    }

    pub fn transform(&self, output: &Path, wants_descriptors: bool) -> Outcome {
        let (FrontEnd::Bow(classifier), context) = (self.front_end, &self.runtime.context) else {
            return Err(
                self.refuse("a pixel model has no features; `ksub predict` writes its maps")
            );
        };
        let (figures, summary) = self.run(|set, files| {
            let format = dataio::check_table_output(output, self.inputs(set))?;
            let write = |name: &str, rows: &dyn Rows, owners: (&str, &Labels)| {
                warn_if_dropped(Some(owners.0), format, output);
                dataio::write_rows(output, (name, rows), Some(owners), None)
            };
            if wants_descriptors {
                let (rows, images) = classifier.descriptors(files, context)?;
                write("descriptors", &rows, ("image", &images))?;
                return Ok(
                    json!({ "descriptors": rows.row_count(), "features": rows.column_count() }),
                );
            }
            let paths = set.paths.iter().map(|path| path.to_string_lossy().into_owned());
            let paths = Labels::new(paths.collect(), (0..set.paths.len()).collect())?;
            write("features", &classifier.features(files, context)?, ("paths", &paths))?;
            Ok(json!({ "features": self.pipeline.model().columns() }))
        })?;
        summary.with(figures).print(self.runtime)
    }

    /// The model's report on the images; `output` is where it will go.
    pub fn insight(&self, output: &Path) -> Outcome<Insight> {
        let (mut insight, context) = (Insight::of(self.pipeline), &self.runtime.context);
        self.run(|set, files| {
            dataio::check_output(output, self.inputs(set))?;
            match self.front_end {
                FrontEnd::Bow(classifier) => {
                    let given = self.labels.map(|source| given_truth(source, set)).transpose()?;
                    report::illustrate_classifier(
                        classifier,
                        &mut insight,
                        files,
                        given.as_ref().unwrap_or(&set.truth),
                        context,
                    )
                    .about(self.images)
                }
                FrontEnd::Pixels(finder) => {
                    let masks = self.labels.map(open).transpose()?;
                    Ok(report::illustrate_finder(
                        finder,
                        &mut insight,
                        files,
                        masks.as_ref().map(|masks| &masks.paths[..]),
                        context,
                    )?)
                }
            }
        })?;
        Ok(insight)
    }

    /// Runs `work` on the images, and names those that it skipped.
    fn run<T>(
        &self,
        work: impl FnOnce(&ImageSet, &ImageFiles) -> Outcome<T>,
    ) -> Outcome<(T, Summary)> {
        let (set, read) = timed(|| open(self.images))?;
        let files = self.skipping.files(&set, self.front_end.sides()?, self.runtime)?;
        let done = timed(|| work(&set, &files));
        let skipped = name_skipped(&files);
        let (result, predict) = done?;
        let seconds = json!({ "read": read, "predict": predict });
        let figures = json!({ "rows": set.paths.len(), "skipped": skipped, "seconds": seconds });
        Ok((result, summary(self.pipeline).with(figures)))
    }

    /// Returns the labels if they have no file to go to.
    fn write_labels(
        &self,
        classifier: ImageClassifier,
        files: &ImageFiles,
        [output, scores_file, probabilities_file, table]: [Option<&PathBuf>; 4],
        min_confidence: Option<f32>,
    ) -> Outcome<Option<Labels>> {
        let (context, names) = (&self.runtime.context, Some(self.pipeline.label_names()));
        let scores = classifier.output(Output::Scores, files, context)?;
        let mut labels = classifier.labels(&scores)?;
        if probabilities_file.is_some() || min_confidence.is_some() {
            let probabilities = classifier
                .model
                .svm()
                .probabilities_of(scores.clone())
                .about(self.model_file.display())?;
            if let Some(least) = min_confidence {
                labels = pipeline::withhold(&labels, &probabilities, least, context)?.0;
            }
            if let Some(path) = probabilities_file {
                dataio::write_rows(path, ("probabilities", &probabilities), None, names)?;
            }
        }
        if let Some(path) = scores_file {
            dataio::write_rows(path, ("scores", &scores), None, names)?;
        }
        if let Some(path) = table {
            warn_of(self.pipeline.gaps_in_table(context).as_slice());
            let ids = RowIds::new("path", files.paths().iter().map(|path| path.to_string_lossy()));
            pipeline::write_table(
                path,
                Some(&ids),
                &labels,
                &classifier.verdicts(files, Asked::ALL, context)?,
            )?;
        }
        let Some(output) = output else { return Ok(table.is_none().then_some(labels)) };
        match dataio::check_table_output(output, None::<&Path>)? {
            OutputFormat::Csv => imageio::write_path_labels(output, files.paths(), labels.texts())?,
            _ => dataio::write_labels(output, &labels)?,
        }
        Ok(None)
    }

    fn write_maps(
        &self,
        finder: ObjectFinder,
        set: &ImageSet,
        files: &ImageFiles,
        folder: &Path,
    ) -> Outcome {
        let maps = ObjectFinder::map_paths(&set.paths, folder)?;
        if !folder.is_dir() {
            let advice = "name a folder that exists, or a new one in a folder that does";
            fs::create_dir(folder).map_err(|error| {
                Failure::usage(format!("{}: {error}; {advice}", folder.display()))
            })?;
        }
        let read: HashSet<PathBuf> =
            self.inputs(set).filter_map(|path| path.canonicalize().ok()).collect();
        for map in &maps {
            dataio::check_output(map, map.canonicalize().ok().filter(|path| read.contains(path)))?;
        }
        Ok(finder.write_maps(files, &maps, &self.runtime.context)?)
    }

    fn inputs<'b>(&'b self, set: &'b ImageSet) -> impl Iterator<Item = &'b Path> + Clone {
        inputs(self.images, set).chain([self.model_file])
    }

    fn refuse(&self, problem: &str) -> Failure {
        Failure::usage(format!("{}: {problem}", self.model_file.display()))
    }
}

fn given_truth(source: &Source, set: &ImageSet) -> Outcome<Truth> {
    // A file of labels may name the images by their whole paths, or by any last parts of them.
    let by_ends = |parts: usize| {
        let end = |path: &PathBuf| -> PathBuf {
            path.iter().skip(path.iter().count().saturating_sub(parts)).collect()
        };
        let ends = set.paths.iter().map(|path| end(path).to_string_lossy().into_owned());
        dataio::read_labels_by_id(source, &RowIds::new("path", ends))
    };
    let depth =
        set.paths.iter().map(|path| path.iter().count()).max().filter(|_| !source.is_stdin());
    let shorter = || (1..depth.unwrap_or(0)).rev().find_map(|parts| by_ends(parts).ok());
    let labels = by_ends(usize::MAX).or_else(|error| shorter().ok_or(error))?;
    let ids = labels.ids().iter().copied().map(Some).collect();
    Ok(Truth::Classes { names: labels.names().to_vec(), ids })
}

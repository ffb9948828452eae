//! `predict`, `eval` and `transform` with a model of images.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use dataio::{Labels, Source};
use imageio::ImageSet;
use pipeline::images::{FrontEnd, ImageFiles, ObjectFinder};
use pipeline::{Asked, Output, Pipeline};
use report::Insight;
use serde_json::json;
use training::Rows;

use super::answers::Wanted;
use super::sets::{Skipping, inputs, name_skipped, open, summary, truth_if_any, truth_of};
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
        let ([labels, scores, errors, probabilities, table], context) =
            (outputs, &self.runtime.context);
        let wanted = Wanted { labels, scores, errors, probabilities, table, min_confidence };
        let (labels, summary) = self.run(|set, files| {
            let check = || check_outputs(&outputs, &[], self.inputs(set));
            let answers = match (self.front_end, outputs, min_confidence) {
                (FrontEnd::Bow(_), ..) if errors.is_some() => {
                    return Err(self.refuse(
                        "an image classifier has no reconstruction errors; ask for --scores",
                    ));
                }
                (FrontEnd::Bow(classifier), ..) => {
                    check().map(|()| wanted.of_classifier(classifier, files, context))?
                }
                (FrontEnd::Clusters(clusterer), ..) => {
                    check().map(|()| wanted.of_clusterer(clusterer, files, context))?
                }
                (FrontEnd::Pixels(finder), [Some(folder), None, None, None, None], None) => {
                    return self.write_maps(finder, set, files, folder).map(|()| None);
                }
                (FrontEnd::Pixels(_), ..) => {
                    return Err(self
                        .refuse("a pixel model writes only score maps; give their folder as -o"));
                }
            };
            wanted.write(answers.about(self.model_file.display())?, self.pipeline, files, context)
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
                let truth = truth_of(self.images, labels, set)?;
                let scores = classifier.output(Output::Scores, files, context)?;
                let mut evaluation = classifier.evaluate(&scores, &truth).about(self.images)?;
                warn_of(&evaluation.warnings);
                evaluation.figures.extend(classifier.quantisation(files, context)?);
                Ok(evaluation.figures)
            }
            (FrontEnd::Clusters(clusterer), _) => {
                let truth = truth_if_any(self.images, labels, set)?;
                let embedded = clusterer.embed(files, context).about(self.images)?;
                let prediction = self.pipeline.predict(&embedded.rows, context)?;
                let evaluation = match truth.classes() {
                    [] => self.pipeline.examine(&embedded.rows, &prediction, None, context)?,
                    _ => clusterer.evaluate(&embedded, &prediction, &truth).about(self.images)?,
                };
                warn_of(&evaluation.warnings);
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
        let context = &self.runtime.context;
        let (figures, summary) = self.run(|set, files| {
            let format = dataio::check_table_output(output, self.inputs(set))?;
            let write = |name: &str, rows: &dyn Rows, owners: (&str, &Labels)| {
                warn_if_dropped(Some(owners.0), format, output);
                dataio::write_rows(output, (name, rows), Some(owners), None)
            };
            let paths = set.paths.iter().map(|path| path.to_string_lossy().into_owned());
            let paths = Labels::new(paths.collect(), (0..set.paths.len()).collect())?;
            let write_features = |rows: &dyn Rows| {
                write("features", rows, ("paths", &paths))?;
                Ok(json!({ "features": rows.column_count() }))
            };
            match (self.front_end, wants_descriptors) {
                (FrontEnd::Bow(classifier), true) => {
                    let (rows, images) = classifier.descriptors(files, context)?;
                    write("descriptors", &rows, ("image", &images))?;
                    Ok(json!({ "descriptors": rows.row_count(), "features": rows.column_count() }))
                }
                (FrontEnd::Bow(classifier), false) => {
                    write_features(&classifier.features(files, context)?)
                }
                (FrontEnd::Clusters(_), true) => {
                    Err(self.refuse("--descriptors needs a model from `ksub train bow`"))
                }
                (FrontEnd::Clusters(clusterer), false) => {
                    let embedded = clusterer.embed(files, context).about(self.images)?;
                    write_features(&embedded.spread_rows(&embedded.rows))
                }
                (FrontEnd::Pixels(_), _) => {
                    Err(self
                        .refuse("a pixel model has no features; `ksub predict` writes its maps"))
                }
            }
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
                    let truth = truth_of(self.images, self.labels, set)?;
                    report::illustrate_classifier(classifier, &mut insight, files, &truth, context)
                        .about(self.images)
                }
                FrontEnd::Clusters(clusterer) => {
                    let truth = truth_if_any(self.images, self.labels, set)?;
                    report::illustrate_clusters(clusterer, &mut insight, files, &truth, context)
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
        let files = self.skipping.files(&set, self.front_end.intake()?, self.runtime)?;
        let done = timed(|| work(&set, &files));
        let skipped = name_skipped(&files);
        let (result, predict) = done?;
        let seconds = json!({ "read": read, "predict": predict });
        let figures = json!({ "rows": set.paths.len(), "skipped": skipped, "seconds": seconds });
        Ok((result, summary(self.pipeline).with(figures)))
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

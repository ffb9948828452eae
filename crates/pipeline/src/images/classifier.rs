//! A classifier of whole images, with its class names.

use bow::{BowModel, Solver, Subset};
use dataio::Labels;
use imageio::Truth;
use ndarray::{Array2, Axis};
use serde_json::json;
use training::{Context, Rows};

use super::rows::{DescriptorRows, FeatureRows};
use super::{BowOptions, ImageFiles, Sides};
use crate::{Error, Fields, Result, fields};

/// What `ksub train bow` makes.
#[derive(Clone, Debug)]
pub struct ImageClassifier {
    pub(crate) model: BowModel,
    pub(crate) names: Vec<String>,
    pub(crate) longest_side: usize,
    /// Whether an image may show any number of the classes.
    pub(crate) multi_label: bool,
    pub(crate) settings: Fields,
}

impl ImageClassifier {
    /// Trains on the files that can be used and have a class. Returns the model and its warnings.
    pub fn fit(
        options: &BowOptions,
        files: &ImageFiles,
        truth: &Truth,
        seed: u64,
        context: &Context,
    ) -> Result<(Self, Vec<String>)> {
        let (bow, mut warnings) = (options.settings(seed), Vec::new());
        let (model, names) = match truth {
            Truth::Classes { names, ids } => {
                let usable = files.screen(context)?;
                let (chosen, texts): (Vec<usize>, Vec<&String>) =
                    usable.iter().filter_map(|&image| Some((image, &names[ids[image]?]))).unzip();
                if chosen.is_empty() {
                    return Err(Error::Unsupported("no image with a class can be used".into()));
                }
                if chosen.len() < usable.len() {
                    warnings.push(format!(
                        "{} images have no class, and are left out",
                        usable.len() - chosen.len()
                    ));
                }
                let labels = Labels::from_texts(texts)?;
                let lost = names.iter().filter(|name| !labels.names().contains(name));
                warnings.extend(
                    lost.map(|name| format!("class `{name}` has no usable image, and is left out")),
                );
                (
                    bow.fit_with(&Subset::new(files, &chosen)?, labels.ids(), context)?,
                    labels.names().to_vec(),
                )
            }
            Truth::Flags { names, flags } => {
                let chosen = files.screen(context)?;
                let flags = flags.select(Axis(0), &chosen);
                let absent = names
                    .iter()
                    .zip(flags.columns())
                    .filter(|(_, flags)| flags.iter().all(|&flag| flag != 1));
                warnings.extend(
                    absent.map(|(name, _)| format!("no usable image shows class `{name}`")),
                );
                (
                    bow.fit_flags_with(&Subset::new(files, &chosen)?, flags.view(), context)?,
                    names.clone(),
                )
            }
            _ => return Err(super::no_classes()),
        };
        let (asked, used) = (options.recipe(), model.encoder().recipe());
        if asked.words >= used.words + used.machines.unwrap_or(1) {
            warnings.push(format!(
                "the sample of descriptors is too small for {} words; using {}",
                asked.words, used.words
            ));
        }
        if !model.svm().converged() {
            warnings.push("the SVM reached its cap on epochs; a lower -c converges sooner".into());
        }
        let (longest_side, solver) = (files.sides().longest, options.solver.unwrap_or_default());
        let mut settings = used_settings(used);
        let solver = if solver == Solver::Pegasos { "pegasos" } else { "dual" };
        settings.extend(fields(json!({ "longest_side": longest_side, "cost": model.svm().cost(), "solver": solver, "seed": seed })));
        let multi_label = matches!(truth, Truth::Flags { .. });
        Ok((Self { model, names, longest_side, multi_label, settings }, warnings))
    }

    /// The name of each class.
    pub fn label_names(&self) -> &[String] {
        &self.names
    }

    /// The values in an image's vector.
    pub fn columns(&self) -> usize {
        self.model.encoder().columns()
    }

    /// Every setting, with the value that was used.
    pub fn settings(&self) -> &Fields {
        &self.settings
    }

    /// The sizes at which it sees images.
    pub fn sides(&self) -> Result<Sides> {
        Ok(Sides { least: self.model.encoder().recipe().least_side()?, longest: self.longest_side })
    }

    /// Images × classes, higher being better; NaN for an image that is skipped.
    pub fn scores(&self, files: &ImageFiles, context: &Context) -> Result<Array2<f32>> {
        let mut scores = self.model.scores_with(files, context)?;
        super::rows::blank_skipped(scores.view_mut(), 0, files);
        Ok(scores)
    }

    /// Each image's best class, or an empty label if it was skipped. A multi-label model adds, after
    /// spaces, every other class with a positive score.
    pub fn labels(&self, scores: &Array2<f32>) -> Result<Labels> {
        let best = classify::best_classes(scores.view());
        let text = |(scores, best): (ndarray::ArrayView1<f32>, usize)| {
            let others = (0..scores.len())
                .filter(|&class| self.multi_label && class != best && scores[class] > 0.0);
            let classes = (!scores[best].is_nan()).then_some(best).into_iter().chain(others);
            classes.map(|class| self.names[class].as_str()).collect::<Vec<_>>().join(" ")
        };
        let texts: Vec<String> = scores.outer_iter().zip(best).map(text).collect();
        Ok(Labels::new(texts, (0..scores.nrows()).collect())?)
    }

    /// Each image's vector, computed as it is read; NaN for an image that is skipped.
    pub fn features<'a>(
        &'a self,
        files: &'a ImageFiles,
        context: &'a Context,
    ) -> Result<impl Rows + 'a> {
        Ok(FeatureRows { encoded: self.model.encoder().view(files, context)?, files })
    }

    /// All images' raw descriptors, computed as they are read, and the number of each one's image.
    pub fn descriptors<'a>(
        &'a self,
        files: &'a ImageFiles,
        context: &Context,
    ) -> Result<(impl Rows + 'a, Labels)> {
        let rows = DescriptorRows::new(self.model.encoder(), files, context)?;
        let images = Labels::numbered(files.paths().len(), rows.image_of_each())?;
        Ok((rows, images))
    }

    /// The words' mean quantisation errors on the files not skipped so far, where there are words.
    pub fn quantisation(&self, files: &ImageFiles, context: &Context) -> Result<Fields> {
        let errors = match self.model.encoder().quantisation_error(files, context) {
            // Flat images have no descriptors to measure.
            Err(training::Error::Setting { .. }) => None,
            other => other?,
        };
        Ok(fields(json!({
            "quantisation_error": errors.map(|errors| errors.own_space),
            "descriptor_quantisation_error": errors.map(|errors| errors.descriptor_space),
        })))
    }
}

/// The recipe under its flags' names, without the settings that its parts do not read.
fn used_settings(recipe: &bow::Recipe) -> Fields {
    use bow::{Encoding, Features, Vocabulary};
    let is_used = |key: &str| match key {
        "bin_sizes" | "root" | "least_contrast" => recipe.features == Features::Sift,
        "balance" => recipe.encoding == Encoding::Fisher,
        "patch_size" => recipe.features == Features::Patches,
        "machines" | "dim" | "soft" => recipe.vocabulary == Vocabulary::KRbm,
        "words" => recipe.encoding == Encoding::Words || recipe.vocabulary == Vocabulary::Gmm,
        "neighbours" => recipe.encoding == Encoding::Words && recipe.vocabulary != Vocabulary::Gmm,
        _ => true,
    };
    fields(recipe).into_iter().filter(|(key, _)| is_used(key)).collect()
}

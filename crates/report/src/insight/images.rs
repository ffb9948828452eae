//! The reports of the models of images.

use std::path::PathBuf;

use dataio::Labels;
use imageio::Truth;
use ndarray::{Array2, Array3, Axis};
use pipeline::images::{ImageClassifier, ImageFiles, ObjectFinder};
use pipeline::{Asked, Output, Result};
use training::{Context, Random};

use super::classes;
use super::explain::Answers;
use super::map::{MAP_ROWS, map};
use super::panels::single_figures;
use crate::{Content, Insight, Panel};

const WORDS: usize = 40;
const PATCHES: usize = 16;
const THUMBNAIL_SIDE: usize = 64;
const OVERLAYS: usize = 8;
const OBJECT_COLOUR: [f32; 3] = [255.0, 70.0, 0.0];

/// Adds a classifier's results on `files`, and the patches of its most frequent words.
pub fn illustrate_classifier(
    classifier: ImageClassifier,
    insight: &mut Insight,
    files: &ImageFiles,
    truth: &Truth,
    context: &Context,
) -> Result<()> {
    let scores = classifier.output(Output::Scores, files, context)?;
    let best = training::best_classes(scores.view());
    let scored = || (0..scores.nrows()).filter(|&image| !scores[(image, 0)].is_nan());
    let predicted = |images: &[usize]| {
        Labels::new(
            classifier.pipeline.label_names().to_vec(),
            images.iter().map(|&image| best[image]).collect(),
        )
    };
    insight.figures.insert("images".into(), scored().count().into());
    let usable = Vec::from_iter(scored());
    let panels =
        explain(classifier, files, truth, (&usable, &predicted(&usable)?), &scores, context)?;
    insight.panels.splice(..0, panels);
    if !truth.classes().is_empty() {
        insight.figures.extend(single_figures(classifier.evaluate(&scores, truth)?.figures));
        let places: Vec<_> = classifier
            .pipeline
            .label_names()
            .iter()
            .map(|name| truth.classes().iter().position(|known| known == name))
            .collect();
        if let Truth::Classes { names, ids } = truth {
            let (images, ids): (Vec<usize>, Vec<usize>) =
                scored().filter_map(|image| Some((image, ids[image]?))).unzip();
            insight.panels.push(classes::confusion(
                &Labels::new(names.clone(), ids)?,
                &predicted(&images)?,
                true,
            )?);
        }
        insight.panels.push(classes::precision_recall(
            classifier.pipeline.label_names(),
            scores.view(),
            |image, class| match truth {
                Truth::Classes { ids, .. } => Some(Some(ids[image]?) == places[class]),
                Truth::Flags { flags, .. } => Some(flags[(image, places[class]?)])
                    .filter(|&flag| flag != 0)
                    .map(|flag| flag > 0),
                _ => None,
            },
        ));
    }
    let words = classifier
        .model
        .encoder()
        .typical_patches(files, PATCHES, context)?
        .into_iter()
        .take(WORDS);
    let gallery = words.map(|word| {
        (
            format!("{} ({:.1}%)", word.number, 100.0 * word.share),
            word.patches.into_iter().map(|patch| patch.insert_axis(Axis(2))).collect(),
        )
    });
    let note = "The most frequent words or components, each with its share of the descriptors and the patches nearest to its mean.";
    insight.panels.push(Panel::new("Typical patches", note, Content::Gallery(gallery.collect())));
    Ok(())
}

/// The panels that rows have too, for the `usable` images and their `labels`.
fn explain(
    classifier: ImageClassifier,
    files: &ImageFiles,
    truth: &Truth,
    (usable, labels): (&[usize], &Labels),
    scores: &Array2<f32>,
    context: &Context,
) -> Result<Vec<Panel>> {
    let all = classifier.verdicts(files, Asked::ALL, context)?;
    let paths: Vec<_> =
        usable.iter().map(|&image| files.paths()[image].to_string_lossy()).collect();
    let answers = Answers {
        pipeline: classifier.pipeline,
        labels: labels.ids(),
        verdicts: &usable.iter().map(|&image| all[image]).collect::<Vec<_>>(),
        truth: class_names(truth, usable),
        ids: Some(paths.iter().map(|path| &**path).collect()),
        picture: &|row| thumbnail(files, usable[row]),
        columns: None,
    };
    let drawn = Random::new(0).subset(usable.len(), MAP_ROWS);
    let (images, own): (Vec<usize>, Vec<usize>) =
        drawn.iter().map(|&row| (usable[row], labels.ids()[row])).unzip();
    let mut panels = Vec::from_iter(map(
        scores.select(Axis(0), &images),
        &own,
        labels.names(),
        "by the class scores",
        context,
    )?);
    panels.push(classes::sizes(labels, "Class sizes"));
    panels.extend(answers.confidence());
    panels.push(answers.profiles()?);
    panels.extend(answers.outliers()?.into_iter().chain(answers.mistakes()));
    Ok(panels)
}

/// The class of each of `images`, if the set has one for any.
pub fn class_names<'a>(truth: &'a Truth, images: &[usize]) -> Option<Vec<Option<&'a str>>> {
    let Truth::Classes { names, ids } = truth else { return None };
    Some(images.iter().map(|&image| Some(names[ids[image]?].as_str())).collect())
}

/// The means of square blocks of an image's pixels.
pub fn thumbnail(files: &ImageFiles, image: usize) -> Option<Array3<u8>> {
    let pixels = files.portrait(image)?;
    let (height, width, _) = pixels.dim();
    let side = height.max(width).div_ceil(THUMBNAIL_SIDE).min(height.min(width)).max(1);
    let mean = |block: ndarray::ArrayView3<u8>| {
        (block.iter().map(|&level| usize::from(level)).sum::<usize>() / block.len()) as u8
    };
    Some(ndarray::Zip::from(pixels.exact_chunks((side, side, 1))).map_collect(mean))
}

/// Adds a pixel model's scores on some of `files`, and with `masks` their precision and recall.
pub fn illustrate_finder(
    finder: ObjectFinder,
    insight: &mut Insight,
    files: &ImageFiles,
    masks: Option<&[PathBuf]>,
    context: &Context,
) -> Result<()> {
    if let Some(masks) = masks {
        let figures = finder.evaluate(files, masks, context)?;
        let points = figures["curve"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|point| point["recall"].as_f64().zip(point["precision"].as_f64()));
        let content =
            Content::Lines(["recall", "precision"], vec![(String::new(), None, points.collect())]);
        insight.panels.push(Panel::new(
            "Precision and recall",
            "Of all pixels, against the masks.",
            content,
        ));
        insight.figures.extend(single_figures(figures));
    }
    let mut gallery = Vec::new();
    for index in Random::new(0).subset(files.paths().len(), OVERLAYS) {
        let Some(picture) = files.picture(index) else { continue };
        let (map, pixels) = (finder.scores(&picture, context)?, &picture.pixels);
        let levels = map.render(pixels.dim(), |score| finder.model.grey_level(score));
        let overlay =
            Array3::from_shape_fn((pixels.nrows(), pixels.ncols(), 3), |(y, x, channel)| {
                let share = ((f32::from(levels[(y, x)]) - 128.0) / 100.0).clamp(0.0, 0.7);
                (share * OBJECT_COLOUR[channel] + (1.0 - share) * f32::from(pixels[(y, x)])) as u8
            });
        let name =
            files.paths()[index].file_name().unwrap_or_default().to_string_lossy().into_owned();
        gallery.push((name, vec![picture.into_channels(), levels.insert_axis(Axis(2)), overlay]));
    }
    insight.panels.push(Panel::new(
        "Pixel scores",
        "The image, its scores, and the two together; bright or red means object.",
        Content::Gallery(gallery),
    ));
    Ok(())
}

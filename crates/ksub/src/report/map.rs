//! A map in two dimensions on which neighbours stay neighbours.

use atlas::Atlas;
use ndarray::{Array2, Axis};
use report::{Content, Layer, Map, Panel};
use training::{Random, Rows, Subset, TILE_ROWS, picked};

use super::explain::Answers;
use super::samples::scores_of;
use crate::error::Result;
use crate::novelty::Space;
use crate::predict::prediction::Prediction;

/// The most rows that are drawn, and the least that make a map.
const MOST_ROWS: usize = 200_000;
const LEAST_ROWS: usize = 16;

/// The `answers` are those for the `usable` samples.
pub fn map(prediction: &Prediction, usable: &[usize], answers: &Answers) -> Result<Option<Panel>> {
    let (pipeline, layers) = (answers.pipeline, &answers.layers);
    if usable.len() < LEAST_ROWS && !pipeline.has_map() {
        return Ok(None);
    }
    let drawn = Random::new(0).subset(usable.len(), MOST_ROWS);
    let samples = picked(usable, &drawn);
    let (places, space) = places(prediction, &samples)?;
    let strays =
        if pipeline.tells_strays() { picked(prediction.strays()?, &samples) } else { Vec::new() };
    let of_drawn = |layer: &Layer| Layer { labels: picked(&layer.labels, &drawn), ..layer.clone() };
    let map = Map {
        places: places.outer_iter().map(|place| [place[0], place[1]]).collect(),
        ids: drawn.iter().map(|&row| answers.id(row)).collect(),
        texts: answers
            .texts
            .iter()
            .flat_map(|all| drawn.iter().map(|&row| all[row].into()))
            .collect(),
        strays: (0..strays.len()).filter(|&row| strays[row]).collect(),
        layers: layers.all.iter().map(of_drawn).collect(),
        first: layers.of_labels,
    };
    let rows = match drawn.len() < usable.len() {
        true => format!("A sample of {} of the {} rows", drawn.len(), usable.len()),
        false => format!("{} rows", drawn.len()),
    };
    let grey = if map.strays.is_empty() { "" } else { " Strays are grey." };
    let note = format!(
        "{rows}, each near its neighbours {space}. Long distances mean little.{grey} Scroll to zoom, drag to move, and click a row to read about its group."
    );
    Ok(Some(Panel::new("Map", note, Content::Map(map))))
}

/// Places for the `samples`, and what makes them near.
fn places(prediction: &Prediction, samples: &[usize]) -> Result<(Array2<f32>, &'static str)> {
    let (pipeline, x) = (&*prediction.pipeline, &*prediction.features.rows);
    let fit = |points: &dyn Rows| Atlas::fit(points, None, 0, &prediction.context).map(|map| map.1);
    Ok(if pipeline.has_map() {
        (prediction.places()?.select(Axis(0), samples), "on the model's map")
    } else if !pipeline.is_classifier() {
        (prediction.draw_map(None)?.1.select(Axis(0), samples), "as the model sees them")
    } else if prediction.data.has_images() {
        (fit(&scores_of(prediction, samples)?)?, "by the class scores")
    } else {
        let few = picked(samples, &Random::new(0).subset(samples.len(), TILE_ROWS));
        let space = Space::fit(&Subset::with_missing(x, &few), pipeline.scorer().is_standardized)?;
        (fit(&space.view(Subset::with_missing(x, samples)))?, "in the data")
    })
}

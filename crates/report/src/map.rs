//! The map: its controls, its data as JSON, and the script that draws it.

use serde_json::{Value, json};

use crate::charts::rgb;
use crate::panels::{Layer, Map};
use crate::wording::shortened;

/// The characters of all texts together, and the least and the most that one is cut to.
const ALL_TEXTS: usize = 30_000_000;
const ONE_TEXT: (usize, usize) = (150, 2000);

/// The fragment that names a group's line in a table.
pub fn anchor(layer: usize, label: usize) -> String {
    format!("group-{layer}-{label}")
}

pub fn map(map: &Map) -> String {
    let longest = (ALL_TEXTS / map.places.len().max(1)).clamp(ONE_TEXT.0, ONE_TEXT.1);
    let layer = |layer: &Layer| {
        let colours = Vec::from_iter((0..layer.names.len()).map(|label| rgb(Some(label))));
        json!({"title": layer.title, "labels": layer.labels, "names": layer.names, "colours": colours})
    };
    let [x, y] = whole_numbers(&map.places);
    let data = json!({
        "x": x,
        "y": y,
        "ids": map.ids,
        "texts": Vec::from_iter(map.texts.iter().map(|text| shortened(text, longest))),
        "strays": map.strays,
        "first": map.first,
        "layers": Value::from_iter(map.layers.iter().map(layer)),
    });
    // Only `<` can end a script or start a comment in it, and in JSON it stands only within strings.
    let data = data.to_string().replace('<', "\\u003c");
    format!(include_str!("map.html"), data = data, script = include_str!("map.js"))
}

/// Both axes at one scale, from 0 to at most 65,535.
fn whole_numbers(places: &[[f32; 2]]) -> [Vec<u16>; 2] {
    let along = |axis: usize| places.iter().map(move |place| place[axis]);
    let least = [0, 1].map(|axis| along(axis).fold(f32::INFINITY, f32::min));
    let span = |axis: usize| along(axis).fold(0.0, |span, value| (value - least[axis]).max(span));
    let scale = f32::from(u16::MAX) / span(0).max(span(1));
    [0, 1].map(|axis| along(axis).map(|value| ((value - least[axis]) * scale) as u16).collect())
}

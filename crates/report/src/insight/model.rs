//! What can be said of any model, without data.

use pipeline::images::{ClusterImages, Scaling};
use pipeline::wording::flags;
use pipeline::{Pipeline, Preprocessing};
use training::{Epoch, Settings};

use crate::{Insight, Panel};

/// More curves than this cannot be told apart.
const MOST_CURVES: usize = 10;

impl Insight {
    /// A model's command and training curves.
    pub fn of(pipeline: &Pipeline) -> Self {
        let title = pipeline.method().name.into();
        Self {
            title,
            command: command(pipeline),
            provenance: pipeline.provenance().cloned(),
            panels: curves(pipeline),
            ..Self::default()
        }
    }
}

/// Capitals stand for the files.
fn command(pipeline: &Pipeline) -> String {
    let method = pipeline.method();
    let (inputs, shared) = match (method.takes_rows(), pipeline.is_classifier()) {
        (true, true) => ("DATA --labels LABELS", Preprocessing::declarations()),
        (true, false) if pipeline.front_end().is_some() => {
            ("IMAGES", [Preprocessing::declarations(), ClusterImages::declarations()].concat())
        }
        (true, false) => ("DATA", Preprocessing::declarations()),
        _ if method.name == "pixels" => {
            ("--positive IMAGES --negative OTHERS", Scaling::declarations())
        }
        _ => ("IMAGES", Scaling::declarations()),
    };
    let flags = flags(&[(method.declarations)(), shared].concat(), pipeline.settings());
    format!("ksub {} {inputs} {} --model MODEL", method.command, flags.join(" "))
}

fn curves(pipeline: &Pipeline) -> Vec<Panel> {
    let (histories, objective) = (pipeline.model().histories(), pipeline.model().objective());
    let series = |figure: fn(&Epoch) -> Option<f64>| {
        let name = |index: usize| {
            if histories.len() > 1 { pipeline.label_names()[index].clone() } else { String::new() }
        };
        histories
            .iter()
            .take(MOST_CURVES)
            .enumerate()
            .map(|(index, history)| {
                (name(index), history.epochs.iter().filter_map(figure).collect())
            })
            .collect()
    };
    let panels = [
        Panel::by_epoch(
            "Training curve",
            "The mean over the training rows.",
            objective,
            series(|epoch| Some(epoch.error)),
        ),
        Panel::by_epoch(
            "Validation error",
            "On the rows that were held out of training.",
            "error, %",
            series(|epoch| Some(100.0 * epoch.validation_error?)),
        ),
    ];
    panels.into_iter().flatten().collect()
}

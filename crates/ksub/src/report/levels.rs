//! The partitions that a page tells of: the labels, a model's levels, and the true classes.

use naming::Group;
use report::{Cell, Content, Layer, Panel};
use training::picked;

use super::explain::{Answers, MOST_LABELS, largest_first, tally};
use crate::error::Result;
use crate::predict::prediction::Prediction;

const EXAMPLES: usize = 4;

/// Partitions of the usable samples.
pub struct Layers {
    /// The model's, from the coarsest on, and then the true classes.
    pub all: Vec<Layer>,
    /// The one of them that is the labels.
    pub of_labels: usize,
    /// The groups of each of the model's; none where they have no telling names.
    groups: Vec<Vec<Group>>,
}

impl Layers {
    pub fn of(prediction: &Prediction, usable: &[usize]) -> Result<Self> {
        let pipeline = &*prediction.pipeline;
        let layer = |title: String, labels, names: &[String], groups: &[Group]| {
            let groups = if pipeline.has_telling_names() { groups.to_vec() } else { Vec::new() };
            let name = |label: usize| groups.get(label).map_or(&names[label], |own| &own.name);
            (Layer { title, labels, names: (0..names.len()).map(name).cloned().collect() }, groups)
        };
        let mut layers = Vec::new();
        for (level, labels) in pipeline.levels().iter().zip(prediction.levels()?) {
            let title = format!("Level {}: {} clusters", level.level, level.k);
            let (ids, names) = (picked(labels.ids(), usable), &labels.names()[..level.k]);
            layers.push(layer(title, ids, names, &level.groups));
        }
        let (labels, count) = (prediction.ids_of(usable), pipeline.names.len());
        let of_labels = layers.partition_point(|(layer, _)| layer.names.len() < count);
        if layers.get(of_labels).is_none_or(|(layer, _)| layer.labels != labels) {
            let kind = if pipeline.is_classifier() { "predicted classes" } else { "clusters" };
            let own = layer(format!("{count} {kind}"), labels, &pipeline.names, pipeline.groups());
            layers.insert(of_labels, own);
        }
        let (mut all, groups): (Vec<_>, Vec<_>) = layers.into_iter().unzip();
        all.extend(prediction.data.labels().map(|truth| {
            let name = |name: &String| if name.is_empty() { "(none)".into() } else { name.clone() };
            let names = truth.names().iter().map(name).collect();
            Layer { title: "True classes".into(), labels: picked(truth.ids(), usable), names }
        }));
        Ok(Self { all, of_labels, groups })
    }

    /// A group's number, and its name if it has one.
    pub fn caption(&self, layer: usize, label: usize) -> String {
        match self.groups[layer].get(label) {
            Some(group) if !group.top.is_empty() => format!("{label}: {}", group.name),
            _ => self.all[layer].names[label].clone(),
        }
    }

    /// A group's most telling words, genes or columns.
    pub fn telling(&self, layer: usize, label: usize) -> Cell {
        Cell::Text(self.groups[layer].get(label).map_or(String::new(), |own| own.top.join(", ")))
    }

    /// A table for each level besides that of the labels.
    pub fn panels(&self, answers: &Answers) -> Vec<Panel> {
        let panel = |at: usize| {
            let Layer { title, labels, names } = &self.all[at];
            // The next level towards the labels, whose clusters lie within these or around them.
            let is_coarser = at < self.of_labels;
            let next = if is_coarser { at + 1 } else { at - 1 };
            let line = |(label, members): (usize, Vec<usize>)| {
                let met = tally(members.iter().map(|&row| self.all[next].labels[row]));
                let met = met.into_iter().take(if is_coarser { 2 * EXAMPLES } else { 1 });
                vec![
                    Cell::Group(at, label, self.caption(at, label)),
                    Cell::Text(members.len().to_string()),
                    self.telling(at, label),
                    Cell::Facts(
                        met.map(|(own, rows)| (self.caption(next, own), rows.to_string()))
                            .collect(),
                    ),
                    answers.typical(&members, EXAMPLES),
                ]
            };
            let related = if is_coarser { "Largest parts" } else { "Part of" };
            let lines = largest_first(labels, names.len()).into_iter().take(MOST_LABELS).map(line);
            let headings = vec!["Cluster", "Rows", "Most telling", related, "Typical"];
            let note = format!("The largest first, up to {MOST_LABELS}.");
            Panel::new(title, note, Content::Table(headings, lines.collect()))
        };
        (0..self.groups.len()).filter(|&at| at != self.of_labels).map(panel).collect()
    }
}

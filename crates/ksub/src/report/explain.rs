//! What each label is, which rows are outliers or mistakes, and how far the confidence holds.
//! Rows and images share these panels.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use evaluate::Reliability;
use report::{Cell, Content, Example, Panel};
use training::{Random, group_by_label};

use super::columns::Columns;
use super::levels::Layers;
use crate::error::Result;
use crate::novelty::NoveltyRanks;
use crate::pipeline::Pipeline;
use crate::predict::confidence::Confidence;

pub const MOST_LABELS: usize = 300;
const TYPICAL: usize = 8;
const BORDERLINE: usize = 3;
/// The pictures on one contact sheet, and on all of them.
const SHEET: (usize, usize) = (48, 1200);
const OUTLIERS: usize = 12;
const SUSPECTS: usize = 20;
const CONFUSIONS: usize = 15;
/// The ids of each label whose words are counted, and the rows that a bin of confidence needs.
const WORDED_IDS: usize = 1000;
const BIN_ROWS: usize = 10;

/// A model's answers for some rows.
pub struct Answers<'a> {
    pub pipeline: &'a Pipeline,
    pub labels: &'a [usize],
    pub confidences: Vec<Confidence>,
    pub ranks: Vec<NoveltyRanks>,
    /// Each row's true class, where it is known.
    pub truth: Option<Vec<Option<&'a str>>>,
    pub ids: Option<Vec<&'a str>>,
    pub texts: Option<Vec<&'a str>>,
    pub layers: Layers,
    /// Draws a row, if rows are pictures.
    pub picture: &'a dyn Fn(usize) -> Option<ndarray::Array3<u8>>,
    pub columns: Option<Columns<'a>>,
}

fn percent(share: f64) -> String {
    match 100.0 * share {
        share if share.is_nan() => String::new(),
        share @ ..9.95 => format!("{share:.1}%"),
        share => format!("{share:.0}%"),
    }
}

/// The distinct items with their counts, the most frequent first.
pub fn tally<T: Ord>(items: impl Iterator<Item = T>) -> Vec<(T, usize)> {
    let mut counts = BTreeMap::new();
    items.for_each(|item| *counts.entry(item).or_insert(0) += 1);
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|item| Reverse(item.1));
    counts
}

/// For each word of the ids of `rows`, the share of them that has it.
fn word_shares<'a>(ids: &[&'a str], rows: &[usize]) -> Vec<(&'a str, f64)> {
    let drawn = Random::new(0).subset(rows.len(), WORDED_IDS);
    let words = |&place: &usize| {
        ids[rows[place]]
            .split(|c: char| !c.is_alphabetic())
            .filter(|word| word.len() > 1)
            .collect::<BTreeSet<_>>()
    };
    let counts = tally(drawn.iter().flat_map(words)).into_iter().filter(|word| word.1 > 2);
    counts.map(|(word, count)| (word, count as f64 / drawn.len() as f64)).collect()
}

/// Those of so many labels that are in use, each with its rows.
pub fn largest_first(labels: &[usize], count: usize) -> Vec<(usize, Vec<usize>)> {
    let mut groups =
        Vec::from_iter(group_by_label(labels.iter().copied(), count).into_iter().enumerate());
    groups.retain(|(_, members)| !members.is_empty());
    groups.sort_by_key(|(_, members)| Reverse(members.len()));
    groups
}

impl Answers<'_> {
    fn label(&self, label: usize) -> Cell {
        Cell::Label(label, self.layers.caption(self.layers.of_labels, label))
    }

    pub fn id(&self, row: usize) -> String {
        self.ids.as_ref().map_or_else(|| format!("row {}", row + 1), |ids| ids[row].into())
    }

    fn examples(&self, rows: impl Iterator<Item = usize>) -> Cell {
        let example = |row: usize| Example {
            name: self.id(row),
            text: self.texts.as_ref().map_or("", |texts| texts[row]).into(),
            picture: (self.picture)(row),
        };
        Cell::Examples(rows.map(example).collect())
    }

    /// The very best rows are often near copies, so these are spread over the best quarter.
    pub fn typical(&self, rows: &[usize], count: usize) -> Cell {
        let stride = (rows.len() / (4 * count)).max(1);
        self.examples(self.typical_first(rows).into_iter().step_by(stride).take(count))
    }

    /// `rows` in rising order of `measure`.
    fn ranked(&self, rows: &[usize], measure: &dyn Fn(usize) -> f32) -> Vec<usize> {
        let mut rows = rows.to_vec();
        rows.sort_by(|&a, &b| measure(a).total_cmp(&measure(b)));
        rows
    }

    fn groups(&self) -> Vec<Vec<usize>> {
        group_by_label(self.labels.iter().copied(), self.pipeline.label_names().len())
    }

    fn confidence_of(&self, row: usize) -> f32 {
        self.confidences[row].probability
    }

    fn has_confidence(&self) -> bool {
        self.confidences.iter().any(|row| !row.probability.is_nan())
    }

    fn typical_first(&self, rows: &[usize]) -> Vec<usize> {
        self.ranked(rows, &|row| {
            self.ranks[row].by_distance.max(0.0) - 2.0 * self.confidence_of(row).max(0.0)
        })
    }

    /// Pictures from all over each cluster.
    pub fn contact_sheets(&self) -> Panel {
        let mut groups = largest_first(self.labels, self.pipeline.names.len());
        groups.truncate(MOST_LABELS);
        let most = SHEET.0.min(SHEET.1 / groups.len().max(1));
        let sheet = |(label, members): (usize, Vec<usize>)| {
            let (ranked, count) = (self.typical_first(&members), most.min(members.len()));
            let shown = (0..count).map(|place| ranked[place * ranked.len() / count]);
            vec![self.label(label), Cell::Text(members.len().to_string()), self.examples(shown)]
        };
        Panel::new(
            "Contact sheets",
            "Images from all over each cluster, from the most typical to the least. A path shows under the pointer.",
            Content::Table(
                vec!["Cluster", "Images", "Sheet"],
                groups.into_iter().map(sheet).collect(),
            ),
        )
    }

    /// A line for each cluster or class.
    pub fn profiles(&self) -> Result<Panel> {
        let groups = largest_first(self.labels, self.pipeline.names.len());
        let all: Vec<usize> = (0..self.labels.len()).collect();
        let usual: BTreeMap<&str, f64> =
            self.ids.iter().flat_map(|ids| word_shares(ids, &all)).collect();
        let profile = |(label, members): &(usize, Vec<usize>)| {
            let size = members.len() as f64;
            let confidence =
                members.iter().map(|&row| f64::from(self.confidence_of(row))).sum::<f64>() / size;
            let classes = tally(
                self.truth.iter().flat_map(|truth| members.iter().filter_map(|&row| truth[row])),
            );
            let classes = classes
                .into_iter()
                .take(3)
                .filter(|class| 20 * class.1 >= members.len())
                .map(|(name, count)| (name.into(), percent(count as f64 / size)));
            let words = self.ids.iter().flat_map(|ids| word_shares(ids, members));
            let words = words.filter(|(word, share)| {
                *share >= 0.04 && *share > 2.0 * usual.get(word).unwrap_or(&0.0)
            });
            let rivals = tally(members.iter().map(|&row| self.confidences[row].runner_up as usize));
            let doubtful = self.ranked(members, &|row| self.confidence_of(row));
            let has_rivals = self.has_confidence() && rivals[0].0 != *label;
            let (layers, layer) = (&self.layers, self.layers.of_labels);
            Ok(vec![
                Cell::Group(layer, *label, layers.caption(layer, *label)),
                Cell::Facts(vec![(members.len().to_string(), percent(size / all.len() as f64))]),
                Cell::Text(percent(confidence)),
                Cell::Facts(classes.collect()),
                if self.pipeline.is_named_by_texts() {
                    layers.telling(layer, *label)
                } else {
                    Cell::Text(String::new())
                },
                Cell::Facts(
                    words.take(5).map(|(word, share)| (word.into(), percent(share))).collect(),
                ),
                Cell::Facts(
                    self.columns
                        .as_ref()
                        .map(|columns| columns.of_part(members))
                        .transpose()?
                        .unwrap_or_default(),
                ),
                self.typical(members, if self.texts.is_some() { TYPICAL / 2 } else { TYPICAL }),
                self.examples(doubtful.into_iter().take(if has_rivals { BORDERLINE } else { 0 })),
                if has_rivals { self.label(rivals[0].0) } else { Cell::Text(String::new()) },
            ])
        };
        let (title, kind) = if self.pipeline.is_classifier() {
            ("What each class is", "Class")
        } else {
            ("What each cluster is", "Cluster")
        };
        let headings = vec![
            kind,
            "Rows",
            "Confidence",
            "True classes",
            "Telling words",
            "Words in the ids",
            "Set apart by",
            "Typical",
            "Borderline",
            "Nearest rival",
        ];
        let limit = if groups.len() > MOST_LABELS {
            format!(" Only the {MOST_LABELS} largest of {} are shown.", groups.len())
        } else {
            String::new()
        };
        let note = format!(
            "The largest first. A column's mean, or the share of rows that have a term, stands before that of all rows. The rival is the most frequent second choice.{limit}"
        );
        Ok(Panel::new(
            title,
            note,
            Content::Table(
                headings,
                groups.iter().take(MOST_LABELS).map(profile).collect::<Result<_>>()?,
            ),
        ))
    }

    /// The rows least like the training rows.
    pub fn outliers(&self) -> Result<Option<Panel>> {
        let known: Vec<usize> =
            (0..self.labels.len()).filter(|&row| !self.ranks[row].novelty.is_nan()).collect();
        let line = |row: usize| {
            let mut columns = self
                .columns
                .as_ref()
                .map(|columns| columns.of_part(&[row]))
                .transpose()?
                .unwrap_or_default();
            columns.truncate(2);
            let (novelty, confidence) = (self.ranks[row].novelty, self.confidence_of(row));
            let label = if self.pipeline.gives_labels() {
                self.label(self.labels[row])
            } else {
                Cell::Text(String::new())
            };
            Ok(vec![
                self.examples([row].into_iter()),
                label,
                Cell::Text(format!("{novelty:.3}")),
                Cell::Text(percent(confidence.into())),
                Cell::Facts(columns),
            ])
        };
        let lines: Vec<_> = self
            .ranked(&known, &|row| -self.ranks[row].outlier_score)
            .into_iter()
            .take(OUTLIERS)
            .map(line)
            .collect::<Result<_>>()?;
        let novel = known.iter().filter(|&&row| self.ranks[row].novelty > 0.99).count();
        let note = format!(
            "The rows least like the training rows. {} have a novelty above 0.99, where 1% is usual.",
            percent(novel as f64 / known.len() as f64)
        );
        Ok((!lines.is_empty()).then(|| {
            Panel::new(
                "Outliers",
                note,
                Content::Table(
                    vec!["Row", "Label", "Novelty", "Confidence", "Set apart by"],
                    lines,
                ),
            )
        }))
    }

    /// For each row with a true class, whether it got that class, or a cluster in which that class leads.
    fn rights(&self) -> Option<Vec<(usize, bool)>> {
        let (truth, names) = (self.truth.as_ref()?, self.pipeline.label_names());
        let meaning = |(members, name): (Vec<usize>, _)| match self.pipeline.is_classifier() {
            true => Some(String::as_str(name)),
            false => {
                tally(members.iter().filter_map(|&row| truth[row])).first().map(|class| class.0)
            }
        };
        let meanings: Vec<Option<&str>> =
            self.groups().into_iter().zip(names).map(meaning).collect();
        Some(
            (0..truth.len())
                .filter(|&row| truth[row].is_some())
                .map(|row| (row, truth[row] == meanings[self.labels[row]]))
                .collect(),
        )
    }

    /// The most frequent kinds of mistake.
    pub fn mistakes(&self) -> Option<Panel> {
        let (truth, wrong) = (
            self.truth.as_ref()?,
            self.rights()?.into_iter().filter(|row| !row.1).map(|row| row.0).collect::<Vec<_>>(),
        );
        let (wrong, kind) =
            (self.ranked(&wrong, &|row| -self.confidence_of(row)), |&row: &usize| {
                (truth[row], self.labels[row])
            });
        let line = |(pair, count): ((Option<&str>, usize), usize)| {
            let rows = wrong.iter().copied().filter(|row| kind(row) == pair);
            vec![
                Cell::Facts(vec![(pair.0.unwrap_or_default().into(), String::new())]),
                self.label(pair.1),
                Cell::Text(count.to_string()),
                self.examples(rows.take(TYPICAL / 2 + 2)),
            ]
        };
        let lines = tally(wrong.iter().map(kind)).into_iter().take(CONFUSIONS).map(line).collect();
        let what = if self.pipeline.is_classifier() {
            "are wrong"
        } else {
            "lie in a cluster that another class leads"
        };
        let note = format!("{} rows {what}. The surest of them come first.", wrong.len());
        (!wrong.is_empty()).then(|| {
            Panel::new(
                "Mistakes",
                note,
                Content::Table(vec!["True class", "Taken for", "Rows", "Examples"], lines),
            )
        })
    }

    /// The surest of the `samples` whose labels are in doubt. The rows here are the `usable` samples.
    pub fn suspects(&self, usable: &[usize], samples: &[usize]) -> Option<Panel> {
        let (truth, rows) =
            (self.truth.as_ref()?, samples.iter().flat_map(|sample| usable.binary_search(sample)));
        let rows = self.ranked(&Vec::from_iter(rows), &|row| -self.confidence_of(row));
        let line = |&row: &usize| {
            vec![
                self.examples([row].into_iter()),
                Cell::Facts(vec![(truth[row].unwrap_or_default().into(), String::new())]),
                self.label(self.labels[row]),
                Cell::Text(percent(self.confidence_of(row).into())),
            ]
        };
        let note = format!(
            "{} rows probably have a wrong label. A model forgives rows that it has learnt; `train --cv --table` lists the suspects among those.",
            rows.len()
        );
        let lines = rows.iter().take(SUSPECTS).map(line).collect();
        let table = Content::Table(vec!["Row", "Given", "Taken for", "Confidence"], lines);
        (!rows.is_empty()).then(|| Panel::new("Suspect labels", note, table))
    }

    /// Accuracy against confidence; without true classes, how many rows are sure.
    pub fn confidence(&self) -> Option<Panel> {
        if !self.has_confidence() {
            return None;
        }
        let Some(rights) = self.rights() else {
            let share = |step: u32| {
                let sure = self
                    .confidences
                    .iter()
                    .filter(|row| row.probability >= step as f32 / 50.0)
                    .count();
                (f64::from(step) / 50.0, sure as f64 / self.labels.len() as f64)
            };
            let note = "The rows that --min-confidence would keep. With labels, this shows whether the confidence holds.";
            return Some(Panel::new(
                "Confidence",
                note,
                Content::Lines(
                    ["least confidence", "share of rows"],
                    vec![(String::new(), None, (0..50).map(share).collect())],
                ),
            ));
        };
        let (is_right, confidence): (Vec<bool>, Vec<f32>) =
            rights.into_iter().map(|(row, is_right)| (is_right, self.confidence_of(row))).unzip();
        let reliability = Reliability::new(&is_right, &confidence).ok()?;
        let meaning = if self.pipeline.is_classifier() {
            ""
        } else {
            " A cluster's confidence is in the partition, which need not follow these classes."
        };
        let note = format!(
            "On the diagonal, rows of confidence p are right with chance p; below it the model is too sure. The mean gap is {}.{meaning}",
            percent(reliability.calibration_error())
        );
        Some(Panel::new(
            "Confidence",
            note,
            Content::Lines(
                ["confidence", "accuracy"],
                vec![(
                    String::new(),
                    None,
                    reliability.points(BIN_ROWS.min(is_right.len() / BIN_ROWS)),
                )],
            ),
        ))
    }
}

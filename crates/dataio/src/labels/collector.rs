//! Gathers labels row by row and sorts them into classes.

use std::collections::{BTreeMap, HashMap};

use unicode_normalization::UnicodeNormalization;

use super::classes::Labels;
use super::number::is_code;
use super::spelling::{Meaning, folded};
use crate::decode::decode;
use crate::error::{Fault, Outcome, Result, quoted, refuse};
use crate::limits::CLASSES;
use crate::memory::make_room;

/// A spelling is a slip if one that looks like it is at least so many times as common.
const SLIP_RATIO: usize = 10;

impl Labels {
    /// One label for each text, which may spell a number. Fails on a blank or NaN label, and on too
    /// many classes.
    pub fn from_texts(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        Self::filled(Collector::strict().gather(texts))
    }

    /// The same for labels whose type is text: `1.0` keeps its name, and is not the class `1`.
    pub fn verbatim(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        Self::filled(Collector::strict().of_text(true).gather(texts))
    }

    fn filled(labels: Outcome<Self>) -> Result<Self> {
        labels
            .and_then(|labels| labels.check_filled(false).map(|()| labels))
            .map_err(|fault| fault.of("labels"))
    }
}

#[derive(Default)]
pub(crate) struct Collector {
    /// Each distinct spelling, numbered in order of appearance.
    spellings: HashMap<String, usize>,
    /// The same numbers by undecoded bytes, since finding an encoding is slow.
    encoded: HashMap<Vec<u8>, usize>,
    ids: Vec<usize>,
    strict: bool,
    abandoned: bool,
    are_text: bool,
    first_missing: Option<String>,
}

impl Collector {
    /// Refuses a label that is not one. A missing one is left to [`Labels::check_filled`].
    pub fn strict() -> Self {
        Self { strict: true, ..Self::default() }
    }

    /// Yields no labels at all if one of them is unusable.
    pub fn lenient() -> Self {
        Self::default()
    }

    /// Yields no labels.
    pub fn unused() -> Self {
        Self { abandoned: true, ..Self::default() }
    }

    /// Says whether the file types the labels as text.
    pub fn of_text(self, are_text: bool) -> Self {
        Self { are_text, ..self }
    }

    pub fn gather(mut self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> Outcome<Labels> {
        for (row, text) in texts.into_iter().enumerate() {
            self.push(text.as_ref(), || format!("row {}", row + 1))?;
        }
        Ok(self.into_labels())
    }

    /// Adds the next row's label. `place` says where it stands, should it be refused.
    pub fn push(&mut self, label: &str, place: impl Fn() -> String) -> Outcome<()> {
        if self.abandoned {
            return Ok(());
        }
        let mut label = label.trim_matches('\0');
        if let missing @ ("" | "NaN" | "nan" | "inf" | "-inf" | "#N/A" | "<NA>") = label.trim() {
            if !self.strict {
                *self = Self::unused();
                return Ok(());
            }
            self.first_missing.get_or_insert_with(|| {
                let found = if missing.is_empty() { "empty".into() } else { quoted(missing) };
                format!("{}: the label is {found}; fill it in or remove the row", place())
            });
            label = "";
        }
        let id = match self.spellings.get(label).copied().map_or_else(|| self.admit(label), Ok) {
            Ok(id) => id,
            Err(fault) if self.strict => {
                return Err(Fault::Invalid(format!("{}: {fault}", place())));
            }
            Err(_) => {
                *self = Self::unused();
                return Ok(());
            }
        };
        make_room(&mut self.ids, 1)?;
        self.ids.push(id);
        Ok(())
    }

    /// The same for a label that is still in its file's encoding.
    pub fn push_bytes(&mut self, label: &[u8], place: impl Fn() -> String) -> Outcome<()> {
        if let Some(&id) = self.encoded.get(label) {
            make_room(&mut self.ids, 1)?;
            self.ids.push(id);
        } else if !self.abandoned {
            // A table's reader takes off spaces and tabs, but not a spreadsheet's no-break spaces.
            let is_padding = |c: char| c.is_whitespace() && !c.is_ascii();
            self.push(decode(label).trim_matches(is_padding), place)?;
            self.encoded.extend(self.ids.last().map(|&id| (label.to_owned(), id)));
        }
        Ok(())
    }

    /// Adds the label of an earlier `row` again.
    pub fn repeat(&mut self, row: usize) -> Outcome<()> {
        make_room(&mut self.ids, 1)?;
        self.ids.push(self.ids[row]);
        Ok(())
    }

    fn admit(&mut self, label: &str) -> Outcome<usize> {
        if label.contains('\0') {
            refuse!("the label {} holds a NUL character; remove it", quoted(label));
        }
        let id = self.spellings.len();
        if id == CLASSES {
            refuse!(
                "there are more than {CLASSES} distinct labels, which is the limit; are these the labels?"
            );
        }
        self.spellings.insert(label.to_owned(), id);
        Ok(id)
    }

    pub fn finish(self) -> Option<Labels> {
        (!self.abandoned).then(|| self.into_labels())
    }

    pub fn into_labels(mut self) -> Labels {
        let mut spellings = vec![String::new(); self.spellings.len()];
        self.spellings.into_iter().for_each(|(spelling, id)| spellings[id] = spelling);
        let mut notes = Vec::new();
        correct_slips(&mut spellings, &self.ids, &mut notes);
        let are_values = !self.are_text && spell_values(&spellings);
        let is_truth = |name: &String| ["true", "false", "1", "0", ""].contains(&&*folded(name));
        let meaning = match are_values && spellings.iter().all(is_truth) {
            true => Meaning::loosely,
            false => Meaning::of,
        };
        let mut classes = BTreeMap::<(bool, Meaning, String), Vec<usize>>::new();
        for (id, spelling) in spellings.iter().enumerate() {
            let exactly = if are_values { String::new() } else { spelling.nfc().collect() };
            classes.entry((spelling.is_empty(), meaning(spelling), exactly)).or_default().push(id);
        }
        let (mut names, mut class_of, mut merged) = (Vec::new(), vec![0; spellings.len()], None);
        for ids in classes.values() {
            ids.iter().for_each(|&id| class_of[id] = names.len());
            let first = &spellings[ids[0]];
            names.push(if are_values { name_of(first) } else { first.clone() });
            let other = ids.iter().map(|&id| &spellings[id]).find(|other| *other != first);
            merged = merged.or_else(|| {
                Some(format!("labels {} and {} are one class", quoted(first), quoted(other?)))
            });
        }
        self.ids.iter_mut().for_each(|id| *id = class_of[*id]);
        notes.extend([merged, lookalikes(&names), placeholder(&names)].into_iter().flatten());
        Labels {
            names,
            ids: self.ids,
            notes,
            are_text: self.are_text,
            first_missing: self.first_missing,
            row_ids: None,
        }
    }
}

/// Replaces each rare spelling by the common one that it looks like.
fn correct_slips(spellings: &mut [String], ids: &[usize], notes: &mut Vec<String>) {
    let mut counts = vec![0; spellings.len()];
    ids.iter().for_each(|&id| counts[id] += 1);
    let mut commonest = HashMap::new();
    for id in (0..counts.len()).filter(|&id| counts[id] >= SLIP_RATIO) {
        let best = commonest.entry(folded(&spellings[id])).or_insert(id);
        *best = if counts[id] > counts[*best] { id } else { *best };
    }
    for id in 0..counts.len() {
        if let Some(&usual) = commonest.get(&folded(&spellings[id]))
            && counts[usual] >= SLIP_RATIO * counts[id]
        {
            notes.push(format!(
                "the label {} of {} rows is taken as {}, which {} rows have",
                quoted(&spellings[id]),
                counts[id],
                quoted(&spellings[usual]),
                counts[usual]
            ));
            spellings[id] = spellings[usual].clone();
        }
    }
}

/// Whether untyped labels that spell one number are one class. Writers differ in how they spell a
/// whole number, but `1.1` beside `1.10`, or `7` beside `007`, shows that the labels are codes.
fn spell_values(spellings: &[String]) -> bool {
    let mut seen = HashMap::new();
    spellings.iter().map(|spelling| spelling.trim()).all(|spelling| {
        let Meaning::Number(number) = Meaning::of(spelling) else { return true };
        let is_whole = number.as_integer().is_some();
        seen.insert(number, spelling).is_none_or(|other| {
            other == spelling
                || is_whole && !is_code(other.as_bytes()) && !is_code(spelling.as_bytes())
        })
    })
}

/// Whole numbers get their plain spelling, except codes such as `007`. All else stays as given.
fn name_of(label: &str) -> String {
    match Meaning::of(label) {
        Meaning::Number(number) if !is_code(label.as_bytes()) => number.as_integer(),
        _ => None,
    }
    .unwrap_or_else(|| label.to_owned())
}

fn lookalikes(names: &[String]) -> Option<String> {
    let mut seen = HashMap::new();
    names.iter().find_map(|name| {
        let other = seen.insert(Meaning::loosely(name), name)?;
        Some(format!(
            "labels {} and {} look alike, but are different classes",
            quoted(other),
            quoted(name)
        ))
    })
}

fn placeholder(names: &[String]) -> Option<String> {
    let name = names
        .iter()
        .find(|name| ["NA", "N/A", "n/a", "?", "NULL", "null"].contains(&name.as_str()))?;
    Some(format!(
        "the label {} is taken as a class; remove its rows if it means that the label is missing",
        quoted(name)
    ))
}

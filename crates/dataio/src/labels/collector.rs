//! Gathers labels row by row and sorts them into classes.

use std::collections::{BTreeMap, HashMap};

use unicode_normalization::UnicodeNormalization;

use super::classes::{Class, Labels};
use crate::decode::decode;
use crate::error::{Fault, Outcome, Result, quoted, refuse};
use crate::limits::CLASSES;
use crate::memory::make_room;

impl Labels {
    /// One label for each text. Fails on a blank or NaN label, and on too many classes.
    pub fn from_texts(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        Collector::gather(texts).map_err(|fault| fault.of("labels"))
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
}

impl Collector {
    /// Refuses a label that is not one.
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

    pub fn gather(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Outcome<Labels> {
        let mut collector = Self::strict();
        for (row, text) in texts.into_iter().enumerate() {
            collector.push(text.as_ref(), || format!("row {}", row + 1))?;
        }
        Ok(collector.into_labels())
    }

    /// Adds the next row's label. `place` says where it stands, should it be refused.
    pub fn push(&mut self, label: &str, place: impl FnOnce() -> String) -> Outcome<()> {
        if self.abandoned {
            return Ok(());
        }
        let label = label.trim_matches(|c: char| c.is_whitespace() || c == '\0');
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
    pub fn push_bytes(&mut self, label: &[u8], place: impl FnOnce() -> String) -> Outcome<()> {
        if let Some(&id) = self.encoded.get(label) {
            make_room(&mut self.ids, 1)?;
            self.ids.push(id);
        } else if !self.abandoned {
            self.push(&decode(label), place)?;
            self.encoded.extend(self.ids.last().map(|&id| (label.to_owned(), id)));
        }
        Ok(())
    }

    fn admit(&mut self, label: &str) -> Outcome<usize> {
        if matches!(label, "" | "NaN" | "nan" | "inf" | "-inf" | "#N/A" | "<NA>") {
            let found = if label.is_empty() { "empty".into() } else { quoted(label) };
            refuse!("the label is {found}; fill it in or remove the row");
        }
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
        let mut spellings: Vec<(String, usize)> = self.spellings.into_iter().collect();
        spellings.sort_unstable_by_key(|&(_, id)| id);
        let mut class_of = vec![0; spellings.len()];
        let mut classes = BTreeMap::<Class, Vec<(String, usize)>>::new();
        for spelling in spellings {
            classes.entry(Class::of(&spelling.0)).or_default().push(spelling);
        }
        let mut names = Vec::new();
        let mut merged = None;
        for (class, spellings) in &classes {
            spellings.iter().for_each(|&(_, id)| class_of[id] = names.len());
            names.push(name_of(class, &spellings[0].0));
            if let (Class::Number(_), [(one, _), (other, _), ..]) = (class, spellings.as_slice()) {
                merged.get_or_insert_with(|| {
                    format!("labels {} and {} are one class", quoted(one), quoted(other))
                });
            }
        }
        self.ids.iter_mut().for_each(|id| *id = class_of[*id]);
        let notes =
            [merged, lookalikes(&names), placeholder(&names)].into_iter().flatten().collect();
        Labels { names, ids: self.ids, notes, row_ids: None }
    }
}

/// Whole numbers get their plain spelling, except codes such as `007`. All else stays as first given.
fn name_of(class: &Class, first: &str) -> String {
    let is_code = first.starts_with('0') && first.bytes().all(|byte| byte.is_ascii_digit());
    match class {
        Class::Number(number) if !is_code => {
            number.as_integer().unwrap_or_else(|| first.to_owned())
        }
        _ => first.to_owned(),
    }
}

fn lookalikes(names: &[String]) -> Option<String> {
    let mut seen = HashMap::new();
    names.iter().find_map(|name| {
        let loosely: String =
            name.trim_end_matches('.').nfkc().flat_map(char::to_lowercase).collect();
        // Single letters in both cases are an alphabet, not a slip.
        let other = seen.insert(loosely, name).filter(|_| name.chars().nth(1).is_some())?;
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

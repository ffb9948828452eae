//! The labels of a data set.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use super::ids::RowIds;
use super::number::Number;
use crate::error::{Fault, Result};

/// One class for each row.
///
/// Labels that are read or made from texts have their classes sorted: numbers by value, then text.
/// All spellings of a number are one class, so `6.0000`, `6.` and `6` are the class `6`.
///
/// ```
/// let labels = dataio::Labels::from_texts(["10", "9.0", "9", "-1"])?;
/// assert_eq!(labels.names(), ["-1", "9", "10"]);
/// assert_eq!(labels.ids(), [2, 1, 1, 0]);
/// assert_eq!(labels.ids_among(&["9", "10"]), [Some(1), Some(0), Some(0), None]);
/// # Ok::<(), dataio::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Labels {
    pub(super) names: Vec<String>,
    pub(super) ids: Vec<usize>,
    pub(super) notes: Vec<String>,
    /// The ids that their file gives them, until they are paired with rows.
    pub(crate) row_ids: Option<RowIds>,
}

impl Labels {
    /// Row `i` has the class `names[ids[i]]`. Fails if an id has no name.
    pub fn new(names: Vec<String>, ids: Vec<usize>) -> Result<Self> {
        match ids.iter().find(|&&id| id >= names.len()) {
            Some(id) => {
                Err(Fault::Invalid(format!("class {id} is not among the {} named", names.len()))
                    .of("labels"))
            }
            None => Ok(Self { names, ids, notes: Vec::new(), row_ids: None }),
        }
    }

    /// Classes that are named by their own numbers, as clusters are. Fails unless all are below `count`.
    pub fn numbered(count: usize, ids: Vec<usize>) -> Result<Self> {
        Self::new((0..count).map(|id| id.to_string()).collect(), ids)
    }

    /// The name of each class.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The class of each row, as an index into [`names`](Self::names).
    pub fn ids(&self) -> &[usize] {
        &self.ids
    }

    /// The name of each row's class.
    pub fn texts(&self) -> impl ExactSizeIterator<Item = &str> {
        self.ids.iter().map(|&id| self.names[id].as_str())
    }

    /// The class of each row as an index into a model's `classes`, or `None` where it has no such class.
    pub fn ids_among(&self, classes: &[impl AsRef<str>]) -> Vec<Option<usize>> {
        let known: HashMap<Class, usize> =
            classes.iter().map(|name| Class::of(name.as_ref())).zip(0..).collect();
        let mapped: Vec<_> =
            self.names.iter().map(|name| known.get(&Class::of(name)).copied()).collect();
        self.ids.iter().map(|&id| mapped[id]).collect()
    }

    /// One line for each guess and warning from reading the labels.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    pub(crate) fn with_notes(mut self, notes: Vec<String>) -> Self {
        self.notes.splice(..0, notes);
        self
    }

    /// Each class as an integer, if that loses nothing of any name.
    pub(crate) fn integer_names(&self) -> Option<Vec<i64>> {
        self.names
            .iter()
            .map(|name| name.parse().ok().filter(|number: &i64| number.to_string() == *name))
            .collect()
    }
}

/// Notes are not compared.
impl PartialEq for Labels {
    fn eq(&self, other: &Self) -> bool {
        self.names == other.names && self.ids == other.ids
    }
}

/// What a label means, whatever its spelling.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Class {
    Number(Number),
    Text(String),
}

impl Class {
    pub fn of(label: &str) -> Self {
        Number::parse(label).map_or_else(|| Self::Text(label.nfc().collect()), Self::Number)
    }
}

pub(crate) fn is_number(label: &str) -> bool {
    Number::parse(label).is_some()
}

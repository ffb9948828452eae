//! Which columns of a file are data, which is the label, and how they line up with a model's.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use super::options::{Column, ReadOptions};
use crate::data::{OmittedColumn, Schema};
use crate::error::{Outcome, listed, quoted, refuse};
use crate::labels::Collector;
use crate::memory::make_room;

/// The columns as the file has them.
#[derive(Clone, Copy)]
pub(crate) struct FileColumns<'a> {
    pub count: usize,
    /// One name for each column.
    pub names: Option<&'a [String]>,
    /// Whether the first one only names the rows.
    pub index: bool,
}

/// What to do with each column of a file.
#[derive(Debug)]
pub(crate) struct ColumnPlan {
    /// The file's column for each column of the data.
    pub kept: Vec<usize>,
    pub label: Option<usize>,
    /// False where only the model remembers the label column: new rows may leave it blank.
    label_required: bool,
    pub schema: Schema,
}

impl ColumnPlan {
    pub fn new(file: FileColumns, options: &ReadOptions, notes: &mut Vec<String>) -> Outcome<Self> {
        let label = options
            .label_column
            .as_ref()
            .map(|label| file.find(label, "--label-column", notes))
            .transpose()?;
        let by_name =
            options.schema.as_ref().and_then(|schema| schema.names.as_deref()).zip(file.names);
        let mut dropped = Vec::new();
        // Matching by name leaves out every other column anyway.
        for column in options.drop_columns.iter().filter(|_| by_name.is_none()) {
            dropped.push(file.find(column, "--drop-column", notes)?);
        }
        dropped.sort_unstable();
        dropped.dedup();
        dropped.retain(|&column| Some(column) != label && column >= file.first());

        let kept = file.all_but(|column| Some(column) == label || dropped.contains(&column))?;
        let omitted = |column: usize| {
            Some(OmittedColumn {
                position: column.checked_sub(file.first())?,
                name: file.name(column).map(Into::into),
            })
        };
        let schema = options.schema.clone().unwrap_or_else(|| Schema {
            width: kept.len(),
            names: file
                .names
                .map(|names| kept.iter().map(|&column| names[column].clone()).collect()),
            label_column: label.and_then(omitted),
            dropped: dropped.iter().copied().filter_map(omitted).collect(),
            index_base: None,
        });
        let mut plan = Self { kept, label, label_required: label.is_some(), schema };
        match by_name {
            Some((wanted, _)) => plan.match_names(file, wanted, notes)?,
            None if options.schema.is_some() => plan.match_positions(file, notes)?,
            None => {}
        }
        if plan.kept.is_empty() {
            refuse!(
                "it has {} columns, and none is left as data; check --separator and --drop-column",
                file.count
            );
        }
        if let Some(label) = plan.label.filter(|label| plan.kept.contains(label)) {
            refuse!(
                "{} is data to the model, so it cannot be the --label-column",
                file.describe(label)
            );
        }
        Ok(plan)
    }

    fn match_names(
        &mut self,
        file: FileColumns,
        wanted: &[String],
        notes: &mut Vec<String>,
    ) -> Outcome<()> {
        let names = file.names.unwrap_or_default();
        let mut found = vec![None; wanted.len()];
        let mut taken = vec![false; names.len()];
        // Exact names first, so that `x` and `X` stay apart. Repeated names pair up in order.
        for spelling in [str::to_owned, normalised] {
            let mut free = HashMap::<String, Vec<usize>>::new();
            for column in (file.first()..names.len()).rev().filter(|&column| !taken[column]) {
                free.entry(spelling(&names[column])).or_default().push(column);
            }
            for (slot, name) in found.iter_mut().zip(wanted).filter(|(slot, _)| slot.is_none()) {
                *slot = free.get_mut(&spelling(name)).and_then(Vec::pop);
                slot.iter().for_each(|&column| taken[column] = true);
            }
        }
        if found.contains(&None) {
            let missing = wanted
                .iter()
                .zip(&found)
                .filter(|(_, slot)| slot.is_none())
                .map(|(name, _)| quoted(name));
            refuse!(
                "its header lacks {}, which the model was trained on; add or rename the column",
                listed(missing)
            );
        }
        self.kept = found.into_iter().flatten().collect();
        let remembered =
            self.schema.label_column.as_ref().and_then(|column| column.name.as_deref());
        self.label =
            self.label.or_else(|| file.named(remembered?).filter(|&column| !taken[column]));
        let unused = (file.first()..names.len())
            .filter(|&column| !taken[column] && Some(column) != self.label);
        match listed(unused.map(|column| quoted(&names[column]))) {
            none if none.is_empty() => {}
            unused => notes.push(format!("ignored {unused}: the model does not use them")),
        }
        Ok(())
    }

    /// A file as wide as the training file loses the same columns.
    fn match_positions(&mut self, file: FileColumns, notes: &mut Vec<String>) -> Outcome<()> {
        let place = |column: &OmittedColumn| column.position.saturating_add(file.first());
        let omitted: Vec<usize> =
            self.schema.label_column.iter().chain(&self.schema.dropped).map(place).collect();
        let as_in_training =
            file.count.checked_sub(file.first() + omitted.len()) == Some(self.schema.width);
        if self.kept.len() > self.schema.width && as_in_training {
            self.kept = file.all_but(|column| omitted.contains(&column))?;
            self.label = self.label.or(self
                .schema
                .label_column
                .as_ref()
                .map(place)
                .filter(|&at| at < file.count));
            let numbers = listed(omitted.iter().map(|column| column.saturating_add(1).to_string()));
            notes.push(format!(
                "column {numbers} is not data, as in training (--label-column, --drop-column)"
            ));
        }
        self.schema.check_width(self.kept.len())?;
        if self.schema.names.is_some() != file.names.is_some() {
            notes.push(
                "columns are matched by position: only one of this file and the model names them"
                    .into(),
            );
        }
        Ok(())
    }

    /// Whether the data is exactly the `count` columns of the file.
    pub fn keeps_all(&self, count: usize) -> bool {
        self.kept.iter().copied().eq(0..count)
    }

    /// Somewhere to gather the label column.
    pub fn collector(&self, options: &ReadOptions) -> Collector {
        match self.label {
            None => Collector::unused(),
            Some(_) if self.label_required && !options.allow_missing => Collector::strict(),
            Some(_) => Collector::lenient(),
        }
    }
}

/// A name without its case, spacing and punctuation between words.
pub(crate) fn normalised(name: &str) -> String {
    name.nfkc()
        .filter(|c| !c.is_whitespace() && !"_.-".contains(*c))
        .flat_map(char::to_lowercase)
        .collect()
}

impl FileColumns<'_> {
    pub fn unnamed(count: usize) -> Self {
        Self { count, names: None, index: false }
    }

    fn first(&self) -> usize {
        usize::from(self.index)
    }

    fn name(&self, column: usize) -> Option<&str> {
        Some(self.names?.get(column)?.as_str()).filter(|name| !name.is_empty())
    }

    fn all_but(&self, omitted: impl Fn(usize) -> bool) -> Outcome<Vec<usize>> {
        let mut kept = Vec::new();
        make_room(&mut kept, self.count)?;
        kept.extend((self.first()..self.count).filter(|&column| !omitted(column)));
        Ok(kept)
    }

    fn exactly_named(&self, wanted: &str) -> Option<usize> {
        self.names?.iter().position(|name| name == wanted)
    }

    fn named(&self, wanted: &str) -> Option<usize> {
        let loosely = normalised(wanted);
        self.exactly_named(wanted)
            .or_else(|| self.names?.iter().position(|name| normalised(name) == loosely))
    }

    /// A column as messages name it.
    pub fn describe(&self, column: usize) -> String {
        match self.name(column) {
            Some(name) => format!("column {} ({})", column + 1, quoted(name)),
            None => format!("column {}", column + 1),
        }
    }

    pub fn find(
        &self,
        Column(wanted): &Column,
        flag: &str,
        notes: &mut Vec<String>,
    ) -> Outcome<usize> {
        let by_place = match wanted.as_str() {
            "first" => Some(self.first()),
            "last" => self.count.checked_sub(1),
            number => number.parse::<usize>().ok().and_then(|number| number.checked_sub(1)),
        };
        let by_place = by_place.filter(|&column| column < self.count);
        let Some(column) = self.exactly_named(wanted).or(by_place).or_else(|| self.named(wanted))
        else {
            let choices = match self.names {
                Some(names) => format!("one of {}", listed(names.iter().map(|name| quoted(name)))),
                None => "a name under --header yes".into(),
            };
            refuse!(
                "{flag} {}: no such column; give first, last, 1 to {}, or {choices}",
                quoted(wanted),
                self.count
            );
        };
        if by_place.is_some_and(|place| place != column) {
            notes.push(format!(
                "{flag} {wanted} is taken as a name in the header: {}",
                self.describe(column)
            ));
        }
        if by_place.is_none()
            && self
                .names
                .is_some_and(|names| names.iter().filter(|name| *name == wanted).count() > 1)
        {
            refuse!(
                "{flag} {}: several columns have that name; give the column's number",
                quoted(wanted)
            );
        }
        Ok(column)
    }
}

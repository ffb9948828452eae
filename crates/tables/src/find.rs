//! Finds what each column of a table is.

use health::DataProfile;
use training::{Error, LEAST_SUMMARY_ROWS, Result, Warning, WarningKind};

use crate::category::{Category, FEW_LEVELS};
use crate::coder::{Coder, Coding};
use crate::date::{Date, Reading};
use crate::number::{self, Number};
use crate::scan::{Tally, copies_of_labels, first_row_with, tally};
use crate::table::{Kind, Table};
use crate::words::{self, Vocabulary, word_count};

/// Among fewer rows, a column follows the labels or differs in every row too often by chance.
const LEAST_ROWS: usize = 20;
/// Numbers with at most this share of other cells are a column with slips, unless they have few values.
const MOST_SLIPS: f64 = 0.05;
const FEW_VALUES: usize = 10;
/// Texts of so many words on average are sentences, even if they repeat.
const SENTENCE_WORDS: f64 = 5.0;
/// Texts that seldom repeat are free text from so many words on, and otherwise ids.
const PHRASE_WORDS: f64 = 1.5;
/// Single words are ids if this share of the rows has one of its own.
const ID_SHARE: f64 = 0.95;
/// Beside other columns, a text that is clustered has this length. Its topic is only about a tenth of its
/// variance, and so counts as much as a column.
const TEXT_LENGTH: f32 = 3.0;

/// What [`Coder::fit`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Found {
    /// The coder of the columns that are features.
    pub coder: Coder,
    /// The kind of every column.
    pub kinds: Vec<Kind>,
    /// The columns that are no features: ids, copies of the labels, and those with blanks alone.
    pub left_out: Vec<usize>,
    /// Whether a feature is a number with blanks, or with codes for them.
    pub has_blanks: bool,
    /// A line for each guess.
    pub notes: Vec<String>,
    /// One for each column that is left out although it would have told the classes apart.
    pub warnings: Vec<Warning>,
}

impl Coder {
    /// Finds what the columns are, but for those whose kind is `given`. With the rows' `labels` it
    /// also finds copies of them. Without, it keeps no term of under five rows, not even as a hash.
    ///
    /// Fails on numbers with a few cells of other text, and on dates that can be read in two ways.
    /// The message names all such columns.
    pub fn fit(table: &Table, labels: Option<&[usize]>, given: &[Option<Kind>]) -> Result<Found> {
        training::stage!("columns");
        let (rows, profile) = (table.rows.row_count(), DataProfile::of(table.rows)?);
        let (tallies, medians) = (tally(table)?, profile.medians());
        let term_rows = if labels.is_some() { words::LEAST_ROWS } else { LEAST_SUMMARY_ROWS };
        let classes_repeat = |labels: &&[usize]| labels.iter().all(|&class| 2 * class < rows);
        let labels = labels.filter(|_| rows >= LEAST_ROWS).filter(classes_repeat);
        let copies = labels.map(|labels| copies_of_labels(table.rows, labels)).transpose()?;
        let mut left_out = vec![None; tallies.len()];
        for column in profile.identifiers(rows, table.names) {
            left_out[column] = table.levels[column].is_none().then_some(Kind::Id);
        }
        copies.into_iter().flatten().for_each(|column| left_out[column] = Some(Kind::Label));
        // Where most columns look so, that is what the data is like.
        if 2 * left_out.iter().flatten().count() > left_out.len() {
            left_out.fill(None);
        }

        let coder = Self { codings: Vec::new() };
        let mut found = Found {
            coder,
            kinds: Vec::new(),
            left_out: Vec::new(),
            has_blanks: false,
            notes: Vec::new(),
            warnings: Vec::new(),
        };
        let mut faults = Vec::new();
        for (index, tally) in tallies.iter().enumerate() {
            let (name, given) = (&table.names[index], given.get(index).copied().flatten());
            let column = Column { table, index, tally };
            let outcome = match (left_out[index].filter(|_| given.is_none()), &table.levels[index])
            {
                _ if tally.blanks == rows => Outcome::LeftOut(given.unwrap_or(Kind::Number)),
                (Some(kind), _) => Outcome::LeftOut(kind),
                (None, Some(levels)) => column.of_texts(levels, given, term_rows)?,
                (None, None) if given.is_some_and(|kind| kind != Kind::Number) => {
                    Outcome::Fault(format!("`{name}` was read as numbers, so it cannot be text"))
                }
                (None, None) => Outcome::Coded(Coding::Number(Number::new(
                    tally.low,
                    tally.high,
                    medians[index],
                ))),
            };
            match outcome {
                Outcome::Coded(coding) => found.add(coding, &column),
                Outcome::LeftOut(kind) => found.leave_out(kind, name),
                Outcome::Fault(fault) => faults.push(fault),
            }
        }
        if found.coder.codings.is_empty() && faults.is_empty() {
            faults.push(
                "each column is empty or only names its rows; --text or --categorical keeps one"
                    .into(),
            );
        }
        if !faults.is_empty() {
            return Err(Error::setting(
                "the table",
                format!("cannot be used: {}", faults.join("; ")),
            ));
        }
        Ok(found)
    }
}

impl Found {
    /// The same for clustering a table whose columns have these `names`. Dates say when a row was
    /// taken and not what it is, so they go. Blanks are filled, unless they will be `imputed` later.
    pub fn for_clusters(mut self, names: &[String], imputed: bool) -> Self {
        if self.coder.codings.iter().any(|coding| coding.kind() != Kind::Date) {
            for column in (0..names.len()).filter(|&column| self.kinds[column] == Kind::Date) {
                self.notes.push(format!(
                    "`{}` is left out, since dates shape no clusters",
                    names[column]
                ));
                self.left_out.push(column);
            }
            self.left_out.sort_unstable();
            self.coder.codings.retain(|coding| coding.kind() != Kind::Date);
        }
        let has_others = self.coder.codings.iter().any(|coding| coding.kind() != Kind::Text);
        for coding in &mut self.coder.codings {
            if let Coding::Text(words) = coding {
                words.length = has_others.then_some(TEXT_LENGTH);
            }
        }
        if !imputed {
            self.coder = self.coder.filling();
        }
        self
    }

    fn add(&mut self, coding: Coding, column: &Column) {
        let (name, tally) = (&column.table.names[column.index], column.tally);
        match &coding {
            Coding::Number(number) => {
                let mut codes = Vec::from_iter(
                    tally.nines.iter().copied().filter(|&code| number.is_code(code)),
                );
                codes.sort_unstable_by(f32::total_cmp);
                codes.dedup();
                self.notes.extend(codes.iter().map(|code| {
                    format!("in `{name}`, {code} lies far from all other values, and is taken for a blank")
                }));
                self.has_blanks |=
                    tally.blanks > 0 || !codes.is_empty() || !tally.counts.is_empty();
            }
            Coding::Text(_) => {
                self.notes.push(format!("`{name}` is free text (--categorical overrules this)"))
            }
            Coding::Date(_) => {
                self.notes.push(format!("`{name}` holds dates (--categorical overrules this)"))
            }
            Coding::Category(_) => {}
        }
        self.kinds.push(coding.kind());
        self.coder.codings.push(coding);
    }

    fn leave_out(&mut self, kind: Kind, name: &str) {
        let cure = "and is left out (--numeric, --categorical or --text keeps it)";
        match kind {
            Kind::Label => {
                let message = format!("`{name}` is a copy of the labels, {cure}");
                self.warnings.push(Warning::new(WarningKind::Data, message));
            }
            Kind::Id => self.notes.push(format!("`{name}` only names or orders the rows, {cure}")),
            _ => self.notes.push(format!("`{name}` is empty, and is left out")),
        }
        self.left_out.push(self.kinds.len());
        self.kinds.push(kind);
    }
}

enum Outcome {
    Coded(Coding),
    LeftOut(Kind),
    Fault(String),
}

struct Column<'a> {
    table: &'a Table<'a>,
    index: usize,
    tally: &'a Tally,
}

impl Column<'_> {
    fn of_texts(&self, levels: &[&str], given: Option<Kind>, term_rows: usize) -> Result<Outcome> {
        let counted =
            levels.iter().zip(&self.tally.counts).map(|(&text, &count)| (text, count as usize));
        let counted = Vec::from_iter(counted.filter(|level| level.1 > 0));
        let category = || {
            Outcome::Coded(Coding::Category(Category::fit(
                counted.iter().copied().chain([("", self.tally.blanks)]),
            )))
        };
        let text = || Outcome::Coded(Coding::Text(Vocabulary::fit(&counted, term_rows)));
        match given {
            Some(Kind::Category) => return Ok(category()),
            Some(Kind::Text) => return Ok(text()),
            _ => {}
        }
        if let Some(outcome) = self.as_numbers(levels, &counted, given == Some(Kind::Number))? {
            return Ok(outcome);
        }
        match Date::find(&Vec::from_iter(counted.iter().map(|level| level.0))) {
            Reading::One(date) => return Ok(Outcome::Coded(Coding::Date(date))),
            Reading::Ambiguous(text) => {
                return Ok(Outcome::Fault(format!(
                    "in `{}`, {text:?} may have its day or its month first; write the dates as 2024-01-31, or give --categorical",
                    self.table.names[self.index]
                )));
            }
            Reading::None => {}
        }
        let rows = |levels: &mut dyn Iterator<Item = &(&str, usize)>| {
            levels.map(|level| level.1).sum::<usize>() as f64
        };
        let filled = rows(&mut counted.iter());
        let repeating =
            rows(&mut counted.iter().filter(|level| level.1 >= LEAST_SUMMARY_ROWS)) / filled;
        let tried = Vec::from_iter(counted.iter().step_by(counted.len().div_ceil(1000).max(1)));
        let words = tried.iter().map(|level| word_count(level.0)).sum::<usize>() as f64
            / tried.len() as f64;
        let has_spaces = 2 * tried
            .iter()
            .filter(|level| !level.0.trim().bytes().all(|byte| byte.is_ascii_graphic()))
            .count()
            >= tried.len();
        let is_few = counted.len() <= FEW_LEVELS
            && (2 * counted.len() <= filled as usize
                || words < PHRASE_WORDS && filled < LEAST_ROWS as f64);
        Ok(match repeating >= 0.5 {
            _ if is_few || counted.is_empty() => category(),
            true if words < SENTENCE_WORDS => category(),
            _ if has_spaces && words >= PHRASE_WORDS => text(),
            false if counted.len() as f64 >= ID_SHARE * filled => Outcome::LeftOut(Kind::Id),
            _ => category(),
        })
    }

    /// The outcome for texts that are numbers, or nearly all so. If they are `known` to be, any other is a blank.
    fn as_numbers(
        &self,
        levels: &[&str],
        counted: &[(&str, usize)],
        known: bool,
    ) -> Result<Option<Outcome>> {
        let (mut numbers, mut slips, mut slip) = (Vec::new(), 0, None);
        let filled: usize = counted.iter().map(|level| level.1).sum();
        for &(text, count) in counted {
            match number::parse(text) {
                Some(number) => {
                    numbers.extend((!number.is_nan()).then_some((number as f32, count)))
                }
                None => (slips, slip) = (slips + count, slip.or(Some(text))),
            }
            if !known && slips as f64 > MOST_SLIPS * filled as f64 {
                return Ok(None);
            }
        }
        if let Some(slip) = slip.filter(|_| !known) {
            let (name, level) =
                (&self.table.names[self.index], levels.iter().position(|&level| level == slip));
            let row = first_row_with(self.table.rows, self.index, level.unwrap_or(0) as f32)?;
            let fault = format!(
                "`{name}` is numbers but for {slip:?} in row {row}; correct it, or give --numeric or --categorical"
            );
            return Ok((counted.len() > FEW_VALUES).then_some(Outcome::Fault(fault)));
        }
        numbers.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut below = 0;
        let half = numbers.iter().map(|number| number.1).sum::<usize>() / 2;
        let median = numbers.iter().find(|number| {
            below += number.1;
            below > half
        });
        let plain =
            || numbers.iter().map(|number| number.0).filter(|&value| !number::is_nines(value));
        let (low, high) = (plain().next().unwrap_or(1.0), plain().next_back().unwrap_or(0.0));
        let coding = Coding::Number(Number::new(low, high, median.map_or(0.0, |number| number.0)));
        Ok((known || !numbers.is_empty()).then_some(Outcome::Coded(coding)))
    }
}

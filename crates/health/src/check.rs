//! The whole check, and the wording of its findings.

use training::{Context, Error, Result, Rows, Warning, WarningKind};

use crate::naming::Naming;
use crate::outliers::{self, Fences};
use crate::profile::{Column, DataProfile};
use crate::scan::{Scales, Scan};
use crate::{columns, labels};

/// Repeats are reported from this share of the rows on. The benchmark sets have up to a tenth.
const REPEATED_SHARE: f64 = 0.2;
/// Among fewer rows, repeats are plain to see.
const FEWEST_ROWS: usize = 12;

/// A check of training data: one look at a few hundred rows, and one pass over all. It passes over
/// missing values, and finds the same at any thread count.
#[derive(Clone, Copy, Debug, Default)]
pub struct Check<'a> {
    naming: Naming<'a>,
    labels: Option<(&'a [usize], &'a [String])>,
    is_standardized: bool,
    is_table: bool,
}

/// What a [`Check`] found.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// One line for each finding, with its place and its cure.
    pub warnings: Vec<Warning>,
    /// The bounds on outliers, if there are any.
    pub fences: Option<Fences>,
}

impl<'a> Check<'a> {
    /// A check of rows without names or labels.
    pub fn new() -> Self {
        Self::default()
    }

    /// The names of the columns.
    pub fn names(mut self, names: Option<&'a [String]>) -> Self {
        self.naming.names = names;
        self
    }

    /// The number that each column has in its file, from 1.
    pub fn numbers(mut self, numbers: Option<&'a [usize]>) -> Self {
        self.naming.numbers = numbers;
        self
    }

    /// Each row's class, and the names of the classes.
    pub fn labels(self, labels: Option<(&'a [usize], &'a [String])>) -> Self {
        Self { labels, ..self }
    }

    /// Whether the columns will be brought to one scale, so that their own do not matter.
    pub fn standardized(self, is_standardized: bool) -> Self {
        Self { is_standardized, ..self }
    }

    /// Whether the rows will be treated as a table, which bounds each column and leaves out ids.
    pub fn table(self, is_table: bool) -> Self {
        Self { is_table, ..self }
    }

    /// Fails if `x` is empty or cannot be read, or if the labels are not one for each row.
    pub fn run(&self, x: &dyn Rows, context: &Context) -> Result<Report> {
        let _span = tracing::info_span!("health_check").entered();
        training::check::not_empty(x)?;
        let rows = x.row_count();
        if let Some((labels, _)) = self.labels.filter(|(labels, _)| labels.len() != rows) {
            return Err(Error::setting(
                "labels",
                format!("number {}, but there are {rows} rows", labels.len()),
            ));
        }
        if self.is_table {
            let line = self.labels.and_then(|(_, classes)| labels::not_classes(classes, rows));
            let warnings = Vec::from_iter(line.map(|line| Warning::new(WarningKind::Data, line)));
            return Ok(Report { warnings, fences: None });
        }
        context.install(|| {
            let profile = DataProfile::of(x)?;
            let scales = Scales::new(&profile, x.column_count());
            let scan = Scan::of(x, &profile, &scales, context)?;
            let (fences, outliers) =
                outliers::find(x, &scan.suspects, &scales, self.naming, context)?.unzip();
            let mut warnings = self.of_columns(x, &profile, &scan);
            warnings.extend(outliers);
            warnings.extend(repeats(&scan.copies, &profile.numbers, rows));
            warnings
                .extend(self.labels.and_then(|(_, classes)| labels::not_classes(classes, rows)));
            let warnings = warnings.into_iter().map(|line| Warning::new(WarningKind::Data, line));
            Ok(Report { warnings: warnings.collect(), fences })
        })
    }

    /// Each column is reported once, for the first of its faults.
    fn of_columns(&self, x: &dyn Rows, profile: &DataProfile, scan: &Scan) -> Vec<String> {
        let (naming, mut warnings) = (self.naming, Vec::new());
        if x.column_count() < 2 {
            return warnings;
        }
        if columns::are_packed_bits(&profile.columns) {
            let line = "the columns look like packed bits, eight to a byte, between which distances mean little; if so, unpack them, as numpy's unpackbits does";
            warnings.push(line.into());
        }
        let mut left: Vec<_> = profile.columns.iter().collect();
        let mut report = |left: &mut Vec<&Column>,
                          mut found: Vec<usize>,
                          fault: &str,
                          more: &str| {
            found.retain(|&index| left.binary_search_by_key(&index, |column| column.index).is_ok());
            found.sort_unstable();
            left.retain(|column| found.binary_search(&column.index).is_err());
            let cure = match x.is_sparse() {
                true => "leave it out of the file".into(),
                false => format!("give {}", naming.drop_flag(&found)),
            };
            if !found.is_empty() {
                warnings.push(format!("{}: {fault}; {cure}{more}", naming.several(&found)));
            }
        };
        let select = |test: &dyn Fn(&Column) -> bool| -> Vec<usize> {
            profile
                .columns
                .iter()
                .filter(|column| test(column))
                .map(|column| column.index)
                .collect()
        };
        let leaks = self.labels.map_or_else(Vec::new, |(labels, _)| labels::leaks(profile, labels));
        let fault = "this follows from the class alone, so it is the label in disguise, and scores will flatter the model";
        report(&mut left, leaks, fault, "");
        let named = select(&|column| columns::is_named_as_label(column, naming.name(column.index)));
        report(&mut left, named, "this looks like labels, yet is a feature", " or --label-column");
        let ids = select(&|column| {
            columns::is_identifier(column, x.row_count(), naming.name(column.index))
                || columns::counts_in_runs(column, &profile.numbers)
        });
        if 2 * ids.len() <= x.column_count() {
            let fault = "this looks like an id or a time, yet is a feature";
            report(&mut left, ids, fault, " or --id-column");
        }
        if !x.is_sparse() {
            let constant = columns::constant(profile, &scan.varies);
            report(&mut left, constant, "this is constant, so it tells no rows apart", "");
        }
        if let Some((large, ratio)) = columns::dominant(&left).filter(|_| !self.is_standardized) {
            let fault = format!(
                "this dwarfs the other columns, at {ratio:.0} times their scale, so they hardly count"
            );
            report(&mut left, large, &fault, " if it is no feature, or else --standardize");
        }
        warnings
    }
}

/// A row that occurs `c` times is one distinct row and `c − 1` repeats, so the share of distinct
/// rows is the mean of `1 / c` over the rows.
fn repeats(copies: &[f64], numbers: &[usize], rows: usize) -> Option<String> {
    let share =
        1.0 - copies.iter().map(|&count| count.max(1.0).recip()).sum::<f64>() / copies.len() as f64;
    let (row, count) = numbers.iter().zip(copies).rev().max_by(|a, b| a.1.total_cmp(b.1))?;
    (share >= REPEATED_SHARE && rows >= FEWEST_ROWS).then(|| {
        format!(
            "about {:.0}% of the rows repeat others (row {} occurs {count} times), so they weigh more and --validation \
             tests on rows it has seen; remove the repeats unless they are meant",
            100.0 * share,
            row + 1
        )
    })
}

//! Guesses what separates a table's cells.

use std::collections::BTreeMap;

use super::number::{CellType, parse, parse_formatted};
use super::records::{Record, sample_records};
use crate::data::{Decimal, Separator};

/// The separator under which most cells of `sample` are numbers, in rows of one length.
pub(super) fn guess_separator(sample: &[u8], decimal: Option<Decimal>) -> Separator {
    let mut best = (Separator::Comma, 0.0);
    for separator in
        [Separator::Tab, Separator::Semicolon, Separator::Pipe, Separator::Comma, Separator::Space]
    {
        let records = sample_records(sample, separator);
        let commas_are_decimals = decimal == Some(Decimal::Comma) && !sample.contains(&b'"');
        if separator == Separator::Comma && commas_are_decimals {
            best.0 = if best.1 > 0.0 { best.0 } else { Separator::Semicolon };
            continue;
        }
        // Spaces also split at tabs, and would take a label such as `class 1` for two cells.
        if separator == Separator::Space && best.0 == Separator::Tab {
            continue;
        }
        // Where a real separator cuts through the words, the spaces belong to sentences.
        let is_cut = |cell: &[u8]| cell.contains(&best.0.byte()) && parse_formatted(cell).is_none();
        let cut_rows = || records.iter().filter(|record| record.cells().any(is_cut)).count();
        if separator == Separator::Space && best.1 > 0.0 && 2 * cut_rows() > records.len() {
            continue;
        }
        let score = score(&records, separator);
        if score > best.1 {
            best = (separator, score);
        }
    }
    best.0
}

/// The share of cells that are numbers or missing. A table of text alone scores just above nothing.
fn score(records: &[Record], separator: Separator) -> f64 {
    let length = usual_length(records);
    if length < 2 {
        return 0.0;
    }
    let rows = later_rows(records, length);
    let is_value =
        |cell: &&[u8]| parse_formatted(cell).is_some() || CellType::of(cell) == CellType::Missing;
    let values: usize = rows.iter().map(|record| record.cells().filter(is_value).count()).sum();
    let floor = if separator == Separator::Space { 0.0 } else { 1e-9 };
    // A ragged row says little against a separator: it is refused later, by its line.
    floor + values as f64 / (rows.len() * length) as f64
}

/// The later half of the records with `length` cells, which is the least likely to hold titles and headers.
pub(super) fn later_rows(records: &[Record], length: usize) -> Vec<&Record> {
    let mut rows: Vec<_> = records.iter().filter(|record| record.len() == length).collect();
    rows.split_off(rows.len() / 2)
}

/// The commonest number of cells. Ties go to the later rows, because titles and headers come first.
pub(super) fn usual_length(records: &[Record]) -> usize {
    let mut tally = BTreeMap::<usize, (usize, usize, usize)>::new();
    for record in records {
        let (numeric, plain, last_line) = tally.entry(record.len()).or_default();
        if !record.starts_with_hash() {
            *numeric += usize::from(
                record.cells().filter(|cell| parse(cell).is_some()).count() * 2 >= record.len(),
            );
            *plain += 1;
        }
        *last_line = record.line;
    }
    let votes = |&(_, (numeric, plain, last_line)): &(usize, (usize, usize, usize))| {
        (numeric + plain, last_line)
    };
    tally.into_iter().max_by_key(votes).map_or(0, |(length, _)| length)
}

//! Reads a text file of labels: one on each line, all on one line, or a column of a table.

use std::collections::HashSet;
use std::io::Read;

use super::lines::Lines;
use super::number::Look;
use super::records::{Record, is_remark, sample_records};
use super::table::label_text;
use crate::columns::{FileColumns, folded};
use crate::error::{Outcome, quoted, refuse};
use crate::labels::{Collector, Labels};
use crate::memory::{Budget, make_room};
use crate::{Column, Decimal, Separator};

const LABEL_HEADINGS: [&str; 7] =
    ["label", "labels", "class", "target", "cluster", "category", "y"];

/// `column` is the NAME of `FILE:NAME`. `rows`, the number of labels expected, tells a header from a label.
pub(crate) fn read_labels(
    reader: Box<dyn Read>,
    column: Option<&str>,
    rows: Option<usize>,
) -> Outcome<Labels> {
    let (mut lines, mut notes) = (Lines::new(reader), Vec::new());
    let (separator, top) = split_top(lines.sample()?, rows);
    let width = top.last().map_or(1, Record::filled_len);
    let names: Vec<String> = top
        .iter()
        .take(1)
        .flat_map(|first| (0..width).map(|at| first.text(at).into_owned()))
        .collect();
    let place = match separator {
        Some(_) if top.len() == 1 && column.is_none() => return Collector::gather(names),
        _ => choose_column(&names, &top, separator.is_some(), column, &mut notes)?,
    };
    let cells = read_column(&mut lines, separator, place, width)?;

    let named = column
        .is_some_and(|column| names.get(place).is_some_and(|name| folded(name) == folded(column)));
    let heads_index = separator.is_some() && names.first().is_some_and(String::is_empty);
    let header = !cells.is_empty() && (heads_index || is_header(&cells, named, rows));
    if header && !named {
        notes.push(format!(
            "line {} of the labels, {}, is a header",
            cells[0].0,
            quoted(&cells[0].1)
        ));
    }
    if !header && rows.is_some_and(|rows| rows + 1 == cells.len()) {
        let (count, first) = (cells.len(), quoted(&cells[0].1));
        refuse!(
            "it has {count} labels for {} rows; if {first} is a header, give it as FILE:NAME",
            count - 1
        );
    }
    let mut collector = Collector::strict();
    for (line, label) in &cells[usize::from(header)..] {
        collector.push(label, || format!("line {line}"))?;
    }
    Ok(collector.into_labels().with_notes(notes))
}

/// The separator, if one splits all the first lines alike, and those lines.
fn split_top(sample: &[u8], rows: Option<usize>) -> (Option<Separator>, Vec<Record>) {
    for separator in [Separator::Tab, Separator::Semicolon, Separator::Comma, Separator::Space] {
        let records = sample_records(sample, separator);
        let Some(last) = records.last().filter(|last| last.filled_len() > 1) else { continue };
        let is_even = records.iter().all(|record| record.len() == last.len());
        let is_one_label = records.len() == 1 && rows == Some(1);
        // Spaces are common inside labels.
        let is_text = separator == Separator::Space
            && records.len() > 1
            && last.cells().any(|cell| Look::of(cell) == Look::Text);
        if is_even && !is_one_label && !is_text {
            return (Some(separator), records);
        }
    }
    (None, sample_records(sample, Separator::Tab).into_iter().take(1).collect())
}

fn choose_column(
    names: &[String],
    top: &[Record],
    is_table: bool,
    column: Option<&str>,
    notes: &mut Vec<String>,
) -> Outcome<usize> {
    let index = is_table && names.first().is_some_and(String::is_empty);
    let columns =
        FileColumns { count: if is_table { names.len() } else { 1 }, names: Some(names), index };
    if let Some(column) = column {
        return columns
            .find(&Column::from(column), "column", notes)
            .map(|place| place.min(columns.count - 1));
    }
    if columns.count == 1 + usize::from(index) {
        return Ok(columns.count - 1);
    }
    let is_heading =
        |&place: &usize| LABEL_HEADINGS.contains(&folded(&names[place]).as_str()) && top.len() > 1;
    match (0..names.len()).filter(is_heading).collect::<Vec<_>>()[..] {
        [place] => {
            notes.push(format!(
                "the labels are {} (FILE:NAME picks another)",
                columns.describe(place)
            ));
            Ok(place)
        }
        _ => refuse!(
            "it has {} columns; name the one with the labels as FILE:NAME, FILE:last or FILE:N",
            names.len()
        ),
    }
}

/// The line number and text of each cell in one column, or of each whole line.
fn read_column(
    lines: &mut Lines,
    separator: Option<Separator>,
    place: usize,
    width: usize,
) -> Outcome<Vec<(usize, String)>> {
    let (mut cells, mut record, budget) = (Vec::new(), Record::default(), Budget::new(None));
    while lines.advance()? {
        let (number, line) = (lines.number(), lines.current().trim_ascii());
        // A lone `#` may be a class of characters.
        if line.iter().all(|byte| b",;".contains(byte)) && line.len() != 1
            || is_remark(line) && line != b"#"
        {
            continue;
        }
        let is_quoted = line.starts_with(b"\"") && line.len() > 1;
        let label = if separator.is_some() || is_quoted {
            record.split(lines, separator.unwrap_or(Separator::Comma))?;
            let expected = if separator.is_some() { width } else { 1 };
            if record.len() < expected || record.filled_len() > expected {
                refuse!(
                    "line {number} has {} cells, not {expected}; correct or remove the line",
                    record.len()
                );
            }
            record.cell(place)
        } else {
            // A trailing separator.
            line.strip_suffix(b",")
                .or(line.strip_suffix(b";"))
                .filter(|rest| !rest.is_empty())
                .unwrap_or(line)
        };
        budget.check(cells.len(), 128)?;
        make_room(&mut cells, 1)?;
        cells.push((number, label_text(label, Some(Decimal::Point)).into_owned()));
    }
    Ok(cells)
}

fn is_header(cells: &[(usize, String)], named: bool, rows: Option<usize>) -> bool {
    let (first, rest) = (cells[0].1.as_str(), &cells[1..]);
    let is_text = |label: &str| Look::of(label.as_bytes()) == Look::Text;
    if named {
        return is_text(first) || rows != Some(cells.len());
    }
    let others: HashSet<&str> = rest.iter().map(|(_, label)| label.as_str()).collect();
    let is_known = LABEL_HEADINGS.contains(&folded(first).as_str()) && first.len() > 1;
    let tops_numbers = !others.is_empty() && !others.iter().any(|label| is_text(label));
    is_text(first)
        && !others.contains(first)
        && (is_known || tops_numbers || rows == Some(rest.len()))
}

//! Reads a text file of labels: one on each line, all on one line, or a column of a table.

use std::collections::HashSet;
use std::io::Read;

use super::lines::Lines;
use super::number::CellType;
use super::records::{Record, is_comment_line, sample_records};
use super::sniff::usual_length;
use super::table::label_text;
use crate::data::{Decimal, Separator};
use crate::decode::decode;
use crate::error::{Outcome, quoted, refuse};
use crate::labels::{Collector, Labels};
use crate::memory::{Budget, make_room};
use crate::read::columns::{FileColumns, normalised};
use crate::read::options::Column;

const LABEL_HEADINGS: [&str; 7] =
    ["label", "labels", "class", "target", "cluster", "category", "y"];

/// `column` is the NAME of `FILE:NAME`. `rows`, the number of labels expected, tells a header from a label.
pub(crate) fn read_label_list(
    reader: Box<dyn Read>,
    column: Option<&str>,
    rows: Option<usize>,
) -> Outcome<Labels> {
    let (mut lines, mut notes) = (Lines::new(reader), Vec::new());
    let shape = Shape::of(lines.sample()?, rows);
    if shape.separator.is_some() && shape.is_one_line && column.is_none() {
        return Collector::gather(shape.first_row);
    }
    let place = shape.choose_column(column, &mut notes)?;
    let cells = shape.read_column(&mut lines, place)?;

    let named =
        column.is_some_and(|column| normalised(&shape.first_row[place]) == normalised(column));
    let header = !cells.is_empty() && (shape.has_index() || is_header(&cells, named, rows));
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

/// How the lines of a label file split.
struct Shape {
    /// `None` if each whole line is a label.
    separator: Option<Separator>,
    /// One text for each column, and never empty.
    first_row: Vec<String>,
    is_one_line: bool,
}

impl Shape {
    fn of(sample: &[u8], rows: Option<usize>) -> Self {
        for separator in [Separator::Tab, Separator::Semicolon, Separator::Comma, Separator::Space]
        {
            let records = sample_records(sample, separator);
            let length = usual_length(&records);
            let usual = records.iter().filter(|record| record.len() == length);
            let width = usual.clone().map(Record::filled_len).max().unwrap_or(0);
            let is_one_line = records.len() == 1;
            // Spaces are common inside labels.
            let is_phrase = |record: &Record| {
                !record.starts_quoted
                    && record.cells().any(|cell| CellType::of(cell) == CellType::Text)
            };
            let is_phrases = separator == Separator::Space
                && !is_one_line
                && usual.clone().next_back().is_some_and(is_phrase);
            if width < 2 || is_phrases || is_one_line && rows == Some(1) {
                continue;
            }
            // R writes no heading for its row names.
            let unheaded = usize::from(records[0].starts_quoted && records[0].len() + 1 == width);
            let cell = |column: usize| {
                column
                    .checked_sub(unheaded)
                    .map_or_else(String::new, |at| records[0].text(at).into())
            };
            return Self {
                separator: Some(separator),
                first_row: (0..width).map(cell).collect(),
                is_one_line,
            };
        }
        let first = sample_records(sample, Separator::Tab)
            .first()
            .map_or_else(String::new, |first| first.text(0).into());
        Self { separator: None, first_row: vec![first], is_one_line: false }
    }

    fn has_index(&self) -> bool {
        self.separator.is_some() && self.first_row[0].is_empty()
    }

    fn choose_column(&self, column: Option<&str>, notes: &mut Vec<String>) -> Outcome<usize> {
        let (names, index) = (&self.first_row, self.has_index());
        let columns = FileColumns { count: names.len(), names: Some(names), index };
        if let Some(column) = column {
            // Without a header, the first row's numbers are labels and not names.
            let is_place =
                column.parse().is_ok_and(|place| (1..=names.len()).contains(&place)) && !index;
            let columns = if is_place { FileColumns::unnamed(names.len()) } else { columns };
            return columns.find(&Column::from(column), "column", notes);
        }
        if names.len() == 1 + usize::from(index) {
            return Ok(names.len() - 1);
        }
        let is_heading =
            |&place: &usize| LABEL_HEADINGS.contains(&normalised(&names[place]).as_str());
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
    fn read_column(&self, lines: &mut Lines, place: usize) -> Outcome<Vec<(usize, String)>> {
        let (mut cells, mut record, budget) = (Vec::new(), Record::default(), Budget::new(None));
        let width = self.first_row.len();
        while lines.advance()? {
            let (number, line) = (lines.number(), lines.current().trim_ascii());
            // A lone `#` or `,` may be a class of characters.
            if line.len() != 1
                && (is_comment_line(line) || line.iter().all(|byte| b",;".contains(byte)))
            {
                continue;
            }
            let label = if self.separator.is_some() || line.starts_with(b"\"") && line.len() > 1 {
                record.split(lines, self.separator.unwrap_or(Separator::Comma))?;
                let is_header = cells.is_empty() && self.has_index();
                if !is_header && (record.len() < width || record.filled_len() > width) {
                    refuse!(
                        "line {number} has {} cells, not {width}; correct or remove the line",
                        record.len()
                    );
                }
                if is_header { self.first_row[place].as_bytes() } else { record.cell(place) }
            } else {
                match line {
                    [label @ .., b',' | b';'] if !label.is_empty() => label,
                    _ => line,
                }
            };
            budget.check(cells.len(), 128)?;
            make_room(&mut cells, 1)?;
            cells.push((number, decode(&label_text(label, Some(Decimal::Point))).into_owned()));
        }
        Ok(cells)
    }
}

fn is_header(cells: &[(usize, String)], named: bool, rows: Option<usize>) -> bool {
    let (first, rest) = (cells[0].1.as_str(), &cells[1..]);
    let is_text = |label: &str| CellType::of(label.as_bytes()) == CellType::Text;
    if named {
        return is_text(first) || rows != Some(cells.len());
    }
    let others: HashSet<&str> = rest.iter().map(|(_, label)| label.as_str()).collect();
    let is_known = LABEL_HEADINGS.contains(&normalised(first).as_str()) && first.len() > 1;
    let tops_numbers = !others.is_empty() && !others.iter().any(|label| is_text(label));
    is_text(first)
        && !others.contains(first)
        && (is_known || tops_numbers || rows == Some(rest.len()))
}

//! Reads delimited text into rows.

use std::borrow::Cow;
use std::io::{Cursor, Read};
use std::ops::Range;

use super::header::Preamble;
use super::lines::Lines;
use super::number::{CellType, DecimalMarks, parse, why_not_number};
use super::plain::{PlainLines, Role};
use super::records::{Record, is_comment_line};
use super::sniff::guess_separator;
use crate::array::{Element, Scalar, StoredArray, Tolerance, Values};
use crate::data::{Dataset, Decimal, Format, Layout, Matrix, RowSink, Samples, Separator};
use crate::decode::without_apostrophe;
use crate::error::{Fault, Outcome, listed, quoted, refuse};
use crate::labels::{Collector, EncodedIds};
use crate::read::dense::read_dense;
use crate::read::margins::Margins;
use crate::read::options::ReadOptions;
use crate::read::plan::ColumnPlan;

pub(crate) fn read_table(
    reader: Box<dyn Read>,
    subject: &str,
    options: &ReadOptions,
) -> Outcome<Dataset> {
    if options.transpose {
        return read_transposed(reader, subject, options);
    }
    let (mut lines, mut notes) = (Lines::new(reader), Vec::new());
    let sample = lines.sample()?;
    let separator = options.separator.unwrap_or_else(|| guess_separator(sample, options.decimal));
    if options.separator.is_none() && separator != Separator::Comma {
        notes.push(format!("cells are separated by {separator}s (--separator overrides)"));
    }
    let preamble = Preamble::find(sample, separator, options, &mut notes)?;
    if preamble.width == 0 {
        return Err(why_no_record(&mut lines, separator).unwrap_or_else(|fault| fault));
    }
    let plan = ColumnPlan::new(preamble.columns(), options, &mut notes)?;
    let is_text = |&column: &usize| preamble.numeric.get(column) == Some(&false);
    if !preamble.rows.is_empty() && plan.kept.len() > 1 && plan.kept.iter().all(is_text) {
        refuse!(
            "it has no numbers: split at {separator}s, its {} columns hold text; turn the text into numbers first, or check --separator",
            plan.kept.len()
        );
    }
    let mut body = Body::new(&preamble, &plan, separator, options);
    body.read(&mut lines)?;
    if body.sink.rows() == 0 {
        refuse!("it has no rows of numbers; check the export, --separator and --header");
    }
    body.warn(&mut notes);
    let totals = body.total_line.map(|line| {
        format!("line {line} looks like a row of totals, yet is data; remove it if it is one")
    });
    notes.extend(totals.clone());

    let decimal = body.marks.finish()?;
    if decimal == Some(Decimal::Comma) && options.decimal.is_none() {
        notes.push("commas in numbers are decimal marks (--decimal overrides)".into());
    }
    let layout = Layout {
        separator: Some(separator),
        decimal: decimal.or(Some(Decimal::Point)),
        header: Some(preamble.names.is_some()),
        index_column: Some(preamble.index > 0),
        ..Layout::new(Format::Table, "text", vec![body.sink.rows(), preamble.width])
    };
    let (rows, labels) = (body.sink.finish(subject)?, body.labels.finish());
    let ids = body.ids.finish(plan.id_heading(&preamble.columns()));
    let mut dataset = Samples { rows, labels, ids, kept: plan.kept, schema: plan.schema }
        .described(layout, notes);
    dataset.warnings.extend(totals);
    dataset.has_own_labels = options.own_labels.is_some() && plan.label.is_some();
    Ok(dataset)
}

/// Why the sample held no record: one that does not split, or none at all.
fn why_no_record(lines: &mut Lines, separator: Separator) -> Outcome<Fault> {
    let mut record = Record::default();
    while record.filled_len() == 0 && lines.advance()? {
        if !is_comment_line(lines.current()) {
            record.split(lines, separator)?;
        }
    }
    Ok(Fault::Invalid(
        "it has only comments and blank lines, at least in its first 128 KiB; export it again"
            .into(),
    ))
}

/// The header and index describe the file as it stands. Labels and drops apply to the transposed rows.
fn read_transposed(
    reader: Box<dyn Read>,
    subject: &str,
    options: &ReadOptions,
) -> Outcome<Dataset> {
    let mut as_stored = options
        .clone()
        .transpose(false)
        .stream(false)
        .label_column(None)
        .drop_columns([])
        .id_column(None)
        .schema(None);
    as_stored.own_labels = None;
    let Dataset { rows: Matrix::Dense(stored), mut notes, layout, ids, schema, .. } =
        read_table(reader, subject, &as_stored)?
    else {
        refuse!("it cannot be transposed");
    };
    options.budget().check(stored.len(), 2 * size_of::<f32>())?;
    let shape = stored.shape().to_vec();
    let values =
        Values::Sequence(Box::new(Cursor::new(FloatBytes(stored.into_raw_vec_and_offset().0))));
    let array = StoredArray::new(shape, false, Element::native(Scalar::F32), values, None)?;
    let samples = read_dense(
        array,
        Margins { ids, names: schema.names }.transposed(),
        subject,
        options,
        &mut notes,
    )?;
    let mut names = samples.labels.iter().flat_map(|labels| labels.names());
    if let Some(name) =
        names.find(|name| name.parse().is_ok_and(|label: f64| label.abs() >= f64::from(1 << 24)))
    {
        refuse!(
            "labels as large as {name} are not exact in a transposed table; give them with --labels"
        );
    }
    let mut dataset = samples.described(layout, notes);
    dataset.has_own_labels = options.own_labels.is_some() && dataset.labels.is_some();
    Ok(dataset)
}

struct FloatBytes(Vec<f32>);

impl AsRef<[u8]> for FloatBytes {
    fn as_ref(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}

/// Reads the rows below the header.
struct Body<'a> {
    preamble: &'a Preamble,
    separator: Separator,
    tolerance: Tolerance,
    roles: Vec<Role>,
    row: Vec<f32>,
    sink: RowSink,
    labels: Collector,
    id_columns: Range<usize>,
    ids: EncodedIds,
    marks: DecimalMarks,
    /// The first data column's first value, for as long as that column counts up by one.
    counting_from: Option<f32>,
    first_column: usize,
    /// Columns in which text was read as NaN.
    has_text: Vec<bool>,
    total_line: Option<usize>,
    has_legacy_text: bool,
}

impl<'a> Body<'a> {
    fn new(
        preamble: &'a Preamble,
        plan: &ColumnPlan,
        separator: Separator,
        options: &ReadOptions,
    ) -> Self {
        let mut roles = vec![Role::Unused; preamble.width];
        plan.kept
            .iter()
            .enumerate()
            .for_each(|(place, &column)| roles[column] = Role::Number(place));
        roles[plan.id.clone()].fill(Role::Id);
        let sample =
            preamble.rows.iter().flat_map(|row| plan.kept.iter().map(|&column| row.cell(column)));
        plan.label.iter().for_each(|&column| roles[column] = Role::Label);
        Self {
            preamble,
            separator,
            tolerance: options.tolerance,
            roles,
            row: vec![0.0; plan.kept.len()],
            sink: RowSink::new(plan.kept.len(), options.budget(), options.spill),
            labels: plan.collector(options),
            id_columns: plan.id.clone(),
            ids: EncodedIds::default(),
            marks: DecimalMarks::new(options.decimal, separator, sample),
            counting_from: None,
            first_column: plan.kept[0],
            has_text: vec![false; preamble.width],
            total_line: None,
            has_legacy_text: false,
        }
    }

    fn read(&mut self, lines: &mut Lines) -> Outcome<()> {
        let mut record = Record::default();
        let label_column = self.roles.iter().position(|role| matches!(role, Role::Label));
        let mut plain = PlainLines::new(&self.roles, self.separator);
        while plain.look_ahead(lines).and_then(|()| lines.advance())? {
            let line = lines.number();
            if line < self.preamble.first_line || is_comment_line(lines.current()) {
                continue;
            }
            let is_total = starts_as_total(lines.current());
            let may_be_plain =
                self.marks.accepts_points_in(lines.current()) && self.id_columns.len() < 2;
            let label = if let Some((row, cells)) = plain.get(line).filter(|_| may_be_plain) {
                self.row.copy_from_slice(row);
                cells.id.into_iter().for_each(|id| self.ids.push([&lines.current()[id]]));
                lines.current()[cells.label].trim_ascii()
            } else {
                record.split(lines, self.separator)?;
                // pandas writes a lone missing value as `""`.
                let is_blank =
                    record.filled_len() == 0 && !(record.starts_quoted && self.preamble.width == 1);
                if is_blank || record.is_comment(self.preamble.width) {
                    continue;
                }
                self.parse_record(&record)?;
                if !self.id_columns.is_empty() {
                    self.ids.push(self.id_columns.clone().map(|column| record.cell(column)));
                }
                label_column.map_or(&[][..], |column| record.cell(column))
            };
            if let Some(column) = label_column {
                self.has_legacy_text |= str::from_utf8(label).is_err();
                let place = || format!("line {line}, {}", self.preamble.columns().describe(column));
                self.labels.push_bytes(&label_text(label, self.marks.decimal()), place)?;
            }
            self.total_line = is_total.then_some(line);
            self.counting_from = match self.sink.rows() {
                0 => Some(self.row[0]).filter(|start| [0.0, 1.0].contains(start)),
                rows => self.counting_from.filter(|start| start + rows as f32 == self.row[0]),
            };
            self.sink.push(&self.row)?;
        }
        Ok(())
    }

    fn parse_record(&mut self, record: &Record) -> Outcome<()> {
        let (line, width) = (record.line, self.preamble.width);
        if record.len() < width || record.filled_len() > width {
            let cells = if record.len() < width { record.len() } else { record.filled_len() };
            refuse!(
                "line {line} has {cells} cells, but the table has {width} columns; correct or remove the line, \
                 which starts {}, or check --separator",
                quoted(&record.text(0))
            );
        }
        for (column, (cell, &role)) in record.cells().zip(&self.roles).enumerate() {
            let Role::Number(place) = role else { continue };
            let refusal = |why: String| {
                Fault::Invalid(format!(
                    "line {line}, {}: {why}",
                    self.preamble.columns().describe(column)
                ))
            };
            self.row[place] = match self.marks.read(cell, line).map_err(refusal)? {
                Some(value) if self.tolerance.admits(value) => value,
                None if self.tolerance == Tolerance::Missing
                    && CellType::of(cell) == CellType::Missing =>
                {
                    f32::NAN
                }
                _ if self.tolerance == Tolerance::Anything => {
                    self.has_text[column] |= CellType::of(cell) != CellType::Missing;
                    f32::NAN
                }
                _ if line == self.preamble.first_line && self.preamble.names.is_none() => {
                    return Err(refusal(format!(
                        "{}; if this line is a header, give --header yes",
                        why_not_number(cell)
                    )));
                }
                _ => return Err(refusal(why_not_number(cell))),
            };
        }
        Ok(())
    }

    fn warn(&self, notes: &mut Vec<String>) {
        let describe = |column| self.preamble.columns().describe(column);
        if self.counting_from.is_some() && self.sink.rows() >= 5 && self.row.len() > 1 {
            let column = self.first_column;
            notes.push(format!(
                "{} only counts the rows, yet is data (--drop-column {} leaves it out)",
                describe(column),
                column + 1
            ));
        }
        if self.has_text.contains(&true) {
            let columns = listed(
                (0..self.preamble.width).filter(|&column| self.has_text[column]).map(describe),
            );
            notes.push(format!(
                "text counts as missing in {columns}; use --label-column, --id-column or --drop-column"
            ));
        }
        if self.has_legacy_text {
            notes.push("labels are not UTF-8, and are read as Windows-1252 or another legacy encoding; save the file as UTF-8 if they look wrong".into());
        }
    }
}

fn starts_as_total(line: &[u8]) -> bool {
    line.strip_prefix(b"\"")
        .unwrap_or(line)
        .get(..5)
        .is_some_and(|start| start.eq_ignore_ascii_case(b"total"))
}

/// A label cell without its decimal comma, or the apostrophe that keeps a spreadsheet from running it.
fn label_text(cell: &[u8], decimal: Option<Decimal>) -> Cow<'_, [u8]> {
    match cell {
        _ if decimal != Some(Decimal::Point) && cell.contains(&b',') && parse(cell).is_some() => {
            cell.iter().map(|&byte| if byte == b',' { b'.' } else { byte }).collect()
        }
        _ => without_apostrophe(cell).into(),
    }
}

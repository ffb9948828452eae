//! svmlight text: `label [qid:N] index:value … [# comment]` on each line.

use std::io::Read;

use memchr::memchr;
use tensor::SparseRows;

use super::lines::Lines;
use super::number::{parse, why_not_number};
use crate::array::Tolerance;
use crate::data::{Dataset, Format, Layout, Matrix, Samples, Schema};
use crate::decode::decode;
use crate::error::{Fault, Outcome, quoted, refuse};
use crate::labels::Collector;
use crate::limits::COLUMNS;
use crate::memory::make_room;
use crate::read::options::ReadOptions;

fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let before_comment = &line[..memchr(b'#', line).unwrap_or(line.len())];
    before_comment
        .split(u8::is_ascii_whitespace)
        .filter(|word| !word.is_empty() && !word.starts_with(b"```"))
}

fn pair(word: &[u8]) -> Option<(&[u8], &[u8])> {
    word.iter().position(|&byte| byte == b':').map(|colon| (&word[..colon], &word[colon + 1..]))
}

fn is_entry(word: &[u8]) -> bool {
    pair(word).is_some_and(|(index, value)| {
        !index.is_empty() && index.iter().all(u8::is_ascii_digit) && parse(value).is_some()
    })
}

/// Whether most lines of several words end in `index:value` pairs alone.
pub(crate) fn is_svmlight(sample: &[u8]) -> bool {
    let (mut sparse, mut other) = (0, 0);
    for line in sample.split(|byte| b"\r\n".contains(byte)).take(2000) {
        let mut rest =
            words(line).skip(1).filter(|word| !word.starts_with(b"qid:")).take(4).peekable();
        match (rest.peek().is_some(), words(line).next()) {
            (true, Some(label)) if rest.all(is_entry) && !is_table_row(label) => sparse += 1,
            (true, _) => other += 1,
            (false, first) => sparse += usize::from(first.is_some_and(is_entry)),
        }
    }
    sparse > 0 && sparse >= other
}

/// Whether a first word is really the start of a row that ends in a date and a time.
fn is_table_row(word: &[u8]) -> bool {
    word.iter().any(|byte| b",;".contains(byte))
        && word.iter().skip(1).filter(|byte| b"-/".contains(byte)).count() > 1
}

/// All entries, with the indices that the file gives.
struct Entries {
    offsets: Vec<usize>,
    indices: Vec<u32>,
    values: Vec<f32>,
    first_line_with_zero: Option<usize>,
}

pub(crate) fn read_svmlight(reader: Box<dyn Read>, options: &ReadOptions) -> Outcome<Dataset> {
    let names_a_column = options.label_column.is_some() || options.id_column.is_some();
    if options.transpose || !options.drop_columns.is_empty() || names_a_column {
        refuse!(
            "svmlight text has its own labels and stays sparse; leave out --label-column, --id-column, --drop-column and --transpose"
        );
    }
    let (mut lines, mut notes, budget) = (Lines::new(reader), Vec::new(), options.budget());
    let mut entries = Entries {
        offsets: vec![0],
        indices: Vec::new(),
        values: Vec::new(),
        first_line_with_zero: None,
    };
    let (mut labels, mut labelled, mut row) = (Collector::strict(), None, Vec::new());
    while lines.advance()? {
        let (line, mut words) = (lines.number(), words(lines.current()).peekable());
        if words.peek().is_none() {
            continue;
        }
        let label = words.next_if(|word| !word.contains(&b':'));
        if *labelled.get_or_insert(label.is_some()) != label.is_some() {
            refuse!("line {line}: some rows have a label and some have none; give each row one");
        }
        if let Some(label) = label {
            if label.contains(&b',') {
                refuse!(
                    "line {line} has several labels, {}; give each row one",
                    quoted(&decode(label))
                );
            }
            labels.push_bytes(label, || format!("line {line}"))?;
        }
        parse_row(words, options.tolerance, &mut row)
            .map_err(|why| Fault::Invalid(format!("line {line}: {why}")))?;
        budget.check(entries.values.len() + row.len() + 2 * entries.offsets.len(), 8)?;
        entries.push(&row, line)?;
    }
    if entries.offsets.len() == 1 {
        refuse!("it has no rows; export it again");
    }
    // Shards are brought to one base and width once all are read.
    let trained = options.schema.as_ref().filter(|_| !options.is_later_shard);
    let base = entries.base(options.index_base, trained, &mut notes)?;
    let rows = entries.into_rows(base, trained.map(|schema| schema.width), &mut notes)?;
    let schema =
        trained.cloned().unwrap_or(Schema { index_base: Some(base), ..Schema::new(rows.ncols()) });
    let layout = Layout::new(Format::Svmlight, "sparse text", vec![rows.nrows(), rows.ncols()]);
    let labels = labels.finish().filter(|_| labelled == Some(true));
    Ok(Samples { rows: Matrix::Sparse(rows), labels, ids: None, kept: Vec::new(), schema }
        .described(Layout { index_base: Some(base), ..layout }, notes))
}

/// Replaces `row` by the entries in `words`, in rising order.
fn parse_row<'a>(
    words: impl Iterator<Item = &'a [u8]>,
    tolerance: Tolerance,
    row: &mut Vec<(u32, f32)>,
) -> Outcome<()> {
    row.clear();
    for word in words.filter(|word| !word.starts_with(b"qid:")) {
        let digits = |index: &[u8]| !index.is_empty() && index.iter().all(u8::is_ascii_digit);
        let Some((index, value)) = pair(word).filter(|(index, _)| digits(index)) else {
            refuse!(
                "{} is not `index:value`; correct it, or give --format table",
                quoted(&decode(word))
            );
        };
        let number = index.iter().fold(0usize, |sum, digit| {
            sum.saturating_mul(10).saturating_add(usize::from(digit - b'0'))
        });
        if number > COLUMNS {
            refuse!(
                "index {} is beyond the limit of {COLUMNS} columns; renumber or hash the features",
                quoted(&decode(index))
            );
        }
        let value = match parse(value).filter(|_| !value.contains(&b',')) {
            Some(value) if tolerance.admits(value) => value,
            Some(_) => refuse!("at index {number}, {}", why_not_number(value)),
            None => refuse!(
                "at index {number}, {} is not a plain number; correct it",
                quoted(&decode(value))
            ),
        };
        make_room(row, 1)?;
        row.push((number as u32, value));
    }
    row.sort_unstable_by_key(|&(index, _)| index);
    match row.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        Some(repeated) => refuse!("index {} is given twice; keep one value", repeated[0].0),
        None => Ok(()),
    }
}

impl Entries {
    fn push(&mut self, row: &[(u32, f32)], line: usize) -> Outcome<()> {
        make_room(&mut self.indices, row.len())?;
        make_room(&mut self.values, row.len())?;
        make_room(&mut self.offsets, 1)?;
        self.indices.extend(row.iter().map(|&(index, _)| index));
        self.values.extend(row.iter().map(|&(_, value)| value));
        self.offsets.push(self.values.len());
        if let [(0, _), ..] = row {
            self.first_line_with_zero.get_or_insert(line);
        }
        Ok(())
    }

    fn base(
        &self,
        given: Option<u8>,
        trained: Option<&Schema>,
        notes: &mut Vec<String>,
    ) -> Outcome<u8> {
        let trained = trained.and_then(|schema| schema.index_base);
        match (given.or(trained), self.first_line_with_zero) {
            (Some(1), Some(line)) if given.is_none() => refuse!(
                "line {line} has index 0, but the training file counted from 1; give --index-base 0 if only this file \
                 counts from 0, or train again with --index-base 0 if both do"
            ),
            (Some(1), Some(line)) => refuse!("line {line} has index 0; give --index-base 0"),
            (Some(base @ (0 | 1)), _) => Ok(base),
            (Some(base), _) => refuse!("--index-base is {base}; give 0 or 1"),
            (None, Some(_)) => Ok(0),
            (None, None) => {
                notes.push("no index is 0, so they count from 1 (--index-base overrides)".into());
                Ok(1)
            }
        }
    }

    fn into_rows(
        mut self,
        base: u8,
        trained_width: Option<usize>,
        notes: &mut Vec<String>,
    ) -> Outcome<SparseRows> {
        self.indices.iter_mut().for_each(|index| *index -= u32::from(base));
        let own_width = self.indices.iter().max().map_or(0, |&last| last as usize + 1);
        let width = trained_width.unwrap_or(own_width);
        if width == 0 {
            refuse!("no row has an `index:value` entry; export it again, or check --format");
        }
        if own_width > width {
            let (before, largest) = (self.values.len(), own_width - 1 + usize::from(base));
            self.keep_columns(width);
            let ignored = before - self.values.len();
            notes.push(format!("ignored {ignored} values with indices up to {largest}, beyond the model's {width} columns"));
            if base == 0 && self.first_line_with_zero.is_none() && own_width == width + 1 {
                notes.push("this file may count from 1, though the training file counted from 0; if so, give --index-base 1".into());
            }
        }
        self.indices.shrink_to_fit();
        self.values.shrink_to_fit();
        SparseRows::new(width, self.offsets, self.indices, self.values).map_err(Fault::damaged)
    }

    fn keep_columns(&mut self, width: usize) {
        let (mut start, mut kept) = (0, 0);
        for end in &mut self.offsets[1..] {
            let inside = start
                ..start
                    + self.indices[start..*end].partition_point(|&index| (index as usize) < width);
            self.indices.copy_within(inside.clone(), kept);
            self.values.copy_within(inside.clone(), kept);
            kept += inside.len();
            start = std::mem::replace(end, kept);
        }
        self.indices.truncate(kept);
        self.values.truncate(kept);
    }
}

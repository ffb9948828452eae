//! Reads one cell as a number.

use memchr::memchr;

use crate::array::why_not_finite;
use crate::data::Decimal;
use crate::decode::decode;
use crate::error::{Outcome, quoted, refuse};

/// How spreadsheets, R and databases spell a missing number.
const MISSING: [&str; 14] = [
    "", "na", "n/a", "nan", "null", "none", "?", "-", ".", "<na>", "#n/a", "#div/0!", "#value!",
    "#num!",
];

/// What a cell looks like, before anything is known of its table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum CellType {
    Missing,
    /// Also what is meant as one but may not parse, such as `(1 234,5)`.
    Number,
    Text,
}

impl CellType {
    pub fn of(cell: &[u8]) -> Self {
        if MISSING.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(cell)) {
            return Self::Missing;
        }
        let is_figure =
            |text: &str| text.contains(char::is_numeric) && !text.contains(char::is_alphabetic);
        if parse(cell).is_some() || is_figure(&decode(cell)) { Self::Number } else { Self::Text }
    }
}

/// A number with either decimal mark, a truth value, NaN or an infinity.
pub(super) fn parse(cell: &[u8]) -> Option<f32> {
    if let Ok(value) = fast_float2::parse(cell) {
        return Some(value);
    }
    let (sign, unsigned) = match cell {
        _ if cell.eq_ignore_ascii_case(b"true") => return Some(1.0),
        _ if cell.eq_ignore_ascii_case(b"false") => return Some(0.0),
        // `1,` is a number before a separator.
        [.., b','] => return None,
        // The typographic minus sign.
        [0xe2, 0x88, 0x92, rest @ ..] if rest.first().is_some_and(u8::is_ascii_digit) => {
            (-1.0, rest)
        }
        _ => (1.0, cell),
    };
    let mut plain = [0; 64];
    let plain = plain.get_mut(..unsigned.len())?;
    plain
        .iter_mut()
        .zip(unsigned)
        .for_each(|(plain, &byte)| *plain = if byte == b',' { b'.' } else { byte });
    fast_float2::parse(plain).ok().map(|value: f32| sign * value)
}

/// Why `cell` is not data, and the cure.
pub(super) fn why_not_number(cell: &[u8]) -> String {
    let text = decode(cell);
    match (parse(cell), CellType::of(cell)) {
        _ if cell.is_empty() => {
            "the cell is empty; fill in a number, remove the row, or use --drop-column".into()
        }
        (Some(_), _) => why_not_finite(&text),
        (None, CellType::Missing) => {
            format!("{} is a missing value; remove the row or fill in a number", quoted(&text))
        }
        (None, CellType::Number) => format!(
            "{} is not a plain number; export it without thousands separators, brackets or symbols, or use \
             --drop-column or --separator",
            quoted(&text)
        ),
        (None, CellType::Text) => format!(
            "{} is not a number; correct it, or give the column to --label-column or --drop-column",
            quoted(&text)
        ),
    }
}

/// Settles a table's decimal mark from its numbers, as they are read.
pub(super) struct DecimalMarks {
    decimal: Option<Decimal>,
    /// The first number with a comma, for as long as all such could be grouping thousands.
    ambiguous: Option<(usize, String)>,
}

impl DecimalMarks {
    pub fn new(decimal: Option<Decimal>) -> Self {
        Self { decimal, ambiguous: None }
    }

    pub fn decimal(&self) -> Option<Decimal> {
        self.decimal
    }

    /// Whether numbers with points in `line` can be taken without a closer look.
    pub fn accepts_points_in(&self, line: &[u8]) -> bool {
        self.decimal == Some(Decimal::Point) || memchr(b'.', line).is_none()
    }

    /// Takes note of a cell that parsed. Fails, with the cause, if it contradicts earlier ones.
    pub fn observe(&mut self, cell: &[u8], line: usize) -> Result<(), String> {
        let mark = match cell.iter().find(|&&byte| byte == b'.' || byte == b',') {
            None => return Ok(()),
            Some(b'.') => Decimal::Point,
            Some(_) => Decimal::Comma,
        };
        if self.decimal.is_none() && mark == Decimal::Comma {
            self.ambiguous = Some((line, quoted(&decode(cell))));
        }
        if self.ambiguous.is_some() && !could_group_thousands(cell) {
            self.ambiguous = None;
        }
        match *self.decimal.get_or_insert(mark) {
            decimal if decimal == mark => Ok(()),
            decimal => Err(format!(
                "{} has a {mark}, but the table's decimal mark is the {decimal}; export it without thousands \
                 separators, or check --decimal",
                quoted(&decode(cell))
            )),
        }
    }

    pub fn finish(self) -> Outcome<Option<Decimal>> {
        if let Some((line, cell)) = self.ambiguous {
            refuse!(
                "line {line}: the comma in {cell} may mark decimals or thousands; give --decimal comma, or export \
                 it without thousands separators"
            );
        }
        Ok(self.decimal)
    }
}

fn could_group_thousands(cell: &[u8]) -> bool {
    let unsigned = &cell[cell.iter().position(u8::is_ascii_digit).unwrap_or(0)..];
    matches!(unsigned, [b'1'..=b'9', ..] if unsigned.len() <= 7)
        && matches!(unsigned, [.., b',', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9'])
}

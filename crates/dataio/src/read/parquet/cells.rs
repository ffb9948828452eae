//! The cells of one column in one row group, as numbers or as text.

use chrono::DateTime;
use half::f16;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::page::PageReader;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::DataType;
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};

use crate::error::{Fault, Outcome, guarded};

const NANOSECONDS: i128 = 1_000_000_000;

/// What a column's stored values stand for.
#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    Plain,
    Unsigned,
    Half,
    /// With so many digits after the point.
    Decimal(i32),
    Text,
    Uuid,
    /// In units of so many nanoseconds since 1970.
    Time(i128),
}

impl Meaning {
    pub fn of(column: &ColumnDescriptor) -> Self {
        use ConvertedType as Old;
        match (column.logical_type_ref(), column.converted_type(), column.physical_type()) {
            (Some(LogicalType::Float16), ..) => Self::Half,
            (Some(LogicalType::Uuid), ..) => Self::Uuid,
            (Some(LogicalType::Timestamp(time)), ..) if time.unit == TimeUnit::NANOS => {
                Self::Time(1)
            }
            (Some(LogicalType::Timestamp(time)), ..) if time.unit == TimeUnit::MICROS => {
                Self::Time(1000)
            }
            (_, Old::TIMESTAMP_MICROS, _) => Self::Time(1000),
            (Some(LogicalType::Timestamp(_)), ..) | (_, Old::TIMESTAMP_MILLIS, _) => {
                Self::Time(1_000_000)
            }
            (_, Old::DATE, _) => Self::Time(86_400 * NANOSECONDS),
            (.., Type::INT96) => Self::Time(1),
            (_, Old::DECIMAL, _) => Self::Decimal(column.type_scale()),
            (_, Old::UINT_32 | Old::UINT_64, _) => Self::Unsigned,
            // pandas types a column that has only nulls so.
            (Some(LogicalType::Unknown), ..)
            | (.., Type::BYTE_ARRAY | Type::FIXED_LEN_BYTE_ARRAY) => Self::Text,
            _ => Self::Plain,
        }
    }

    pub fn is_number(self) -> bool {
        !matches!(self, Self::Text | Self::Uuid | Self::Time(_))
    }

    #[inline]
    fn integer<C: Cell>(self, value: i128) -> C {
        match self {
            Self::Decimal(digits @ 1..) => C::of_double(value as f64 / 10_f64.powi(digits)),
            Self::Time(unit) => {
                let (seconds, rest) = (
                    (value * unit).div_euclid(NANOSECONDS),
                    (value * unit).rem_euclid(NANOSECONDS),
                );
                let time = DateTime::from_timestamp(seconds as i64, rest as u32)
                    .map(|time| time.naive_utc());
                let spelt = time.map(|time| {
                    if unit > NANOSECONDS { time.date().to_string() } else { time.to_string() }
                });
                C::of_text(spelt.unwrap_or_default().as_bytes())
            }
            _ => C::of_integer(value),
        }
    }

    fn bytes<C: Cell>(self, bytes: &[u8]) -> C {
        match (self, bytes) {
            (Self::Half, &[low, high]) => C::of_float(f16::from_le_bytes([low, high]).into()),
            (Self::Decimal(_), [first, rest @ ..]) => self.integer(
                rest.iter()
                    .fold(i128::from(*first as i8), |value, &byte| value << 8 | i128::from(byte)),
            ),
            (Self::Uuid, _) => {
                let spell = |(place, byte)| {
                    format!("{}{byte:02x}", if [4, 6, 8, 10].contains(&place) { "-" } else { "" })
                };
                C::of_text(bytes.iter().enumerate().map(spell).collect::<String>().as_bytes())
            }
            _ => C::of_text(bytes),
        }
    }
}

/// What cells are read as.
pub trait Cell: Sized {
    fn null() -> Self;
    fn of_float(value: f32) -> Self;
    fn of_double(value: f64) -> Self;
    fn of_integer(value: i128) -> Self;
    fn of_bool(value: bool) -> Self;
    fn of_text(text: &[u8]) -> Self;
}

impl Cell for f32 {
    fn null() -> Self {
        Self::NAN
    }
    fn of_float(value: f32) -> Self {
        value
    }
    fn of_double(value: f64) -> Self {
        value as Self
    }
    fn of_integer(value: i128) -> Self {
        i64::try_from(value).map_or_else(|_| value as Self, |value| value as Self)
    }
    fn of_bool(value: bool) -> Self {
        value.into()
    }
    fn of_text(_: &[u8]) -> Self {
        Self::NAN
    }
}

impl Cell for String {
    fn null() -> Self {
        Self::new()
    }
    fn of_float(value: f32) -> Self {
        value.to_string()
    }
    fn of_double(value: f64) -> Self {
        value.to_string()
    }
    fn of_integer(value: i128) -> Self {
        value.to_string()
    }
    fn of_bool(value: bool) -> Self {
        if value { "True" } else { "False" }.into()
    }
    fn of_text(text: &[u8]) -> Self {
        Self::from_utf8_lossy(text).into()
    }
}

/// Reads a column from its first row on.
pub struct Cursor {
    reader: ColumnReader,
    meaning: Meaning,
    levels: Levels,
}

/// Parquet's account of the last cells that were read.
struct Levels {
    /// For each cell; it has a value if this is `full`.
    definitions: Vec<i16>,
    full: i16,
    /// For each cell of a list; 0 starts a row.
    repetitions: Vec<i16>,
}

impl Cursor {
    pub fn new(column: ColumnDescPtr, pages: Box<dyn PageReader>) -> Self {
        let levels = Levels {
            definitions: Vec::new(),
            full: column.max_def_level(),
            repetitions: Vec::new(),
        };
        Self { meaning: Meaning::of(&column), levels, reader: get_column_reader(column, pages) }
    }

    /// The cells of the next `rows`. A list that is null or empty has one, which is null.
    pub fn read<C: Cell>(&mut self, rows: usize) -> Outcome<Vec<C>> {
        let (meaning, levels) = (self.meaning, &mut self.levels);
        let is_unsigned = meaning == Meaning::Unsigned;
        match &mut self.reader {
            ColumnReader::FloatColumnReader(reader) => levels.read(reader, rows, C::of_float),
            ColumnReader::DoubleColumnReader(reader) => levels.read(reader, rows, C::of_double),
            ColumnReader::BoolColumnReader(reader) => levels.read(reader, rows, C::of_bool),
            ColumnReader::Int32ColumnReader(reader) => levels.read(reader, rows, |value| {
                meaning.integer(if is_unsigned {
                    value.cast_unsigned().into()
                } else {
                    value.into()
                })
            }),
            ColumnReader::Int64ColumnReader(reader) => levels.read(reader, rows, |value| {
                meaning.integer(if is_unsigned {
                    value.cast_unsigned().into()
                } else {
                    value.into()
                })
            }),
            ColumnReader::Int96ColumnReader(reader) => {
                levels.read(reader, rows, |value| meaning.integer(value.to_nanos().into()))
            }
            ColumnReader::ByteArrayColumnReader(reader) => {
                levels.read(reader, rows, |value| meaning.bytes(value.data()))
            }
            ColumnReader::FixedLenByteArrayColumnReader(reader) => {
                levels.read(reader, rows, |value| meaning.bytes(value.data()))
            }
        }
    }

    /// Whether each of the lists that were last read has this many cells.
    pub fn are_lists_of(&self, rows: usize, width: usize) -> bool {
        let repetitions = &self.levels.repetitions;
        repetitions.len() == rows * width
            && repetitions.iter().step_by(width).all(|&level| level == 0)
    }

    /// The cells of each of those lists.
    pub fn lengths(&self) -> impl Iterator<Item = usize> {
        self.levels.repetitions.chunk_by(|_, &next| next > 0).map(<[_]>::len)
    }
}

impl Levels {
    fn read<T: DataType, C: Cell>(
        &mut self,
        reader: &mut ColumnReaderImpl<T>,
        rows: usize,
        convert: impl Fn(T::T) -> C,
    ) -> Outcome<Vec<C>> {
        let mut values = Vec::with_capacity(self.definitions.len().max(rows));
        self.definitions.clear();
        self.repetitions.clear();
        let (found, _, cells) = guarded(|| {
            reader.read_records(
                rows,
                Some(&mut self.definitions),
                Some(&mut self.repetitions),
                &mut values,
            )
        })?;
        if found != rows {
            return Err(Fault::damaged("a column has fewer rows than its row group"));
        }
        let mut values = values.into_iter().map(convert);
        if values.len() == cells {
            return Ok(values.collect());
        }
        let cell = |&level: &i16| {
            (level == self.full).then(|| values.next()).flatten().unwrap_or_else(C::null)
        };
        Ok(self.definitions.iter().map(cell).collect())
    }
}

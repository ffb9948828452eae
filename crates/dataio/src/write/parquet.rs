//! Parquet outputs: a column for each of the rows', compressed with snappy.

use std::io::{self, Write};
use std::sync::Arc;

use ndarray::{ArrayView2, s};
use parquet::basic::{Compression, ConvertedType, Repetition, Type as Physical};
use parquet::data_type::{ByteArray, ByteArrayType, FloatType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;

use super::table::Table;
use crate::error::{Fault, Outcome};
use crate::labels::RowIds;

/// The entry of a file's metadata that names its column of ids.
pub(crate) const PARQUET_IDS_KEY: &str = "ksub.ids";
/// A row group ends with the block that takes it past either of these: values, or rows.
const GROUP_SIZE: (usize, usize) = (1 << 22, 1 << 16);

fn failed(error: ParquetError) -> Fault {
    Fault::Write(io::Error::other(error))
}

/// Ids or labels. They are integers if all are spelt so, and null where they are empty.
struct Names<'a> {
    texts: Box<dyn Iterator<Item = &'a str> + 'a>,
    are_integers: bool,
}

fn spell_integers<'a>(mut texts: impl Iterator<Item = &'a str>) -> bool {
    texts.all(|text| {
        text.is_empty() || text.parse::<i64>().is_ok_and(|number| number.to_string() == text)
    })
}

impl Names<'_> {
    fn write(
        &mut self,
        rows: usize,
        column: &mut SerializedColumnWriter,
    ) -> Result<usize, ParquetError> {
        let texts: Vec<&str> = self.texts.by_ref().take(rows).collect();
        let levels: Vec<i16> = texts.iter().map(|text| i16::from(!text.is_empty())).collect();
        let present = texts.into_iter().filter(|text| !text.is_empty());
        match self.are_integers {
            true => column.typed::<Int64Type>().write_batch(
                &present.flat_map(str::parse).collect::<Vec<_>>(),
                Some(&levels),
                None,
            ),
            false => column.typed::<ByteArrayType>().write_batch(
                &present.map(ByteArray::from).collect::<Vec<_>>(),
                Some(&levels),
                None,
            ),
        }
    }
}

enum Field<'a> {
    Names(Names<'a>),
    /// A column of the rows.
    Numbers(usize),
}

impl Field<'_> {
    fn declared(&self, name: &str) -> Result<Arc<Type>, ParquetError> {
        let of = |physical| Type::primitive_type_builder(name, physical);
        let builder = match self {
            Self::Numbers(_) => of(Physical::FLOAT).with_repetition(Repetition::REQUIRED),
            Self::Names(names) if names.are_integers => of(Physical::INT64),
            Self::Names(_) => of(Physical::BYTE_ARRAY).with_converted_type(ConvertedType::UTF8),
        };
        builder.build().map(Arc::new)
    }
}

pub(super) fn write(out: &mut dyn Write, table: &Table) -> Outcome<()> {
    let (width, mut headings) = (table.rows.column_count(), table.headings());
    let mut fields: Vec<Field> = (0..width).map(Field::Numbers).collect();
    if let Some((_, labels)) = table.labels {
        let are_integers = spell_integers(labels.names().iter().map(String::as_str));
        fields.insert(
            table.label_place(),
            Field::Names(Names { texts: Box::new(labels.texts()), are_integers }),
        );
    }
    let id_heading = table.id_heading().map(|name| if name.is_empty() { "id" } else { name });
    if let Some((ids, heading)) = table.ids.zip(id_heading) {
        let are_integers = !ids.are_text && spell_integers(ids.iter());
        fields.insert(0, Field::Names(Names { texts: Box::new(RowIds::iter(ids)), are_integers }));
        headings.insert(0, heading.into());
    }
    let columns = fields.iter().zip(&headings).map(|(field, name)| field.declared(name));
    let schema = Type::group_type_builder("schema")
        .with_fields(columns.collect::<Result<_, _>>().map_err(failed)?)
        .build()
        .map_err(failed)?;
    let keys = id_heading.map(|name| vec![KeyValue::new(PARQUET_IDS_KEY.into(), name.to_owned())]);
    let properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_dictionary_enabled(false)
        .set_key_value_metadata(keys);
    // The writer wants a sink that can change threads, so each row group passes through a buffer.
    let mut writer =
        SerializedFileWriter::new(Vec::new(), schema.into(), properties.build().into())
            .map_err(failed)?;
    let (mut pending, mut first) = (Vec::new(), 0);
    table.for_each_dense(|rows, values| {
        pending.extend_from_slice(values);
        if pending.len() >= GROUP_SIZE.0
            || rows.end - first >= GROUP_SIZE.1
            || rows.end == table.rows.row_count()
        {
            let values =
                ArrayView2::from_shape((rows.end - first, width), &pending).expect("whole rows");
            write_group(&mut writer, &mut fields, values).map_err(failed)?;
            out.write_all(&std::mem::take(writer.inner_mut())).map_err(Fault::Write)?;
            first = rows.end;
            pending.clear();
        }
        Ok(())
    })?;
    out.write_all(&writer.into_inner().map_err(failed)?).map_err(Fault::Write)
}

fn write_group(
    writer: &mut SerializedFileWriter<Vec<u8>>,
    fields: &mut [Field],
    values: ArrayView2<f32>,
) -> Result<(), ParquetError> {
    let mut group = writer.next_row_group()?;
    for field in fields {
        let mut column = group.next_column()?.expect("the schema has each field");
        match field {
            Field::Names(names) => names.write(values.nrows(), &mut column),
            Field::Numbers(place) => column.typed::<FloatType>().write_batch(
                &values.slice(s![.., *place]).to_vec(),
                None,
                None,
            ),
        }?;
        column.close()?;
    }
    group.close().map(drop)
}

//! Parquet that ksub or pandas wrote. `crates/python/tests/test_parquet.py` has the other writers.

use std::fs::File;

use dataio::{Labels, Matrix, RowIds, read_data, read_labels, write_results};
use parquet::data_type::FloatType;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use training::Rows;

use crate::support::*;

#[test]
fn rows_come_back_from_many_groups_and_bands_held_or_streamed() {
    let (scratch, rows) = (Scratch::new(), counting(70_000, 35));
    let labels = Labels::from_texts(NAMES.iter().cycle().take(rows.nrows())).unwrap();
    let (ids, path) = (
        RowIds::new("key", (0..rows.nrows()).map(|row| format!("r{row}"))),
        scratch.path("x.parquet"),
    );
    write_results(&path, ("x", &rows), Some(("tree", &labels)), None, Some(&ids)).unwrap();
    for is_streamed in [false, true] {
        let options = labelled("tree").stream(true).memory_limit(is_streamed.then_some(1 << 22));
        let data = read_data(&source(&path), &options).unwrap();
        assert_eq!(matches!(data.rows, Matrix::Streamed(_)), is_streamed);
        assert!(
            dense(&data) == rows
                && data.labels.as_ref() == Some(&labels)
                && data.ids.as_ref() == Some(&ids)
        );
    }
    refused(read_data(&source(&path), &plain().memory_limit(1 << 22)), &["--memory"]);
}

#[test]
fn a_long_row_group_is_read_in_parts_and_its_null_keeps_its_place() {
    let (scratch, mut rows, null) = (Scratch::new(), counting(75_000, 34), (74_000, 33));
    let fields: String = (0..34).map(|column| format!("optional float c{column};")).collect();
    let schema = parse_message_type(&format!("message rows {{ {fields} }}")).unwrap();
    let path = scratch.path("x.parquet");
    let file = File::create(&path).unwrap();
    let mut writer = SerializedFileWriter::new(file, schema.into(), Default::default()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    for (column, values) in rows.columns().into_iter().enumerate() {
        let (mut values, mut levels) = (values.to_vec(), vec![1; rows.nrows()]);
        if column == null.1 {
            values.remove(null.0);
            levels[null.0] = 0;
        }
        let mut chunk = group.next_column().unwrap().unwrap();
        chunk.typed::<FloatType>().write_batch(&values, Some(&levels), None).unwrap();
        chunk.close().unwrap();
    }
    group.close().unwrap();
    writer.close().unwrap();

    refused(read_data(&source(&path), &plain()), &["row 74001", "`c33`", "null"]);
    let mut found = dense(&read_data(&source(&path), &plain().keep_missing(true)).unwrap());
    assert!(found[null].is_nan());
    (found[null], rows[null]) = (0.0, 0.0);
    assert!(found == rows);
}

#[test]
fn a_list_column_is_the_data_and_its_neighbours_give_ids_and_labels() {
    let data = read_data(&fixture("../jobs/tickets.parquet"), &plain()).unwrap();
    assert_eq!((data.rows.row_count(), data.rows.column_count()), (240, 24));
    assert!(dense(&data).outer_iter().all(|row| (row.dot(&row) - 1.0).abs() < 1e-5));
    assert_eq!(data.ids.unwrap().iter().nth(7), Some("ticket-7"));
    let labels = read_labels(&fixture("../jobs/tickets.parquet:topic"), Some(240)).unwrap();
    assert_eq!(labels.names(), ["billing", "login", "shipping"]);
    refused(
        read_data(&fixture("../jobs/tickets.parquet:topic"), &plain()),
        &["`topic`", "`embedding`"],
    );
}

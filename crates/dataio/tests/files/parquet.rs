//! Parquet that ksub or pandas wrote. `crates/python/tests/test_parquet.py` has the other writers.

use dataio::{Labels, Matrix, RowIds, read_data, read_labels, write_results};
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

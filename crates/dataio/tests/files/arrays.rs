//! Binary formats, against files that their own libraries wrote.

use std::fs;

use dataio::{Column, Format, Matrix, Source, list_arrays, read_data};
use ndarray::{Array3, array, s};
use training::Rows;

use crate::support::*;

#[track_caller]
fn holds(names: &[&str], expected: &ndarray::Array2<f32>) {
    for name in names {
        for stream in [false, true] {
            let data = read_data(&fixture(name), &plain().stream(stream))
                .unwrap_or_else(|error| panic!("{error}"));
            assert_eq!(dense(&data), expected, "{name}");
        }
    }
}

#[test]
fn every_layout_and_float_type_gives_the_same_matrix() {
    holds(
        &["f4.npy", "f8_fortran.npy", "f8_big_endian.npy", "f2.npy", "version3.npy", "matrix.idx"],
        &matrix(),
    );
    holds(
        &["plain.npz", "plain.npz:x", "compressed.npz", "plain.mat", "compressed.mat"],
        &matrix(),
    );
    holds(&["kinds.mat:single", "v73.mat:fea", "external.h5"], &matrix());
    for file in ["earliest.h5", "latest.h5"] {
        for name in ["plain", "/group/big_endian", "half", "link", "lzf", "growing"] {
            holds(&[&format!("{file}:{name}")], &matrix());
        }
        holds(&[&format!("{file}:tall")], &counting(500, 3));
    }
}

#[test]
fn integers_and_truth_values_are_numbers() {
    for code in ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8"] {
        holds(&[&format!("integers.npz:{code}")], &counting(4, 3));
    }
    holds(&["kinds.mat:int16", "kinds.h5:u1", "kinds.h5:i2", "kinds.h5:u4"], &counting(4, 3));
    let positive = matrix().mapv(|value| f32::from(value > 0.0));
    holds(
        &["bool.npy", "kinds.h5:bool", "kinds.mat:logical", "kinds.mat:sparse_logical"],
        &positive,
    );
}

#[test]
fn sparse_matrices_stay_sparse() {
    for name in ["csr.npz", "csc.npz", "coo.npz", "kinds.mat:sparse", "v73.mat:sparse"] {
        let data = read_data(&fixture(name), &plain()).unwrap();
        assert!(data.rows.is_sparse());
        assert_eq!(dense(&data), matrix(), "{name}");
        assert_eq!(
            dense(&read_data(&fixture(name), &plain().transpose(true)).unwrap()),
            matrix().t(),
            "{name}"
        );
    }
}

#[test]
fn further_axes_flatten_alike_in_every_format() {
    let names = [
        "cube.npy",
        "cube_fortran.npy",
        "kinds.mat:cube",
        "v73.mat:cube",
        "kinds.h5:cube",
        "cube-idx3-ubyte.gz",
    ];
    holds(&names, &counting(4, 6));
    let cube = Array3::from_shape_vec((4, 3, 2), counting(4, 6).into_iter().collect()).unwrap();
    for name in names {
        let data = read_data(&fixture(name), &plain().transpose(true)).unwrap();
        assert_eq!(dense(&data), cube.t().to_shape((2, 12)).unwrap(), "{name}");
    }
}

#[test]
fn any_dense_matrix_can_give_up_columns() {
    for name in ["f4.npy", "f8_fortran.npy", "latest.h5:lzf", "compressed.mat", "matrix.idx"] {
        for stream in [false, true] {
            let options = labelled("last").drop_columns([Column::from("1")]).stream(stream);
            let data = read_data(&fixture(name), &options).unwrap();
            assert_eq!(dense(&data), matrix().slice(s![.., 1..2]), "{name}");
            assert_eq!(texts(&data.labels.unwrap()), ["-2", "0", "8", "100"], "{name}");
        }
    }
    refused(read_data(&fixture("f4.npy"), &labelled("4")), &["--label-column", "1 to 3"]);
}

#[test]
fn gzip_wraps_any_format() {
    for name in ["f8_fortran.npy", "f4.npy", "plain.npz", "plain.mat", "pandas_default.csv"] {
        let data = read(gzip(&fs::read(fixture_path(name)).unwrap()), &plain()).unwrap();
        assert!(data.layout.gzip);
        assert_eq!(dense(&data), matrix(), "{name}");
    }
}

#[test]
fn the_choice_of_array_is_explained() {
    let data = read_data(&fixture("compressed.mat"), &plain()).unwrap();
    assert_eq!((data.layout.format, data.layout.array.as_deref()), (Format::Mat, Some("fea")));
    noted(&data.notes, "`fea`");
    refused(
        read_data(&fixture("v73.mat"), &plain()),
        &["`fea` (4 × 3 float64)", "`cube`", "FILE:NAME"],
    );
    refused(read_data(&fixture("plain.npz:z"), &plain()), &["no array `z`", "`x`"]);
    refused(read_data(&fixture("f4.npy:x"), &plain()), &["leave out `:x`"]);
    refused(read_data(&fixture("struct_and_labels.mat"), &plain()), &["no matrix", "struct"]);

    let arrays = list_arrays(&fixture_path("plain.mat")).unwrap();
    let types: Vec<_> =
        arrays.iter().map(|array| (array.name.as_str(), array.stored_type.as_str())).collect();
    assert_eq!(types[..3], [("settings", "struct"), ("notes", "cell"), ("title", "text")]);
    assert_eq!(list_arrays(&fixture_path("f4.npy")).unwrap(), []);
}

#[test]
fn what_is_not_real_numbers_is_refused() {
    for (name, cause) in [
        ("object.npy", "pickles are never run"),
        ("complex.npy", "complex"),
        ("structured.npy", "structured"),
        ("labels_unicode.npy", "text"),
        ("kinds.mat:complex", "complex"),
        ("plain.mat:settings", "struct"),
        ("plain.mat:notes", "cell2mat"),
        ("unknown_filter.h5", "filter 40000"),
        ("absent.npy", "no such file"),
        ("", "folder"),
    ] {
        refused(read_data(&fixture(name), &plain()), &[name, cause]);
    }
    refused(read(b"PAR1\x15\x04", &plain()), &["damaged"]);
    refused(read([1, 2, 3, 4, 5, 6, 7, 8], &plain()), &["neither text nor"]);
}

#[cfg(feature = "libhdf5")]
#[test]
fn the_system_library_takes_over_at_an_unknown_filter() {
    holds(&["skipped_filter.h5"], &matrix());
}

#[test]
fn values_that_are_not_finite_are_refused_with_their_place() {
    for (value, cause) in
        [(f64::NAN, "NaN"), (f64::NEG_INFINITY, "inf"), (1e39, "beyond the range of f32")]
    {
        let values = [0.0, 0.0, 0.0, value, 0.0, 0.0].map(f64::to_le_bytes).concat();
        refused(
            read(npy("<f8", false, "2, 3", &values), &plain()),
            &["input.CSV", "row 2, column 1", cause],
        );
        refused(read(npy("<f8", true, "2, 3", &values), &plain()), &["row 2, column 2", cause]);
        let kept = read(npy("<f8", false, "2, 3", &values), &plain().allow_missing(true)).unwrap();
        assert!(!dense(&kept)[[1, 0]].is_finite());
        let dropped = read(
            npy("<f8", false, "2, 3", &values),
            &plain().drop_columns([Column::from("first")]),
        );
        assert_eq!(dense(&dropped.unwrap()), array![[0.0, 0.0], [0.0, 0.0]]);
    }
}

#[test]
fn a_streamed_block_is_checked_when_it_is_read() {
    let scratch = Scratch::new();
    let file = scratch.file(
        "x.npy",
        npy("<f4", false, "3, 1", &[1.0, 2.0, f32::NAN].map(f32::to_le_bytes).concat()),
    );
    let data = read_data(&file, &plain().stream(true)).unwrap();
    assert_eq!(data.rows.block(0..2).unwrap().into_dense(), array![[1.0], [2.0]]);
    assert!(data.rows.block(1..3).unwrap_err().to_string().contains("x.npy: row 3, column 1"));
    refused(
        dataio::write_rows(&scratch.path("y.h5"), ("data", &data.rows), None, None),
        &["x.npy: row 3"],
    );
    assert_eq!(scratch.file_count(), 1);
}

#[test]
fn threads_stream_chunked_rows_in_any_order() {
    let data = read_data(&fixture("latest.h5:tall"), &plain().stream(true)).unwrap();
    assert!(matches!(data.rows, Matrix::Streamed(_)));
    let (rows, expected) = (&data.rows, &counting(500, 3));
    std::thread::scope(|scope| {
        for range in [450..500, 0..500, 199..201, 7..7, 100..356] {
            scope.spawn(move || {
                assert_eq!(
                    rows.block(range.clone()).unwrap().into_dense(),
                    expected.slice(s![range, ..])
                )
            });
        }
    });
}

#[test]
fn data_past_the_memory_limit_is_refused_or_streamed() {
    let expected = counting(5000, 4);
    let array = npy(
        "<f4",
        false,
        "5000, 4",
        &expected.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>(),
    );
    let table: String = expected
        .rows()
        .into_iter()
        .map(|row| format!("{} {} {} {}\n", row[0], row[1], row[2], row[3]))
        .collect();
    let tight = plain().memory_limit(10_000).header(false);
    refused(read(&array, &tight), &["78.1 KiB", "9.8 KiB", "--memory"]);
    refused(read(&table, &tight), &["9.8 KiB", "--memory"]);
    for bytes in [gzip(&array), array, table.into_bytes()] {
        let data = read(bytes, &tight.clone().spill(true)).unwrap();
        assert!(matches!(data.rows, Matrix::Streamed(_)));
        assert_eq!(dense(&data), expected);
    }
}

#[test]
fn an_existing_path_wins_over_a_name() {
    let scratch = Scratch::new();
    scratch.file("a", "");
    assert_eq!(scratch.file("a:b", "").name(), None);
    let named = source(&scratch.path("a:b:c/d"));
    assert_eq!((named.path(), named.name()), (&*scratch.path("a:b"), Some("c/d")));
    assert_eq!(source(&scratch.path("a:x:y")).name(), Some("x:y"));
    assert_eq!(Source::parse("-:x".as_ref()).to_string(), "standard input:x");
}

#[cfg(unix)]
#[test]
fn a_pipe_carries_any_format() {
    use std::io::Write;
    use std::os::fd::AsRawFd;

    for (name, array) in
        [("f4.npy", ""), ("latest.h5", ":lzf"), ("plain.npz", ""), ("savetxt.txt", "")]
    {
        let (reader, mut writer) = std::io::pipe().unwrap();
        let feeder =
            std::thread::spawn(move || writer.write_all(&fs::read(fixture_path(name)).unwrap()));
        let pipe = Source::parse(format!("/dev/fd/{}{array}", reader.as_raw_fd()).as_ref());
        assert_eq!(dense(&read_data(&pipe, &plain().stream(true)).unwrap()), matrix(), "{name}");
        feeder.join().unwrap().unwrap();
    }
}

#[test]
fn hdf5_is_read_without_taking_a_lock() {
    let scratch = Scratch::new();
    scratch.file("x.h5", fs::read(fixture_path("latest.h5")).unwrap());
    let holder = fs::File::open(scratch.path("x.h5")).unwrap();
    holder.lock().unwrap();
    assert_eq!(
        dense(&read_data(&source(&scratch.path("x.h5:plain")), &plain()).unwrap()),
        matrix()
    );
    assert_eq!(scratch.file_count(), 1);
}

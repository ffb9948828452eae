//! Seeded random round trips.

use dataio::{Archive, Labels, read_data, read_labels, write_labels, write_rows};
use ndarray::{Array2, ArrayD};
use proptest::collection::{btree_map, vec};
use proptest::num::f32::{NEGATIVE, NORMAL, POSITIVE, SUBNORMAL, ZERO};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use training::Record;

use crate::support::*;

fn matrices() -> impl Strategy<Value = Array2<f32>> {
    let value = prop_oneof![POSITIVE | NEGATIVE | NORMAL | SUBNORMAL | ZERO, -10.0f32..10.0];
    (1..9usize, 1..6usize).prop_flat_map(move |shape| {
        vec(value.clone(), shape.0 * shape.1)
            .prop_map(move |values| Array2::from_shape_vec(shape, values).unwrap())
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn written_rows_read_back_exactly(rows in matrices(), name in select(&["x.h5", "x.npy", "x.csv", "x.txt", "x.svm"])) {
        let scratch = Scratch::new();
        write_rows(&scratch.path(name), ("data", &rows), None, None).unwrap();
        prop_assert_eq!(dense(&read_data(&source(&scratch.path(name)), &plain()).unwrap()), rows);
    }

    #[test]
    fn written_labels_read_back_exactly(
        given in vec("[-=a-cé松#,;'\"0-9][ a-c,;\"0-9]{0,3}[a-c0-9]", 2..8),
        name in select(&["y.h5", "y.npy", "y.csv"]),
    ) {
        let (scratch, labels) = (Scratch::new(), Labels::from_texts(&given).unwrap());
        write_labels(&scratch.path(name), &labels).unwrap();
        prop_assert_eq!(read_labels(&source(&scratch.path(name)), Some(given.len())).unwrap(), labels);
    }

    #[test]
    fn habits_of_saving_combine_freely(
        rows in matrices(),
        separator in select(&[",", ", ", ";", "\t", " ", "   ", "|"]),
        line_end in select(&["\n", "\r\n", "\r", "\n\n"]),
        preamble in select(&["", "\u{feff}", "# a comment\n", "Survey\n\n"]),
        [header, index, quotes, commas, trailing] in any::<[bool; 5]>(),
    ) {
        let line = |first: String, cells: Vec<String>| {
            let cells = (header && index).then_some(first).into_iter().chain(cells);
            let cells: Vec<_> = cells.map(|cell| if quotes { format!("\"{cell}\"") } else { cell }).collect();
            [&*cells.join(separator), if trailing { separator } else { "" }, line_end].concat()
        };
        // `1,5 oak` may as well be the number 1 and a label.
let mark = if commas && !separator.contains(',') && rows.ncols() > 1 { "," } else { "." };
        let mut text = preamble.to_owned();
        if header {
            text += &line(String::new(), (0..rows.ncols()).map(|column| format!("x{column}")).chain(["tree".into()]).collect());
        }
        for (number, row) in rows.rows().into_iter().enumerate() {
            let cells = row.iter().map(|value| format!("{value:.9e}").replace('.', mark)).chain([NAMES[number % 4].into()]);
            text += &line(number.to_string(), cells.collect());
        }
        let data = read(&text, &labelled("last")).map_err(|error| TestCaseError::fail(format!("{text:?}: {error}")))?;
        prop_assert_eq!(dense(&data), rows, "{:?}", text);
    }

    #[test]
    fn arrays_of_any_shape_and_order_flatten_as_ndarray_does(
        shape in vec(1..5usize, 2..5),
        [fortran, transpose, stream] in any::<[bool; 3]>(),
    ) {
        let mut count = 0i16..;
        let array = ArrayD::from_shape_simple_fn(shape.clone(), || count.next().unwrap());
        let oriented = |reverse| if reverse { array.t() } else { array.view() };
        let values: Vec<u8> = oriented(fortran).iter().flat_map(|value| value.to_be_bytes()).collect();
        let bytes = npy(">i2", fortran, format!("{shape:?}").trim_matches(['[', ']']), &values);
        let rows = dense(&read(bytes, &plain().transpose(transpose).stream(stream)).unwrap());
        prop_assert_eq!(rows.nrows(), oriented(transpose).shape()[0]);
        prop_assert!(rows.into_iter().eq(oriented(transpose).iter().map(|&value| f32::from(value))));
    }

    #[test]
    fn archives_read_back_exactly(entries in btree_map("([a-b]/){0,2}[c-zé ]{1,9}", (matrices(), "[^\0]{0,9}"), 0..12)) {
        let (scratch, mut archive) = (Scratch::new(), Record::default());
        for (name, (array, text)) in &entries {
            archive.put_f32(&format!("arrays/{name}"), array);
            archive.put_text(name, text);
        }
        Archive::new("model", 1).save(&archive, &scratch.path("m")).unwrap();
        prop_assert_eq!(Archive::new("model", 1).load(&scratch.path("m")).unwrap().0, archive);
    }
}

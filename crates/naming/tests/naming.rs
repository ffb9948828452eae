//! Names and markers of planted clusters.

use naming::ndarray::Array2;
use naming::{Context, Group, Partition, Traits, by_columns, by_words, markers};
use tables::{Coder, Table};

/// Each text has its cluster and so many copies.
fn named(texts: &[(&str, usize, usize)]) -> Vec<Group> {
    let rows = texts.iter().flat_map(|&(text, label, copies)| vec![(text, label); copies]);
    let (texts, labels): (Vec<_>, Vec<_>) = rows.unzip();
    let partition = Partition { labels: &labels, count: training::class_count(&labels) };
    by_words(&texts, &[partition]).unwrap().remove(0)
}

#[test]
fn shared_words_drop_out_and_phrases_stay_whole() {
    let groups = named(&[
        ("Bitte die Karte sperren", 0, 5000),
        ("bitte die Rechnung", 1, 20),
        ("", 1, 5),
        ("bitte die 退款", 2, 20),
    ]);
    assert!(groups.iter().map(|group| &group.name).eq(["karte sperren", "rechnung", "退款"]));
    assert!(groups.iter().map(|group| group.size).eq([5000, 25, 20]));
    assert!(groups.iter().flat_map(|group| &group.top).all(|term| !term.contains("bitte")));
}

#[test]
fn rare_words_and_tiny_clusters_are_not_given_away_and_names_differ() {
    let groups = named(&[
        ("invoice", 0, 20),
        ("invoice", 1, 20),
        ("parcel", 2, 60),
        ("parcel zebra", 2, 4),
        ("parcel", 3, 4),
    ]);
    assert!(groups.iter().map(|own| &own.name).eq([
        "invoice",
        "invoice (1)",
        "parcel",
        "cluster 3"
    ]));
    assert_eq!((&groups[2].top[..], groups[3].top.len()), (&["parcel".to_owned()][..], 0));
}

#[test]
fn a_table_is_named_by_its_levels_and_by_high_and_low_numbers() {
    let labels = Vec::from_iter((0..60).map(|row| row % 2));
    let rows = Array2::from_shape_fn((60, 3), |(row, column)| match column {
        0 if row == 7 => f32::NAN,
        0 => (20 + 30 * (row % 2) + row % 7) as f32,
        1 => (row % 2) as f32,
        _ => (row % 5) as f32,
    });
    let names = ["age", "plan", "visits"].map(String::from);
    let table =
        Table { rows: &rows, names: &names, levels: vec![None, Some(vec!["basic", "gold"]), None] };
    let coder = Coder::fit(&table, None, &[]).unwrap().coder;
    let coded = coder.view(table).unwrap();
    let traits = Traits::of_table(&coded, &coder, &names).unwrap();
    let groups = by_columns(&traits, &[Partition { labels: &labels, count: 2 }]).unwrap().remove(0);
    assert_eq!(
        [&groups[0].name, &groups[1].name],
        ["plan = basic, low age", "plan = gold, high age"]
    );
    assert_eq!(groups[0].top, ["plan = basic", "age"]);
}

#[test]
fn depth_is_no_marker_of_counts() {
    let labels = Vec::from_iter((0..40).map(|row| row % 2));
    let counts = Array2::from_shape_fn((40, 30), |place| match (place.0 % 2, place.1) {
        (0, 0 | 1) => 2.0,
        (1, 0 | 2) => 20.0,
        _ => 0.0,
    });
    let (traits, partition) =
        (Traits::of_matrix(&counts, None).unwrap(), Partition { labels: &labels, count: 2 });
    assert_eq!(by_columns(&traits, &[partition]).unwrap()[0][1].top, ["column 3"]);
    let found = markers(&[traits], partition, &Context::new()).unwrap();
    assert!(found.iter().map(|marker| &marker.column).eq(["column 2", "column 3"]));
}

#[test]
fn effects_are_those_of_comparing_all_pairs_at_any_memory() {
    let labels = Vec::from_iter((0..300).map(|row| row % 3));
    let x = Array2::from_shape_fn((300, 4), |(row, column)| match (row * (column + 7)) % 11 {
        10 => f32::NAN,
        value => (value % 5 + row % 3 * column) as f32 - 3.0,
    });
    let within = |context: Context| {
        let traits = [Traits::of_matrix(&x, None).unwrap()];
        markers(&traits, Partition { labels: &labels, count: 3 }, &context).unwrap()
    };
    let found = within(Context::new());
    assert!(found.len() >= 9 && found == within(Context::new().memory(100)));
    for marker in found {
        let column = x.column(marker.column[7..].parse::<usize>().unwrap() - 1);
        let known = column.iter().zip(&labels).filter(|cell| !cell.0.is_nan());
        let (inside, outside): (Vec<_>, Vec<_>) = known.partition(|cell| *cell.1 == marker.label);
        let pairs = inside.iter().flat_map(|a| outside.iter().map(|b| a.0.total_cmp(b.0) as i32));
        let effect = pairs.sum::<i32>() as f32 / (inside.len() * outside.len()) as f32;
        let share = inside.iter().filter(|cell| *cell.0 > 0.0).count() as f32 / inside.len() as f32;
        assert!((marker.effect - effect).abs() < 1e-6 && (marker.share_in - share).abs() < 1e-6);
    }
}

//! Maps of planted shapes.

use atlas::{Atlas, Context, Error, RowGraph, SparseRows};
use ndarray::{Array2, ArrayView1, Axis, s};
use spectral::{Affinity, Neighbours};
use training::{Random, Record, Stored};

const SHEETS: usize = 6;

/// Row `i` lies on the square sheet `i % SHEETS`, each of which has columns of its own.
fn sheets(rows: usize, seed: u64) -> Array2<f32> {
    let mut random = Random::new(seed);
    Array2::from_shape_fn((rows, 90), |(row, column)| match column.checked_sub(row % SHEETS * 15) {
        Some(0..2) => random.uniform() as f32,
        Some(2..15) => 0.3,
        _ => 0.0,
    })
}

fn gap(a: ArrayView1<f32>, b: ArrayView1<f32>) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum()
}

fn nearest(point: ArrayView1<f32>, among: &Array2<f32>, count: usize) -> Vec<usize> {
    let gaps = among.rows().into_iter().map(|other| f64::from(gap(point, other)));
    tensor::order::rising(gaps)[..count].to_vec()
}

/// Of the 20 known rows nearest to a row, the share that is among its 20 nearest on the map.
fn kept(rows: [&Array2<f32>; 2], known: [&Array2<f32>; 2]) -> f64 {
    let shared = |row: usize| {
        let [before, after] = [0, 1].map(|at| nearest(rows[at].row(row), known[at], 20));
        before.iter().filter(|row| after.contains(row)).count()
    };
    (0..100).map(shared).sum::<usize>() as f64 / 2000.0
}

fn record(atlas: &Atlas) -> Record {
    let mut record = Record::default();
    atlas.put(&mut record, "map");
    record
}

#[test]
fn neighbours_stay_neighbours_and_new_rows_join_theirs() {
    let (x, new, context) = (sheets(1500, 0), sheets(100, 1), Context::new());
    let (atlas, places) = Atlas::fit(&x, None, 0, &context).unwrap();
    assert!(kept([&x, &places], [&x, &places]) > 0.75);
    for rows in [&x, &new] {
        let share = kept([rows, &atlas.place(rows, &context).unwrap()], [&x, &places]);
        assert!(share > 0.7, "{share}");
    }
}

#[test]
fn rows_without_a_node_join_their_neighbours_and_copies_their_originals() {
    let (mut x, context) = (sheets(1500, 0), Context::new());
    let original = x.row(700).to_owned();
    x.row_mut(3).assign(&original);
    let found = Neighbours::find(x.slice(s![500.., ..]), Affinity::Fuzzy, 20, &context).unwrap();
    let links = found.graph_to_power(2).links().clone();
    let graph = RowGraph { rows: (500..1500).collect(), links };
    let places = Atlas::fit(&x, Some(graph.clone()), 0, &context).unwrap().1;
    assert_eq!(places.row(3), places.row(700));
    assert!(kept([&x, &places], [&x, &places]) > 0.7);
    assert!(Atlas::fit(&x.slice(s![..1499, ..]), Some(graph), 0, &context).is_err());
}

#[test]
fn the_given_graph_decides() {
    // Noise, in which only the links tell even rows from odd ones.
    let x = Random::new(0).normal_matrix(200, 3);
    let links = (0..200).flat_map(|row| (1..6).map(move |far| (row, (row + 2 * far) % 200, 1.0)));
    let links = spectral::Graph::symmetric(200, links).links().clone();
    let graph = RowGraph { rows: (0..200).collect(), links };
    let places = Atlas::fit(&x, Some(graph), 0, &Context::new()).unwrap().1;
    let is_kept = |&row: &usize| nearest(places.row(row), &places, 2)[1] % 2 == row % 2;
    assert!((0..200).filter(is_kept).count() > 180);
}

#[test]
fn threads_and_memory_change_nothing_and_sparse_rows_give_as_good_a_map() {
    let x = sheets(1200, 2).select(Axis(0), &Vec::from_iter((0..1300).map(|row| row % 1200)));
    let fit = |threads| Atlas::fit(&x, None, 5, &Context::new().threads(threads)).unwrap();
    assert_eq!(fit(1), fit(3));
    assert_eq!(fit(1), Atlas::fit(&x, None, 5, &Context::new().memory(0)).unwrap());
    let sparse: SparseRows = training::Tensor::Dense(x.view().into()).into_sparse();
    let places = Atlas::fit(&sparse, None, 5, &Context::new()).unwrap().1;
    assert!(kept([&x, &places], [&x, &places]) > 0.75);
}

#[test]
fn what_is_stored_comes_back_checked_and_holds_no_row() {
    let (x, context) = (Random::new(3).normal_matrix(300, 8), Context::new());
    let atlas = Atlas::fit(&x, None, 0, &context).unwrap().0;
    let mut record = record(&atlas);
    assert_eq!(Atlas::get(&record, "map").unwrap(), atlas);
    let reduction: preprocess::Transform = record.get_at("map", "reduction").unwrap();
    let landmarks: Array2<f32> = record.get_at("map", "landmarks/points").unwrap();
    assert!((20..=300 / 5).contains(&landmarks.nrows()));
    for row in reduction.apply(&x).unwrap().rows() {
        assert!(landmarks.rows().into_iter().all(|landmark| gap(row, landmark) > 0.01));
    }
    record.put_at("map", "landmarks/places", &Array2::<f32>::zeros((3, 2)));
    assert!(Atlas::get(&record, "map").is_err());
}

#[test]
fn tiny_and_odd_rows_get_places_and_bad_ones_are_refused() {
    let context = Context::new();
    for (rows, columns, scale) in
        [(1, 1, 1.0), (2, 5, 1.0), (4, 200, 1.0), (7, 1, 1e30), (30, 3, 1e-30), (50, 4, 0.0)]
    {
        let x = Random::new(0).normal_matrix(rows, columns) * scale;
        let (atlas, places) = Atlas::fit(&x, None, 0, &context).unwrap();
        assert_eq!(Atlas::get(&record(&atlas), "map").unwrap(), atlas);
        assert!(record(&atlas).entries.len() == 1 || (rows >= 5 && scale > 0.0));
        let far = atlas.place(&Array2::from_elem((2, columns), 3e38), &context).unwrap();
        assert_eq!(places.dim(), (rows, 2));
        assert!(places.iter().chain(&far).all(|value| value.is_finite()), "{rows} rows");
        assert!(rows == 1 || (places.row(0) == places.row(1)) == (scale == 0.0), "{rows} rows");
    }
    let mut x = sheets(60, 0);
    let atlas = Atlas::fit(&x, None, 0, &context).unwrap().0;
    assert!(matches!(atlas.place(&x.slice(s![.., 1..]), &context), Err(Error::Width { .. })));
    x[(41, 2)] = f32::NAN;
    assert!(matches!(atlas.place(&x, &context), Err(Error::NotFinite { row: 41, .. })));
    assert!(matches!(Atlas::fit(&x, None, 0, &context), Err(Error::NotFinite { row: 41, .. })));
}

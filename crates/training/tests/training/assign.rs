//! Every way to assign rows, against the plain formula in f64.

use ndarray::{Array2, ArrayView1, ArrayView2, s};
use training::{
    Assigner, Assignment, Backend, Carried, Components, Context, Frame, Moments, Random, Screen,
    SparseRows, Tensor, Tile, orthonormal_rows,
};

type Flats<'a> = Vec<(ArrayView1<'a, f32>, ArrayView2<'a, f32>)>;

/// Rows whose column j has the scale `decay`ʲ.
fn decaying(rows: usize, columns: usize, decay: f32, random: &mut Random) -> Array2<f32> {
    random.normal_matrix(rows, columns)
        * ndarray::Array1::from_iter((0..columns).map(|j| decay.powi(j as i32)))
}

fn bases(
    count: usize,
    dim: usize,
    columns: usize,
    decay: f32,
    random: &mut Random,
) -> Vec<Array2<f32>> {
    let basis = |_| match dim {
        0 => Array2::zeros((0, columns)),
        _ => orthonormal_rows(Backend::Auto, decaying(dim, columns, decay, random).view()).unwrap(),
    };
    (0..count).map(basis).collect()
}

fn flats<'a>(anchors: &'a Array2<f32>, bases: &'a [Array2<f32>]) -> Flats<'a> {
    anchors.outer_iter().zip(bases.iter().map(|basis| basis.view())).collect()
}

fn check(assigner: &Assigner, flats: &Flats, block: Tensor) {
    let found = assigner.block(&block, 0, None).unwrap();
    check_found(assigner, flats, block.into_dense().view(), &found);
}

fn check_found(assigner: &Assigner, flats: &Flats, x: ArrayView2<f32>, found: &[Assignment]) {
    assert_eq!(found.len(), x.nrows());
    for (row, found) in x.outer_iter().zip(found) {
        let row = assigner.frame().standardise_exactly(row);
        let errors = (0..flats.len()).map(|flat| (flat as u32, flats.exact_error(flat, &row)));
        let (label, error) = errors.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
        assert_eq!(found.label, label);
        assert!((f64::from(found.error) - error).abs() <= 0.02 * error + 1e-6);
    }
}

#[test]
fn no_screen_changes_a_label() {
    let mut random = Random::new(0);
    for (columns, count, dim, decay) in
        [(3, 1, 0, 1.0), (67, 50, 0, 0.9), (130, 29, 0, 1.0), (70, 21, 3, 0.9), (41, 9, 14, 1.0)]
    {
        let mut x = decaying(333, columns, decay, &mut random) + 50.0;
        x.row_mut(200).mapv_inplace(|value| value * 30.0);
        let frame = Moments::of(&x, &Context::new()).unwrap().frame(1.0);
        // Some rows are anchors, and two anchors of centres tie.
        let mut anchors = frame.standardise(x.slice(s![..count, ..]));
        let first = anchors.row(0).to_owned();
        anchors.row_mut(if dim == 0 { count - 1 } else { 0 }).assign(&first);
        let bases = bases(count, dim, columns, decay, &mut random);
        let axes = |width: usize| Array2::eye(columns).slice_move(s![..width.min(columns), ..]);
        for screen in [
            Screen::None,
            Screen::Bytes,
            Screen::Leading(axes(2)),
            Screen::Leading(axes(24)),
            Screen::LeadingBytes(axes(24)),
        ] {
            for &backend in Backend::AVAILABLE {
                let assigner =
                    Assigner::new(&frame, flats(&anchors, &bases), backend).screened(&screen);
                check(&assigner, &flats(&anchors, &bases), Tensor::Dense(x.view().into()));
            }
        }
    }
}

#[test]
fn what_is_carried_between_epochs_changes_nothing() {
    let mut random = Random::new(3);
    let (x, frame) = (decaying(333, 67, 0.9, &mut random), Frame::identity(67));
    let epochs = [(); 3].map(|()| decaying(50, 67, 0.9, &mut random));
    let (bases, axes) =
        (bases(50, 0, 67, 1.0, &mut random), Array2::eye(67).slice_move(s![..24, ..]));
    let tile = Tile { first_row: 64, block: Tensor::Dense(x.view().into()) };
    for screen in [Screen::Bytes, Screen::Leading(axes.clone()), Screen::LeadingBytes(axes)] {
        // Room for no image, for those of a few strips, and for all.
        let [none, some, all] = [0, 20_000, u64::MAX].map(|bytes| {
            let carried = Carried::new(screen.clone(), 64..64 + 333, bytes);
            let mut old = vec![Assignment::NONE; 333];
            for centres in &epochs {
                let assigner = Assigner::new(&frame, centres.view(), Backend::Auto);
                let assigner = assigner.carrying(&carried);
                old = assigner.again(&tile, &old).unwrap();
                check_found(&assigner, &flats(centres, &bases), x.view(), &old);
            }
            old
        });
        assert!(none == some && none == all);
    }
}

#[test]
fn sparse_rows_get_the_labels_of_their_dense_form() {
    let mut random = Random::new(1);
    let mut x = random.normal_matrix(150, 400).mapv(|value| (value - 1.8).max(0.0));
    x.row_mut(70).fill(0.0);
    let frame = Moments::of(&x, &Context::new()).unwrap().frame(1.0);
    let anchors = frame.standardise(x.slice(s![..7, ..]));
    for dim in [0, 5] {
        let bases = bases(7, dim, 400, 1.0, &mut random);
        let assigner = Assigner::new(&frame, flats(&anchors, &bases), Backend::Auto);
        check(
            &assigner,
            &flats(&anchors, &bases),
            Tensor::Sparse(SparseRows::from_dense(x.view())),
        );
    }
}

#[test]
fn leading_components_are_chosen_only_where_the_spectrum_falls() {
    let (mut random, frame) = (Random::new(2), Frame::identity(400));
    for (decay, is_leading) in [(0.8, true), (1.0, false)] {
        let (x, centres) =
            (decaying(2000, 400, decay, &mut random), decaying(300, 400, decay, &mut random));
        let screen = Assigner::new(&frame, centres.view(), Backend::Auto)
            .choose_screen(&x, 100_000)
            .unwrap();
        assert_eq!(matches!(screen, Screen::Leading(_) | Screen::LeadingBytes(_)), is_leading);
    }
}

//! Every backend against plain loops in f64.

use ndarray::{Array2, ArrayView2, ShapeBuilder, s};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use tensor::lane_matrix::{
    GROUP, add_outer_dense, add_outer_sparse, add_transposed, multiply_dense, multiply_row,
    multiply_sparse,
};
use tensor::vector::{centred_sigmoid, dot, normalize, squared_distance};
use tensor::{Backend, LANES, Lane, Projector, SparseRows, load_strip};

fn matrix(rows: usize, columns: usize) -> Array2<f32> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64((rows * 1000 + columns) as u64);
    Array2::from_shape_simple_fn((rows, columns), || random.random_range(-1.0..1.0))
}

fn plain<T: Copy + Into<f64>>(a: ArrayView2<T>, b: ArrayView2<T>) -> Array2<f64> {
    let entry = |(i, j)| (0..a.ncols()).map(|k| a[(i, k)].into() * b[(k, j)].into()).sum();
    Array2::from_shape_fn((a.nrows(), b.ncols()), entry)
}

#[track_caller]
fn assert_close<T: Copy + Into<f64>>(found: ArrayView2<T>, expected: &Array2<f64>, tolerance: f64) {
    assert_eq!(found.dim(), expected.dim());
    for (&found, expected) in found.iter().zip(expected) {
        assert!(
            (found.into() - expected).abs() <= tolerance,
            "{} against {expected}",
            found.into()
        );
    }
}

#[test]
fn products_hold_around_block_edges_and_in_every_layout() {
    for &backend in Backend::AVAILABLE {
        for (m, k, n) in
            [(0, 3, 2), (2, 0, 3), (1, 1, 1), (1, 9, 5), (7, 1, 1), (15, 16, 17), (127, 128, 129)]
        {
            let (a, a_t, a_wide) = (matrix(m, k), matrix(k, m), matrix(2 * m, 3 * k));
            let (b, b_t) = (matrix(k, n), matrix(n, k));
            for a in [a.view(), a_t.t(), a_wide.slice(s![..;-2, ..;3]), a_wide.slice(s![..m, ..k])]
            {
                for b in [b.view(), b_t.t()] {
                    let expected = plain(a, b);
                    assert_close(backend.product(a, b).view(), &expected, 1e-4);
                    assert_close(
                        backend.product(a.mapv(f64::from).view(), b.mapv(f64::from).view()).view(),
                        &expected,
                        1e-12,
                    );
                    let (mut by_columns, mut spaced) =
                        (Array2::ones((m, n).f()), Array2::ones((2 * m, 2 * n)));
                    for mut target in [by_columns.view_mut(), spaced.slice_mut(s![..;2, ..;2])] {
                        backend.multiply_add(target.view_mut(), -2.0, a, b);
                        assert_close(target.view(), &(1.0 - 2.0 * &expected), 2e-4);
                    }
                }
            }
        }
    }
}

#[test]
fn an_eigendecomposition_gives_its_matrix_back() {
    for &backend in Backend::AVAILABLE {
        for (rows, columns) in [(1, 1), (1, 4), (5, 1), (9, 33), (40, 17)] {
            let a = matrix(rows, columns).mapv(f64::from);

            let gram = plain(a.t(), a.view());
            let eigen = backend.eigh(gram.view()).unwrap();
            assert_close(
                gram.view(),
                &plain((&eigen.vectors.t() * &eigen.values).view(), eigen.vectors.view()),
                1e-11,
            );
            assert_close(
                Array2::<f64>::eye(columns).view(),
                &plain(eigen.vectors.view(), eigen.vectors.t()),
                1e-12,
            );
            assert!(eigen.values.iter().is_sorted_by(|a, b| a >= b));
        }
        assert!(backend.eigh(Array2::from_elem((2, 2), f64::NAN).view()).is_err());
    }
}

#[test]
fn projecting_a_strip_is_an_affine_map_of_its_rows() {
    for &backend in Backend::AVAILABLE {
        for (rows, columns, outputs) in
            [(1, 1, 1), (31, 7, 6), (32, 8, 7), (32, 23, 12), (32, 128, 13), (5, 129, 43)]
        {
            let (x, weights, bias, centre) = (
                matrix(rows, columns),
                matrix(outputs, columns),
                matrix(1, outputs),
                matrix(1, columns),
            );
            let (mut strip, mut out) = (vec![Lane::ZERO; columns], vec![Lane::ZERO; outputs]);
            load_strip(x.as_slice().unwrap(), centre.as_slice().unwrap(), 3.0, &mut strip);
            Projector::new(backend, weights.view(), bias.as_slice().unwrap())
                .project(&strip, &mut out);
            let expected = plain(((&x - &centre) * 3.0).view(), weights.t()) + bias.mapv(f64::from);
            assert_close(
                Array2::from_shape_fn((rows, outputs), |(row, output)| out[output].0[row]).view(),
                &expected,
                1e-4,
            );
        }
    }
}

#[test]
fn lane_matrices_multiply_and_step_as_plain_ones_do() {
    let (x, weights, step) =
        (matrix(2 * GROUP, 19).mapv(|v| v.max(0.0)), matrix(19, LANES), matrix(1, LANES));
    let lanes = |a: &Array2<f32>| {
        a.rows().into_iter().map(|row| Lane(std::array::from_fn(|i| row[i]))).collect::<Vec<_>>()
    };
    let array =
        |lanes: &[Lane]| Array2::from_shape_fn((lanes.len(), LANES), |(row, i)| lanes[row].0[i]);
    let sparse = SparseRows::from_dense(x.view());

    let mut out = vec![Lane::ZERO; x.nrows()];
    multiply_dense(x.as_slice().unwrap(), &lanes(&weights), &mut out);
    assert_close(array(&out).view(), &plain(x.view(), weights.view()), 1e-5);
    let out: Vec<Lane> = (0..x.nrows())
        .map(|row| multiply_sparse(sparse.row(row).0, sparse.row(row).1, &lanes(&weights)))
        .collect();
    assert_close(array(&out).view(), &plain(x.view(), weights.view()), 1e-5);

    let by_row: Vec<Lane> = x
        .rows()
        .into_iter()
        .map(|row| multiply_row(row.as_slice().unwrap(), &lanes(&weights)))
        .collect();
    assert_close(array(&by_row).view(), &plain(x.view(), weights.view()), 1e-5);
    let mut back = Array2::zeros((19, 1));
    add_transposed(back.as_slice_mut().unwrap(), &lanes(&weights), None, &lanes(&step)[0]);
    assert_close(back.view(), &plain(weights.view(), step.t()), 1e-5);

    let mut moved = lanes(&weights);
    add_outer_dense(&mut moved, x.row(0).as_slice().unwrap(), &lanes(&step)[0]);
    add_outer_sparse(&mut moved, sparse.row(0).0, sparse.row(0).1, lanes(&step)[0]);
    assert_close(
        array(&moved).view(),
        &(2.0 * plain(x.slice(s![..1, ..]).t(), step.view()) + weights.mapv(f64::from)),
        1e-6,
    );
}

#[test]
fn small_kernels_match_f64() {
    for z in (-4000..=4000).map(|step| step as f32 / 100.0).chain([1e-6, -1e30, f32::INFINITY]) {
        let exact = (f64::from(z) / 2.0).tanh() / 2.0;
        assert!(
            (f64::from(centred_sigmoid(z)) - exact).abs() <= 3e-7_f64.min(1e-6 * exact.abs()),
            "{z}"
        );
    }
    for length in [0, 1, 15, 16, 17, 100] {
        let pair = matrix(2, length);
        let found = dot(&pair.row(0).to_vec(), &pair.row(1).to_vec());
        assert!((f64::from(found) - plain(pair.view(), pair.t())[(0, 1)]).abs() < 1e-5);
        let (mut first, second) = (pair.row(0).to_vec(), pair.row(1).to_vec());
        let squares =
            first.iter().zip(&second).map(|(&a, &b)| (f64::from(a) - f64::from(b)).powi(2));
        assert!((f64::from(squared_distance(&first, &second)) - squares.sum::<f64>()).abs() < 1e-4);
        normalize(&mut first);
        assert!(length == 0 || (dot(&first, &first) - 1.0).abs() < 1e-6);
    }
    for scale in [1e-30, 1e30] {
        let mut values = [3.0 * scale, 4.0 * scale];
        normalize(&mut values);
        assert!((values[0] - 0.6).abs() < 1e-6 && (values[1] - 0.8).abs() < 1e-6);
    }
}

#[test]
fn sparse_rows_equal_their_dense_form_and_refuse_bad_parts() {
    let dense = matrix(9, 14).mapv(|v| v.max(0.0));
    let sparse = SparseRows::from_dense(dense.view());
    assert_eq!(sparse.slice(2..5).to_dense(), dense.slice(s![2..5, ..]));
    let parts = vec![sparse.slice(0..4), sparse.slice(4..4), sparse.slice(4..9)];
    assert_eq!(SparseRows::stacked(14, parts), sparse);
    assert_close(sparse.gram().view(), &plain(dense.view(), dense.t()), 1e-5);
    for (offsets, indices) in [
        (vec![0, 2], vec![1, 1]),
        (vec![0, 2], vec![0, 3]),
        (vec![0, 3], vec![0, 1]),
        (vec![], vec![0, 1]),
    ] {
        assert!(SparseRows::new(3, offsets, indices, vec![1.0, 2.0]).is_err());
    }
}

#[test]
fn a_tensor_s_two_products_match_f64_when_dense_and_when_sparse() {
    let matrix = |rows, columns| {
        Array2::from_shape_fn((rows, columns), |(i, j)| {
            (((i * 31 + j * 17) % 13) as f32 - 6.0).max(-2.0) / 2.0 + 1.0
        })
    };
    for (rows, columns, width) in
        [(0, 7, 16), (1, 6, 16), (13, 5, 32), (13, 51, 32), (12, 12, 48), (7, 9, 64), (9, 20, 21)]
    {
        let (x, weights, gradients) =
            (matrix(rows, columns), matrix(columns, width), matrix(rows, width));
        let [exact, exact_weights, exact_gradients] =
            [&x, &weights, &gradients].map(|m| m.mapv(f64::from));
        let dense = tensor::Tensor::Dense(x.view().into());
        for x in [dense.clone(), tensor::Tensor::Sparse(dense.into_sparse())] {
            for &backend in Backend::AVAILABLE {
                // Halves of small whole numbers keep every sum exact.
                assert_eq!(
                    x.product(weights.view(), backend).mapv(f64::from),
                    exact.dot(&exact_weights)
                );
                let mut sums = weights.clone();
                x.add_transposed_product(sums.view_mut(), -2.0, gradients.view(), backend);
                assert_eq!(
                    sums.mapv(f64::from),
                    &exact_weights - 2.0 * exact.t().dot(&exact_gradients)
                );
            }
        }
    }
}

#[test]
fn the_quick_exponential_is_within_its_bound() {
    for x in (0..8000).map(|step| step as f32 / -100.0) {
        assert!((f64::from(tensor::vector::exp(x)) / f64::from(x).exp() - 1.0).abs() < 4e-6, "{x}");
    }
    assert_eq!(tensor::vector::exp(f32::MIN), tensor::vector::exp(-80.0));
}

#[test]
fn the_quick_logarithm_is_within_its_bound() {
    let given = Vec::from_iter((-8000..8800).map(|step| (step as f32 / 100.0).exp()));
    let mut found = [&given[..], &[0.0, -3.0, f32::INFINITY, f32::NAN]].concat();
    tensor::vector::to_logarithms(&mut found);
    for (&x, &found) in given.iter().zip(&found) {
        assert!((f64::from(found) / f64::from(x).ln_1p() - 1.0).abs() < 3e-7, "{x}");
    }
    let [zero, negative, infinite, missing] = found[given.len()..] else { unreachable!() };
    assert!(zero == 0.0 && (negative + 4_f32.ln()).abs() < 1e-6);
    assert!(infinite == f32::INFINITY && missing.is_nan());
}

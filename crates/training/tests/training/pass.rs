//! The pass, its rounds, and the sources of rows.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use ndarray::{Array2, Axis, concatenate};
use training::{
    Context, Error, Moments, Pass, Random, Rows, Schedule, SparseRows, Stack, Subset, Tensor,
};

#[test]
fn sums_are_identical_at_any_thread_count() {
    let x = Random::new(0).normal_matrix(20_011, 3);
    let sum_on = |threads| {
        let sum = || {
            Pass::over(&x).sum(1, |tile, sums| {
                tile.block.into_dense().iter().for_each(|&v| sums[0] += f64::from(v).exp());
                Ok(())
            })
        };
        Context::new().threads(threads).install(sum).unwrap()[0].to_bits()
    };
    assert!([2, 3, 7].into_iter().all(|threads| sum_on(threads) == sum_on(1)));
}

#[test]
fn an_epoch_s_rounds_visit_every_row_once() {
    for (rows, batch) in [(13, 10), (3, 10), (7, 1), (1000, 300), (5000, 5000), (5001, 640)] {
        let x = Array2::from_shape_fn((rows, 1), |(row, _)| row as f32);
        let (schedule, mut visits) = (Schedule::new(rows, batch, 256, 1), vec![0; rows]);
        for round in schedule.rounds(4) {
            let pass = Pass::over(&x).tile_rows(schedule.tile_rows()).round(&round);
            let size = pass.sum_with(&mut visits, 1, |tile, visits, size| {
                assert_eq!(tile.block.into_dense()[(0, 0)], tile.first_row as f32);
                visits.iter_mut().for_each(|count| *count += 1);
                size[0] += visits.len() as f64;
                Ok(())
            });
            assert!(size.unwrap()[0] <= batch as f64 + 2.0);
        }
        assert_eq!(visits, vec![1; rows], "{rows} rows at batch {batch}");
    }
}

struct Ones(usize);

impl Rows for Ones {
    fn row_count(&self) -> usize {
        self.0
    }

    fn column_count(&self) -> usize {
        1
    }

    fn block(&self, range: Range<usize>) -> Result<Tensor<'_>, Error> {
        Ok(Tensor::Dense(Array2::ones((range.len(), 1)).into()))
    }
}

#[test]
fn twenty_million_ones_have_mean_one() {
    let moments = Moments::of(&Ones(20_000_000), &Context::new()).unwrap();
    assert_eq!((moments.mean[0], moments.variance[0]), (1.0, 0.0));
}

#[test]
fn moments_survive_an_offset_and_agree_on_sparse_rows() {
    let x = Array2::from_shape_fn((1000, 2), |(row, column)| {
        if column == 0 { 1e7 + (row % 2) as f32 } else { (row % 4 / 3) as f32 }
    });
    let dense = Moments::of(&x, &Context::new()).unwrap();
    assert_eq!(
        (dense.mean.to_vec(), dense.variance.to_vec()),
        (vec![1e7 + 0.5, 0.25], vec![0.25, 0.1875])
    );
    let sparse = Moments::of(&SparseRows::from_dense(x.view()), &Context::new()).unwrap();
    assert_eq!((sparse.mean, sparse.variance[1]), (dense.mean, 0.1875));
}

#[test]
fn subsets_and_stacks_give_the_rows_that_they_name() {
    let (a, b) = (Random::new(1).normal_matrix(300, 4), Random::new(2).normal_matrix(301, 4));
    let (nothing, sparse) = (Array2::zeros((0, 4)), SparseRows::from_dense(b.view()));
    let whole = concatenate![Axis(0), a, b];
    for second in [&b as &dyn Rows, &sparse] {
        let stack = Stack::new(vec![&a as &dyn Rows, &nothing, second]).unwrap();
        assert_eq!(Pass::over(&stack).collect().unwrap(), whole);
        assert_eq!(matches!(stack.block(0..5).unwrap(), Tensor::Sparse(_)), second.is_sparse());
        let rows = [600, 298, 299, 300, 301, 0, 0];
        assert_eq!(
            Pass::over(&Subset::new(&stack, &rows)).collect().unwrap(),
            whole.select(Axis(0), &rows)
        );
    }
    assert!(matches!(
        Stack::new(vec![a, Array2::zeros((2, 5))]),
        Err(Error::Width { expected: 4, found: 5, .. })
    ));
}

#[test]
fn a_raised_flag_cancels_the_pass() {
    let context = Context::new().cancel_on(Arc::new(AtomicBool::new(true)));
    assert!(matches!(Moments::of(&Ones(1000), &context), Err(Error::Cancelled)));
}

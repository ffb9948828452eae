//! Products of wide dense rows with each other and with coefficients. Rows are centred a block at a
//! time, so the data is never copied whole.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, s};
use rayon::prelude::*;
use tensor::Contiguous;
use training::{Context, Frame, Recipients, Result, Rows};

use super::space::{Space, Weights, add_row};
use super::wide::{self, Block, add_combination};

const BLOCK_ROWS: usize = 384;
/// Wider rows come in smaller blocks, of 256 MB.
const BLOCK_VALUES: usize = 1 << 26;
const BLOCK_COLUMNS: usize = 1024;
/// The Gram matrix of this many rows takes 256 MB.
const MOST_ROWS: usize = 8192;

/// All rows' dot products. Weights are kept as their dot product with each row, so a step costs
/// the number of rows rather than of columns.
pub struct Gram(Array2<f32>);

impl Gram {
    pub fn suits(x: &dyn Rows) -> bool {
        !x.is_sparse() && x.row_count() <= x.column_count().min(MOST_ROWS)
    }

    pub fn new(x: &dyn Rows, frame: &Frame, context: &Context) -> Result<Self> {
        let (rows, step) = (x.row_count(), block_rows(x));
        let below = |own: Range<usize>| spans(own.end, step).map(move |other| (own.clone(), other));
        let pairs: Vec<_> = spans(rows, step).flat_map(below).collect();
        let multiply = |(own, other): &(Range<usize>, Range<usize>)| {
            context.check_cancelled()?;
            let left = x.block(own.clone())?.into_dense();
            let right = (own != other)
                .then(|| x.block(other.clone()))
                .transpose()?
                .map(|block| block.into_dense());
            let mut block = Array2::zeros((own.len(), other.len()));
            for columns in spans(x.column_count(), BLOCK_COLUMNS) {
                let right = right
                    .as_ref()
                    .map(|right| standardise_columns(frame, right.view(), columns.clone()));
                let left = standardise_columns(frame, left.view(), columns);
                context.chosen_backend().multiply_add(
                    block.view_mut(),
                    1.0,
                    left.view(),
                    right.as_ref().unwrap_or(&left).t(),
                );
            }
            Ok(block)
        };
        let own = &pairs[context.share(pairs.len())];
        let own = match wide::suit(x) {
            true => one_at_a_time(own, x, frame, context)?,
            false => own.par_iter().with_max_len(1).map(multiply).collect::<Result<_>>()?,
        };
        let mut gram = Array2::zeros((rows, rows));
        for ((own, other), block) in
            pairs.into_iter().zip(context.gather_lists::<Array2<f32>>(own, Recipients::All)?)
        {
            gram.slice_mut(s![other.clone(), own.clone()]).assign(&block.t());
            gram.slice_mut(s![own, other]).assign(&block);
        }
        Ok(Self(gram))
    }
}

fn block_rows(x: &dyn Rows) -> usize {
    (BLOCK_VALUES / x.column_count()).clamp(1, BLOCK_ROWS)
}

/// The products of `pairs` of blocks so wide that all threads must share two of them.
fn one_at_a_time(
    pairs: &[(Range<usize>, Range<usize>)],
    x: &dyn Rows,
    frame: &Frame,
    context: &Context,
) -> Result<Vec<Array2<f32>>> {
    let (mut left, mut right, mut products) = (Block::default(), Block::default(), Vec::new());
    for run in pairs.chunk_by(|a, b| a.0 == b.0) {
        let rows = left.load(x, &Vec::from_iter(run[0].0.clone()), frame)?;
        for (own, other) in run {
            context.check_cancelled()?;
            let others = match own == other {
                true => rows.view(),
                false => right.load(x, &Vec::from_iter(other.clone()), frame)?,
            };
            products.push(wide::products(rows, others, context));
        }
    }
    Ok(products)
}

impl Space for Gram {
    fn length(&self) -> usize {
        self.0.nrows()
    }

    fn squared_norm(&self, row: usize) -> f32 {
        self.0[(row, row)]
    }

    fn dot(&self, weights: &Weights, row: usize) -> f64 {
        f64::from(weights.values[row])
    }

    fn add(&self, weights: &mut Weights, row: usize, step: f32) {
        add_row(&mut weights.values, step, self.0.row(row).contiguous());
    }
}

/// `coefficients · x`, with the rows of `x` in `frame`.
pub fn combine(
    coefficients: ArrayView2<f32>,
    x: &dyn Rows,
    frame: &Frame,
    context: &Context,
) -> Result<Array2<f32>> {
    let mut weights = Array2::zeros((coefficients.nrows(), x.column_count()));
    let (mut block, step) = (Block::default(), block_rows(x));
    for rows in spans(x.row_count(), step) {
        let own = coefficients.slice(s![.., rows.clone()]);
        if wide::suit(x) {
            add_combination(
                &mut weights,
                own,
                block.load(x, &Vec::from_iter(rows), frame)?,
                context,
            );
        } else {
            let rows = frame.standardise(x.block(rows)?.into_dense().view());
            add_combination(&mut weights, own, rows.view(), context);
        }
    }
    Ok(weights)
}

fn spans(total: usize, step: usize) -> impl Iterator<Item = Range<usize>> {
    (0..total).step_by(step).map(move |first| first..total.min(first + step))
}

/// Some columns of contiguous `rows`, in `frame`.
fn standardise_columns(frame: &Frame, rows: ArrayView2<f32>, columns: Range<usize>) -> Array2<f32> {
    let shape = (rows.nrows(), columns.len());
    let mut standardised = Vec::with_capacity(shape.0 * shape.1);
    for row in rows.contiguous().chunks_exact(rows.ncols()) {
        let pairs = row[columns.clone()].iter().zip(&frame.centre[columns.clone()]);
        standardised.extend(pairs.map(|(value, centre)| (value - centre) * frame.scale));
    }
    Array2::from_shape_vec(shape, standardised).expect("one value for each row and column")
}

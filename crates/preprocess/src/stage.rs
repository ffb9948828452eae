//! One fitted step, applied to a block of rows.

use std::ops::{Mul, Sub};

use ndarray::{Array1, Array2};
use tensor::vector::{add_scaled, normalize, to_logarithms};
use tensor::{Backend, Contiguous, SparseRows, Tensor, side_by_side, vectorize};
use training::check;

use crate::Expansion;

/// What a [`Step`](crate::Step) becomes once it is fitted, or a part of a clusterer's view.
#[derive(Clone, Debug, PartialEq)]
pub enum Stage {
    /// `x − centre`.
    Shift(Array1<f32>),
    /// Each column times its factor.
    Scale(Array1<f32>),
    /// Each row at unit length.
    Normalize,
    /// Each row over the sum of its absolute values.
    Shares,
    /// `√|x|`, with the sign of `x`.
    Root,
    /// `ln(1 + |x|)`, with the sign of `x`.
    Log,
    /// Each NaN replaced by its column's value.
    Fill(Array1<f32>),
    /// Each value held between its column's bounds. Only models of earlier releases have it.
    Clamp {
        /// The least value of each column.
        low: Array1<f32>,
        /// The greatest.
        high: Array1<f32>,
    },
    /// The identity from `low` to `high`. A value's excess `e` over that range becomes
    /// `e / (1 + |e| / reach)`, which keeps the order and has no kink.
    Bound {
        /// The least ordinary value of each column.
        low: Array1<f32>,
        /// The greatest.
        high: Array1<f32>,
        /// What an excess tends to.
        reach: Array1<f32>,
    },
    /// A table as a plain matrix.
    Expand(Expansion),
    /// Only some columns.
    Select {
        /// The width of the input.
        columns: usize,
        /// In rising order.
        kept: Vec<usize>,
    },
    /// What each of several chains makes of the row, side by side.
    Join(Vec<Vec<Stage>>),
    /// `(x − centre) · matrix`.
    Project {
        /// One value for each input.
        centre: Array1<f32>,
        /// A row for each input, and a column for each output.
        matrix: Array2<f32>,
    },
}

impl Stage {
    /// The width of the output, or `None` if the stage cannot take `columns` or is not finite.
    pub(crate) fn output_columns(&self, columns: usize) -> Option<usize> {
        let fits =
            |values: &Array1<f32>| values.len() == columns && values.iter().all(|v| v.is_finite());
        match self {
            Self::Shift(values) | Self::Scale(values) | Self::Fill(values) => {
                fits(values).then_some(columns)
            }
            Self::Normalize | Self::Shares | Self::Root | Self::Log => Some(columns),
            Self::Bound { reach, .. } if !fits(reach) || reach.iter().any(|&v| v <= 0.0) => None,
            Self::Clamp { low, high } | Self::Bound { low, high, .. } => {
                let are_ordered = low.iter().zip(high).all(|(low, high)| low <= high);
                (fits(low) && fits(high) && are_ordered).then_some(columns)
            }
            Self::Expand(expansion) => expansion.output_columns(columns),
            Self::Select { columns: width, kept } => {
                let fits = *width == columns
                    && kept.is_sorted_by(|a, b| a < b)
                    && kept.last().is_some_and(|&last| last < columns);
                fits.then_some(kept.len())
            }
            Self::Join(chains) if chains.is_empty() => None,
            Self::Join(chains) => chains.iter().map(|chain| width_after(chain, columns)).sum(),
            Self::Project { centre, matrix } => {
                (fits(centre) && matrix.nrows() == columns && matrix.iter().all(|v| v.is_finite()))
                    .then_some(matrix.ncols())
            }
        }
    }

    pub(crate) fn keeps_zeros(&self) -> bool {
        match self {
            Self::Scale(_)
            | Self::Fill(_)
            | Self::Normalize
            | Self::Shares
            | Self::Root
            | Self::Log
            | Self::Select { .. } => true,
            Self::Clamp { low, high } | Self::Bound { low, high, .. } => {
                low.iter().zip(high).all(|(&a, &b)| a <= 0.0 && b >= 0.0)
            }
            Self::Expand(expansion) => expansion.has_words(),
            Self::Shift(_) | Self::Join(_) | Self::Project { .. } => false,
        }
    }

    pub(crate) fn apply<'a>(&self, block: Tensor<'a>, backend: Backend) -> Tensor<'a> {
        let dense = match (self, block) {
            (Self::Root, block) => return map_cells(block, |_, v| v.abs().sqrt().copysign(v)),
            (Self::Log, block) => return map_rows(block, to_logarithms),
            (Self::Fill(_), block) if check::find(&block, f32::is_nan).is_none() => return block,
            (Self::Fill(fillers), block) => {
                return map_cells(block, |column, v| if v.is_nan() { fillers[column] } else { v });
            }
            (Self::Clamp { .. } | Self::Bound { .. }, block @ Tensor::Sparse(_))
                if !self.keeps_zeros() =>
            {
                return self.apply(Tensor::Dense(block.into_dense()), backend);
            }
            (Self::Bound { low, high, reach }, block) => {
                let [low, high, reach] = [low, high, reach].map(|values| values.contiguous());
                return map_cells(block, |column, v| {
                    let inside = v.clamp(low[column], high[column]);
                    if inside == v {
                        return v;
                    }
                    let excess = f64::from(v) - f64::from(inside);
                    inside + (excess / (1.0 + excess.abs() / f64::from(reach[column]))) as f32
                });
            }
            (Self::Clamp { low, high }, block) => {
                let (low, high) = (low.contiguous(), high.contiguous());
                return map_cells(block, |column, v| v.clamp(low[column], high[column]));
            }
            (Self::Expand(expansion), block) => return expansion.apply(block),
            (Self::Select { kept, .. }, Tensor::Sparse(sparse)) => {
                let mut narrow = SparseRows::empty(kept.len());
                let place = |(column, value): (u32, f32)| {
                    Some((kept.binary_search(&(column as usize)).ok()? as u32, value))
                };
                (0..sparse.nrows())
                    .for_each(|row| narrow.push_row(sparse.entries(row).filter_map(place)));
                return Tensor::Sparse(narrow);
            }
            (Self::Select { kept, .. }, Tensor::Dense(rows)) => {
                Array2::from_shape_fn((rows.nrows(), kept.len()), |(row, place)| {
                    rows[(row, kept[place])]
                })
            }
            (Self::Join(chains), block) => {
                let part =
                    |chain: &Vec<Self>| apply_all(chain, block.clone(), backend).into_dense();
                let parts: Vec<_> = chains.iter().map(part).collect();
                let views: Vec<_> = parts.iter().map(|part| part.view()).collect();
                side_by_side(&views)
            }
            (Self::Scale(factors), block @ Tensor::Sparse(_)) => {
                return map_cells(block, |column, v| v * factors[column]);
            }
            (Self::Normalize, block) => return map_rows(block, normalize),
            (Self::Shares, block) => return map_rows(block, to_shares),
            (Self::Project { centre, matrix }, Tensor::Sparse(sparse)) => {
                project_sparse(&sparse, centre, matrix)
            }
            (Self::Project { centre, matrix }, block) => {
                backend.product(by_column(block, centre, f32::sub).view(), matrix.view())
            }
            (Self::Shift(centre), block) => by_column(block, centre, f32::sub),
            (Self::Scale(factors), block) => by_column(block, factors, f32::mul),
        };
        Tensor::Dense(dense.into())
    }
}

/// The width of what `stages` make of so many `columns`, if they can take them.
pub(crate) fn width_after(stages: &[Stage], columns: usize) -> Option<usize> {
    stages.iter().try_fold(columns, |columns, stage| stage.output_columns(columns))
}

pub(crate) fn apply_all<'a>(stages: &[Stage], block: Tensor<'a>, backend: Backend) -> Tensor<'a> {
    stages.iter().fold(block, |block, stage| stage.apply(block, backend))
}

/// Each value combined with its column's one of `others`.
fn by_column(block: Tensor, others: &Array1<f32>, join: impl Fn(f32, f32) -> f32) -> Array2<f32> {
    let (mut rows, others) = (block.into_dense().into_owned(), others.as_standard_layout());
    vectorize!(|| {
        for row in rows.contiguous_mut().chunks_exact_mut(others.len().max(1)) {
            for (value, &other) in row.iter_mut().zip(others.contiguous()) {
                *value = join(*value, other);
            }
        }
    });
    rows
}

/// `change` gets each stored value with its column, and must keep the zeros of sparse rows.
fn map_cells<'a>(block: Tensor, change: impl Fn(usize, f32) -> f32) -> Tensor<'a> {
    if let Tensor::Sparse(sparse) = block {
        return Tensor::Sparse(sparse.changed(|columns, values| {
            values.iter_mut().zip(columns).for_each(|(v, &at)| *v = change(at as usize, *v))
        }));
    }
    let (columns, mut rows) = (block.dim().1, block.into_dense().into_owned());
    for row in rows.contiguous_mut().chunks_exact_mut(columns) {
        row.iter_mut().enumerate().for_each(|(column, v)| *v = change(column, *v));
    }
    Tensor::Dense(rows.into())
}

/// `change` gets each row's stored values.
fn map_rows<'a>(block: Tensor, change: fn(&mut [f32])) -> Tensor<'a> {
    if let Tensor::Sparse(sparse) = block {
        return Tensor::Sparse(sparse.changed(|_, values| change(values)));
    }
    let mut rows = block.into_dense().into_owned();
    rows.rows_mut().into_iter().filter_map(|row| row.into_slice()).for_each(change);
    Tensor::Dense(rows.into())
}

fn to_shares(values: &mut [f32]) {
    let total: f64 = values.iter().map(|value| f64::from(value.abs())).sum();
    let factor = total.max(1e-300).recip();
    values.iter_mut().for_each(|value| *value = (f64::from(*value) * factor) as f32);
}

/// `x · matrix − centre · matrix`, which touches only the stored values of `x`.
fn project_sparse(sparse: &SparseRows, centre: &Array1<f32>, matrix: &Array2<f32>) -> Array2<f32> {
    let matrix = matrix.as_standard_layout();
    let (weights, outputs) = (matrix.contiguous(), matrix.ncols());
    let mut projected = Array2::zeros((sparse.nrows(), outputs));
    vectorize!(|| {
        let mut shift = vec![0.0; outputs];
        for (weights, &centre) in weights.chunks_exact(outputs.max(1)).zip(centre) {
            add_scaled(&mut shift, -centre, weights);
        }
        for (row, out) in
            projected.rows_mut().into_iter().filter_map(|row| row.into_slice()).enumerate()
        {
            out.copy_from_slice(&shift);
            for (column, value) in sparse.entries(row) {
                add_scaled(out, value, &weights[column as usize * outputs..]);
            }
        }
    });
    projected
}

impl From<health::Fences> for Stage {
    fn from(fences: health::Fences) -> Self {
        Self::Bound { low: fences.low.into(), high: fences.high.into(), reach: fences.reach.into() }
    }
}

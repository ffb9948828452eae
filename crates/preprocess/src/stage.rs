//! One fitted step, applied to a block of rows.

use ndarray::{Array1, Array2};
use tensor::vector::{add_scaled, normalize};
use tensor::{Backend, Contiguous, SparseRows, Tensor, vectorize};

/// What a [`Step`](crate::Step) becomes once it is fitted.
#[derive(Clone, Debug, PartialEq)]
pub enum Stage {
    /// `x − centre`.
    Shift(Array1<f32>),
    /// Each column times its factor.
    Scale(Array1<f32>),
    /// Each row at unit length.
    Normalize,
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
            Self::Shift(values) | Self::Scale(values) => fits(values).then_some(columns),
            Self::Normalize => Some(columns),
            Self::Project { centre, matrix } => {
                (fits(centre) && matrix.nrows() == columns && matrix.iter().all(|v| v.is_finite()))
                    .then_some(matrix.ncols())
            }
        }
    }

    pub(crate) fn keeps_zeros(&self) -> bool {
        matches!(self, Self::Scale(_) | Self::Normalize)
    }

    pub(crate) fn apply<'a>(&self, block: Tensor<'a>, backend: Backend) -> Tensor<'a> {
        let owned = |block: Tensor| block.into_dense().into_owned();
        let dense = match (self, block) {
            (Self::Scale(factors), Tensor::Sparse(sparse)) => {
                return map_values(&sparse, |indices, values| {
                    values
                        .iter_mut()
                        .zip(indices)
                        .for_each(|(value, &column)| *value *= factors[column as usize]);
                });
            }
            (Self::Normalize, Tensor::Sparse(sparse)) => {
                return map_values(&sparse, |_, values| normalize(values));
            }
            (Self::Project { centre, matrix }, Tensor::Sparse(sparse)) => {
                project_sparse(&sparse, centre, matrix)
            }
            (Self::Project { centre, matrix }, block) => {
                backend.product((owned(block) - centre).view(), matrix.view())
            }
            (Self::Shift(centre), block) => owned(block) - centre,
            (Self::Scale(factors), block) => owned(block) * factors,
            (Self::Normalize, block) => {
                let mut rows = owned(block);
                rows.rows_mut().into_iter().filter_map(|row| row.into_slice()).for_each(normalize);
                rows
            }
        };
        Tensor::Dense(dense.into())
    }
}

fn map_values<'a>(sparse: &SparseRows, change: impl Fn(&[u32], &mut [f32])) -> Tensor<'a> {
    let mut changed = SparseRows::empty(sparse.ncols());
    for row in 0..sparse.nrows() {
        let (indices, values) = sparse.row(row);
        let mut values = values.to_vec();
        change(indices, &mut values);
        changed.push_row(indices.iter().copied().zip(values));
    }
    Tensor::Sparse(changed)
}

/// `x · matrix − centre · matrix`, which touches only the stored values of `x`.
fn project_sparse(sparse: &SparseRows, centre: &Array1<f32>, matrix: &Array2<f32>) -> Array2<f32> {
    let matrix = matrix.as_standard_layout();
    let (weights, outputs) = (matrix.contiguous(), matrix.ncols());
    let mut projected = Array2::zeros((sparse.nrows(), outputs));
    vectorize(
        #[inline(always)]
        || {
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
        },
    );
    projected
}

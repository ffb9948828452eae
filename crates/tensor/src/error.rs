/// A failure of the arithmetic layer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The arrays given for a sparse matrix contradict each other.
    #[error("malformed sparse matrix: {0}")]
    MalformedSparse(String),
    /// A decomposition met non-finite values or did not converge.
    #[error("{operation} of a {rows} × {columns} matrix did not converge")]
    NoConvergence {
        /// The decomposition's name.
        operation: &'static str,
        /// Rows of its input.
        rows: usize,
        /// Columns of its input.
        columns: usize,
    },
    /// OpenBLAS was asked for in a build without it.
    #[error(
        "this build has no OpenBLAS; rebuild with `--features blas`, or choose the faer backend"
    )]
    BlasUnavailable,
}

//! Arrays as plain slices.

use ndarray::{ArrayRef, Dimension};

/// The values of an array that the caller laid out row by row. Any other layout is the caller's
/// bug, and panics.
pub trait Contiguous<T> {
    /// The values, row by row.
    fn contiguous(&self) -> &[T];

    /// The same, to be changed.
    fn contiguous_mut(&mut self) -> &mut [T];
}

impl<T, D: Dimension> Contiguous<T> for ArrayRef<T, D> {
    #[inline]
    #[track_caller]
    fn contiguous(&self) -> &[T] {
        self.as_slice().expect("the array is laid out row by row")
    }

    #[inline]
    #[track_caller]
    fn contiguous_mut(&mut self) -> &mut [T] {
        self.as_slice_mut().expect("the array is laid out row by row")
    }
}

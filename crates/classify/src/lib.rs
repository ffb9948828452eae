//! Parts for classifiers: a one-vs-rest linear SVM, and the feature map that makes it a χ² SVM.
//!
//! ```
//! use classify::{LinearSvm, ndarray::array};
//!
//! let x = array![[0.0, 0.0], [0.0, 1.0], [5.0, 5.0], [5.0, 6.0]];
//! let model = LinearSvm::new().cost(1.0).fit(&x, &[0, 0, 1, 1])?;
//! assert_eq!(model.predict(&array![[1.0, 0.0], [6.0, 4.0]])?, [0, 1]);
//! # Ok::<(), classify::Error>(())
//! ```

#[doc(hidden)]
pub mod by_class;
mod chi_squared;
mod search;
mod stored;
mod svm;
mod vote;

pub use chi_squared::ChiSquaredMap;
pub use search::{Winner, search};
pub use svm::{LinearSvm, LinearSvmModel, Solver};
#[doc(hidden)]
pub use svm::{Truth, best_classes};
pub use vote::Join;

training::reexport_shared_types!();

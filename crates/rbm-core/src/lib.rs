//! One restricted Boltzmann machine, trained by one step of contrastive divergence (CD-1).
//!
//! A row `x` has hidden probabilities `h = σ(Wx + c)` and the reconstruction `x′ = b + Wᵀh`, with
//! `σ` around it for binary visible units. Training follows `ΔW = η ⟨h xᵀ − h′x′ᵀ⟩`, where `h′` is
//! the hidden layer of `x′`, with both layers measured from their centres.
//!
//! ```
//! use rbm_core::{Rbm, ndarray::Array2};
//!
//! // Rows on a line in three columns.
//! let x = Array2::from_shape_fn((50, 3), |(row, column)| (row * (column + 1)) as f32 / 50.0);
//! let model = Rbm::new(1).fit(&x)?;
//! assert_eq!(model.transform(&x)?.dim(), (50, 1));
//! assert!(model.errors(&x)?.iter().all(|&error| error < 0.01));
//! # Ok::<(), rbm_core::Error>(())
//! ```

mod bank;
mod descent;
mod fit;
mod gradient;
mod learning;
mod machine;
mod model;
mod stored;

pub use fit::Rbm;
pub use learning::{Batch, Learning, Start};
pub use machine::Visible;
pub use model::RbmModel;

training::reexport_shared_types!();

/// The pieces from which `ksub-krbm` trains many machines at once. Not a stable interface.
#[doc(hidden)]
pub mod parts {
    pub use crate::bank::assigner;
    pub use crate::descent::{Descent, Stand, Verdict};
    pub use crate::gradient::Gradient;
    pub use crate::learning::Plan;
    pub use crate::machine::{Machine, data_frame, working_scale};
}

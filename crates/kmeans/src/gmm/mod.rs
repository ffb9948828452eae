//! A mixture of Gaussians with diagonal covariances: k-means with soft assignment and a variance
//! for each component and column.

mod fit;
mod model;

pub use fit::Gmm;
pub use model::{GmmModel, Posteriors, Share};

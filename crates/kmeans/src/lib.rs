//! k-means: covers rows with `k` centres, minimising `Σᵢ minⱼ ‖xᵢ − cⱼ‖²` by Lloyd's iteration from
//! a greedy k-means++ start.
//!
//! ```
//! use kmeans::{KMeans, ndarray::array};
//!
//! let x = array![[0.0, 0.0], [0.0, 1.0], [9.0, 9.0], [9.0, 8.0]];
//! let labels = KMeans::new(2).seed(7).fit(&x)?.predict(&x)?;
//! assert!(labels[0] == labels[1] && labels[1] != labels[2] && labels[2] == labels[3]);
//! # Ok::<(), kmeans::Error>(())
//! ```

mod fit;
mod gmm;
mod model;
mod plus_plus;
mod stored;

pub use fit::KMeans;
pub use gmm::{Gmm, GmmModel};
#[doc(hidden)]
pub use gmm::{Posteriors, Share};
pub use model::KMeansModel;

training::reexport_shared_types!();

//! Image classification by local descriptors: a vocabulary codes each descriptor, the codes are
//! pooled over regions of the image, and a linear SVM labels the result.
//!
//! ```
//! use bow::{Bow, Recipe, ndarray::Array2};
//!
//! let stripes = |upright: bool, period: usize| {
//!     Array2::from_shape_fn((48, 48), |(y, x)| (if upright { x } else { y } % period * 20) as u8)
//! };
//! let images = vec![stripes(true, 7), stripes(true, 9), stripes(false, 7), stripes(false, 9)];
//! let model = Bow::new(Recipe::best()).fit(&images, &[0, 0, 1, 1])?;
//! assert_eq!(model.predict(&vec![stripes(false, 8), stripes(true, 8)])?, [1, 0]);
//! # Ok::<(), bow::Error>(())
//! ```

mod classifier;
mod codebook;
mod encoded;
mod encoder;
mod front;
mod pooling;
mod recipe;
mod stored;
mod typical;

pub use classifier::{Bow, BowModel};
pub use classify::Solver;
use codebook::Codebook;
pub use codebook::QuantisationError;
pub use encoded::Encoded;
pub use encoder::Encoder;
pub use recipe::{Encoding, Features, Preset, Recipe, Vocabulary};
pub use typical::Word;
pub use vision_features::{Descriptors, Images, Subset};

training::reexport_shared_types!();

//! Finds an object pixel by pixel, having seen only images with it and images without it.
//!
//! Each point of a grid is described by its surroundings, and at first takes its image's label.
//! k-metrics are trained on those points; a point's score is the object's best `‖Bx‖²` less the
//! background's, smoothed over the grid. Most of a positive image is background, so training is
//! then repeated with only its best-scoring points as the object.
//!
//! ```
//! use pixels::{Pixels, Recipe, ndarray::Array2};
//!
//! let ramp = |y: usize, x: usize| (y + x) as u8;
//! let striped = |(y, x)| if x < 40 { (y % 4 * 80) as u8 } else { ramp(y, x) };
//! let with = vec![Array2::from_shape_fn((64, 96), striped)];
//! let without = vec![Array2::from_shape_fn((64, 96), |(y, x)| ramp(y, x))];
//! let model = Pixels::new(Recipe::default()).fit(&with, &without)?;
//! let map = model.scores(with[0].view())?;
//! assert!(map.at(0.2, 0.5) > map.at(0.8, 0.5));
//! # Ok::<(), pixels::Error>(())
//! ```

mod fit;
mod map;
mod model;
mod recipe;
mod stored;
mod surroundings;

pub use fit::Pixels;
pub use map::ScoreMap;
pub use model::PixelsModel;
pub use recipe::{Classifier, Recipe};
pub use vision_features::Images;

training::reexport_shared_types!();

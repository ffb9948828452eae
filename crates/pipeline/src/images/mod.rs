//! Models of images: a front end that turns image files into rows, before an ordinary model.

mod classifier;
mod files;
mod finder;
mod fit;
mod front_end;
mod rows;
mod score;

pub use bow::BowSettings;
pub use classifier::ImageClassifier;
pub use files::{ImageFiles, Scaling, Sides};
pub use finder::ObjectFinder;
pub use fit::ImageRequest;
pub use front_end::FrontEnd;
pub use pixels::PixelSettings;

//! Models of images: a front end that turns image files into rows, before an ordinary model.

mod classifier;
mod clusterer;
mod files;
mod finder;
mod fit;
mod front_end;
mod intake;
mod rows;
mod score;
mod scratch;

pub use bow::BowSettings;
pub use classifier::ImageClassifier;
pub use clusterer::{ClusterImages, ClusterRequest, Embedded, ImageClusterer};
pub use files::ImageFiles;
pub use finder::ObjectFinder;
pub use fit::ImageRequest;
pub use front_end::FrontEnd;
pub use intake::{Intake, Scaling};
pub use pixels::PixelSettings;

//! The commands, where the model is one of images.

mod answers;
mod apply;
mod cluster;
mod sets;
mod train;

pub use self::apply::OnImages;
pub use self::cluster::Clustering;
pub use self::sets::{Skipping, describe};
pub use self::train::{TrainBow, TrainPixels};

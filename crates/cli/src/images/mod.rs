//! The commands, where the model is one of images.

mod apply;
mod sets;
mod train;

pub use self::apply::OnImages;
pub use self::sets::{Skipping, describe};
pub use self::train::{TrainBow, TrainPixels};

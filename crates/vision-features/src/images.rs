//! Sets of images, wherever they are kept.

use ndarray::{Array2, CowArray, Ix2};
use training::Result;

/// Grey images that can be asked for from many threads and in any order. Slices and vectors of
/// height × width matrices implement it.
pub trait Images: Sync {
    /// The number of images.
    fn count(&self) -> usize;

    /// The image with this number, which is below `count()`.
    fn image(&self, index: usize) -> Result<CowArray<'_, u8, Ix2>>;
}

impl Images for &[Array2<u8>] {
    fn count(&self) -> usize {
        self.len()
    }

    fn image(&self, index: usize) -> Result<CowArray<'_, u8, Ix2>> {
        Ok(self[index].view().into())
    }
}

impl Images for Vec<Array2<u8>> {
    fn count(&self) -> usize {
        self.len()
    }

    fn image(&self, index: usize) -> Result<CowArray<'_, u8, Ix2>> {
        Ok(self[index].view().into())
    }
}

/// Some images of a larger set.
#[derive(Clone, Copy)]
pub struct Subset<'a> {
    images: &'a dyn Images,
    chosen: &'a [usize],
}

impl<'a> Subset<'a> {
    /// The `chosen` ones of `images`, in that order. Fails if one does not exist.
    pub fn new(images: &'a dyn Images, chosen: &'a [usize]) -> Result<Self> {
        let check = |&index| {
            training::check::within("an image's number", index, 0..images.count(), "in the set")
        };
        chosen.iter().try_for_each(check)?;
        Ok(Self { images, chosen })
    }
}

impl Images for Subset<'_> {
    fn count(&self) -> usize {
        self.chosen.len()
    }

    fn image(&self, index: usize) -> Result<CowArray<'_, u8, Ix2>> {
        self.images.image(self.chosen[index])
    }
}

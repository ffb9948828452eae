//! Sets of images, wherever they are kept.

use ndarray::{Array2, Array3, Axis, CowArray, Ix2, Ix3};
use training::Result;

use crate::grey_levels;

/// Images that can be asked for from many threads and in any order. Slices and vectors of
/// height × width matrices implement it, and for colour, vectors of height × width × 3 arrays.
pub trait Images: Sync {
    /// The number of images.
    fn count(&self) -> usize;

    /// The grey levels of the image with this number, which is below `count()`.
    fn image(&self, index: usize) -> Result<CowArray<'_, u8, Ix2>>;

    /// The same image as height × width × channels: red, green and blue, or one of grey.
    fn channels(&self, index: usize) -> Result<CowArray<'_, u8, Ix3>> {
        Ok(self.image(index)?.insert_axis(Axis(2)))
    }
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

impl Images for Vec<Array3<u8>> {
    fn count(&self) -> usize {
        self.len()
    }

    fn image(&self, index: usize) -> Result<CowArray<'_, u8, Ix2>> {
        Ok(grey_levels(self[index].view()))
    }

    fn channels(&self, index: usize) -> Result<CowArray<'_, u8, Ix3>> {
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

    fn channels(&self, index: usize) -> Result<CowArray<'_, u8, Ix3>> {
        self.images.channels(self.chosen[index])
    }
}

//! Sets of images, wherever they are kept.

use ndarray::{ArrayBase, ArrayView3, Axis, CowArray, Data, Ix2, Ix3};
use training::{Random, Result, parallel};

use crate::colour::{grey_levels, is_coloured};

/// So many images are looked at, and a quarter of them must have colour. In a set with fewer, colour
/// would mostly tell where an image came from.
const PROBED_IMAGES: usize = 64;

/// Images that can be asked for from many threads and in any order. A `Vec` of any [`Image`]
/// implements it.
pub trait Images: Sync {
    /// The number of images.
    fn count(&self) -> usize;

    /// The image with this number, which is below `count()`, as height × width × channels: red, green
    /// and blue, or one of grey.
    fn channels(&self, index: usize) -> Result<CowArray<'_, u8, Ix3>>;
}

impl dyn Images + '_ {
    /// An image as it is if `colour` is wanted, and otherwise as one channel of grey.
    pub fn fetch(&self, index: usize, colour: bool) -> Result<CowArray<'_, u8, Ix3>> {
        let image = self.channels(index)?;
        if colour || image.dim().2 == 1 {
            return Ok(image);
        }
        Ok(grey_levels(image.view()).into_owned().insert_axis(Axis(2)).into())
    }
}

/// One image: a height × width matrix of grey levels, or an array of height × width × channels.
pub trait Image: Sync {
    /// It as height × width × channels.
    fn channels(&self) -> ArrayView3<'_, u8>;
}

impl<S: Data<Elem = u8> + Sync> Image for ArrayBase<S, Ix2> {
    fn channels(&self) -> ArrayView3<'_, u8> {
        self.view().insert_axis(Axis(2))
    }
}

impl<S: Data<Elem = u8> + Sync> Image for ArrayBase<S, Ix3> {
    fn channels(&self) -> ArrayView3<'_, u8> {
        self.view()
    }
}

impl<I: Image> Images for Vec<I> {
    fn count(&self) -> usize {
        self.len()
    }

    fn channels(&self, index: usize) -> Result<CowArray<'_, u8, Ix3>> {
        Ok(self[index].channels().into())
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

    fn channels(&self, index: usize) -> Result<CowArray<'_, u8, Ix3>> {
        self.images.channels(self.chosen[index])
    }
}

/// Whether enough of a fixed sample of `images` have colour.
pub fn have_colour(images: &dyn Images) -> Result<bool> {
    let probes =
        parallel::try_map(Random::new(0).subset(images.count(), PROBED_IMAGES), |index| {
            images.channels(index).map(|image| (!image.is_empty(), is_coloured(image.view())))
        })?;
    let seen = probes.iter().filter(|(is_seen, _)| *is_seen).count();
    let coloured = probes.iter().filter(|(_, is_coloured)| *is_coloured).count();
    Ok(coloured > 0 && 4 * coloured >= seen)
}

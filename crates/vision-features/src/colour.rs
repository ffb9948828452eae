//! Images of one channel or three, and whether a set is worth seeing in colour.

use ndarray::{Array2, Array3, ArrayView3, Axis, CowArray, Ix2, Ix3};
use tensor::Contiguous;
use training::{Random, Result};

use crate::Images;

/// So many images are looked at, and a quarter of them must have colour. In a set with fewer, colour
/// would mostly tell where an image came from.
const PROBED_IMAGES: usize = 64;
/// Channels this far apart are more than the noise of a grey scan. One pixel in 500 must show it.
const LEAST_CHROMA: u8 = 12;
const COLOURED_ONE_IN: usize = 500;

/// Red, green and blue weighed as JPEG does, so that a photograph and its grey copy agree.
pub fn grey_levels(image: ArrayView3<u8>) -> CowArray<u8, Ix2> {
    let (height, width, channels) = image.dim();
    match channels {
        0 => Array2::default((0, 0)).into(),
        1 | 2 => image.index_axis_move(Axis(2), 0).into(),
        _ => {
            let luma = |pixel: &[u8; 3]| {
                let [red, green, blue] = pixel.map(u32::from);
                ((299 * red + 587 * green + 114 * blue + 500) / 1000) as u8
            };
            let levels = in_colour(image).contiguous().as_chunks().0.iter().map(luma).collect();
            Array2::from_shape_vec((height, width), levels).expect("a level for each pixel").into()
        }
    }
}

/// Contiguous red, green and blue; all three are equal for a grey image.
pub(crate) fn in_colour(image: ArrayView3<u8>) -> CowArray<u8, Ix3> {
    let (height, width, channels) = image.dim();
    match channels {
        0 => Array3::default((0, 0, 3)).into(),
        3 if image.is_standard_layout() => image.into(),
        _ => Array3::from_shape_fn((height, width, 3), |(y, x, channel)| {
            image[(y, x, if channels < 3 { 0 } else { channel })]
        })
        .into(),
    }
}

fn is_coloured(image: ArrayView3<u8>) -> bool {
    let is_tinted = |&&[red, green, blue]: &&[u8; 3]| {
        red.max(green).max(blue) - red.min(green).min(blue) >= LEAST_CHROMA
    };
    image.dim().2 >= 3 && {
        let image = in_colour(image);
        let pixels = image.contiguous().as_chunks().0;
        pixels.iter().filter(is_tinted).count() * COLOURED_ONE_IN > pixels.len()
    }
}

/// Whether enough of a fixed sample of `images` have colour.
pub fn have_colour(images: &dyn Images) -> Result<bool> {
    let (mut seen, mut coloured) = (0, 0);
    for index in Random::new(0).subset(images.count(), PROBED_IMAGES) {
        let image = images.channels(index)?;
        seen += usize::from(!image.is_empty());
        coloured += usize::from(is_coloured(image.view()));
    }
    Ok(coloured > 0 && 4 * coloured >= seen)
}

//! A decoded image, turned upright and scaled down.

use image::imageops::{self, FilterType};
use image::metadata::Orientation;
use image::{ImageBuffer, Luma, Pixel, Rgb};
use ndarray::{Array2, Array3, ArrayView2, ArrayView3, Axis};
use vision_features::grey_levels;

/// A decoded image.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Picture {
    /// Height × width grey levels.
    pub pixels: Array2<u8>,
    /// Height × width × red, green and blue, if colour was asked for and the file has it.
    pub colour: Option<Array3<u8>>,
    /// The upright height and width before any scaling down.
    pub full_size: (usize, usize),
}

impl Picture {
    /// Height × width grey levels, scaled down as [`read_grey`](crate::read_grey) does. `None` if
    /// there are too many.
    pub fn new(pixels: ArrayView2<u8>, longest_side: usize) -> Option<Self> {
        Self::of_channels(pixels.insert_axis(Axis(2)), longest_side, false)
    }

    /// The same for height × width × channels.
    #[doc(hidden)]
    pub fn of_channels(pixels: ArrayView3<u8>, longest_side: usize, colour: bool) -> Option<Self> {
        Self::upright(pixels, Orientation::NoTransforms, longest_side, colour)
    }

    /// Height × width × channels: the colours, or else the grey levels.
    pub fn into_channels(self) -> Array3<u8> {
        self.colour.unwrap_or_else(|| self.pixels.insert_axis(Axis(2)))
    }

    pub(crate) fn upright(
        pixels: ArrayView3<u8>,
        orientation: Orientation,
        longest_side: usize,
        colour: bool,
    ) -> Option<Self> {
        if colour && pixels.dim().2 == 3 {
            let (colour, full_size) = arrange::<Rgb<u8>>(pixels, orientation, longest_side)?;
            let pixels = grey_levels(colour.view()).into_owned();
            return Some(Self { pixels, colour: Some(colour), full_size });
        }
        let grey = grey_levels(pixels).insert_axis(Axis(2));
        let (grey, full_size) = arrange::<Luma<u8>>(grey.view(), orientation, longest_side)?;
        Some(Self { pixels: grey.remove_axis(Axis(2)), colour: None, full_size })
    }
}

/// Turned and scaled, with the height and width before the scaling.
fn arrange<P: Pixel<Subpixel = u8> + 'static>(
    pixels: ArrayView3<u8>,
    orientation: Orientation,
    longest_side: usize,
) -> Option<(Array3<u8>, (usize, usize))> {
    use imageops::{flip_horizontal, flip_vertical, rotate90, rotate180, rotate270};
    let (height, width, channels) = pixels.dim();
    let samples = pixels.as_standard_layout().as_slice()?.to_vec();
    let image =
        ImageBuffer::<P, _>::from_raw(width.try_into().ok()?, height.try_into().ok()?, samples)?;
    let mut image = match orientation {
        Orientation::NoTransforms => image,
        Orientation::Rotate90 => rotate90(&image),
        Orientation::Rotate180 => rotate180(&image),
        Orientation::Rotate270 => rotate270(&image),
        Orientation::FlipHorizontal => flip_horizontal(&image),
        Orientation::FlipVertical => flip_vertical(&image),
        Orientation::Rotate90FlipH => flip_horizontal(&rotate90(&image)),
        Orientation::Rotate270FlipH => flip_horizontal(&rotate270(&image)),
    };
    let full_size = (image.height() as usize, image.width() as usize);
    let factor = longest_side as f64 / height.max(width) as f64;
    if factor < 1.0 {
        let scaled = |side: u32| (f64::from(side) * factor).round().max(1.0) as u32;
        let (width, height) = (scaled(image.width()), scaled(image.height()));
        image = imageops::resize(&image, width, height, FilterType::Triangle);
    }
    let shape = (image.height() as usize, image.width() as usize, channels);
    Some((Array3::from_shape_vec(shape, image.into_raw()).ok()?, full_size))
}

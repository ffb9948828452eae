//! From a file to upright grey levels.

use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Read, Seek};
use std::panic::catch_unwind;
use std::path::Path;

use image::imageops::{self, FilterType};
use image::metadata::Orientation;
use image::{DynamicImage, GrayImage, ImageDecoder, ImageFormat, ImageReader};
use ndarray::{Array2, ArrayView2};

use crate::{Error, Result, jpeg};

/// The most pixels that an image may have. Its header is checked before memory is set aside.
pub const MOST_PIXELS: u64 = 64_000_000;

/// A JPEG file is read whole, up to this size.
const MOST_JPEG_BYTES: u64 = 512 << 20;

type Problem = Box<dyn std::error::Error + Send + Sync>;

/// A decoded image.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Picture {
    /// Height × width grey levels.
    pub pixels: Array2<u8>,
    /// The upright height and width before any scaling down.
    pub full_size: (usize, usize),
}

/// Reads a JPEG, PNG, PNM, BMP, TIFF or WebP file, whatever its name, turns it upright, and scales
/// it down until no side exceeds `longest_side`.
///
/// Colour is weighed as JPEG does (0.299, 0.587, 0.114), and alpha is dropped.
pub fn read_grey(path: &Path, longest_side: usize) -> Result<Picture> {
    let decoded = catch_unwind(|| decode(path)).unwrap_or_else(|_| Err("it is damaged".into()));
    let grey = decoded.map_err(|problem| Error::new(path, problem))?;
    Ok(shrink(grey, longest_side))
}

impl Picture {
    /// Height × width grey levels, scaled down as [`read_grey`] does. `None` if there are too many.
    pub fn new(pixels: ArrayView2<u8>, longest_side: usize) -> Option<Self> {
        let (height, width) = (pixels.nrows().try_into().ok()?, pixels.ncols().try_into().ok()?);
        Some(shrink(
            GrayImage::from_raw(width, height, pixels.iter().copied().collect())?,
            longest_side,
        ))
    }
}

fn shrink(mut grey: GrayImage, longest_side: usize) -> Picture {
    let full_size = (grey.height() as usize, grey.width() as usize);
    let factor = longest_side as f64 / full_size.0.max(full_size.1) as f64;
    if factor < 1.0 {
        let scaled = |side: u32| (f64::from(side) * factor).round().max(1.0) as u32;
        let (width, height) = (scaled(grey.width()), scaled(grey.height()));
        grey = imageops::resize(&grey, width, height, FilterType::Triangle);
    }
    let shape = (grey.height() as usize, grey.width() as usize);
    Picture {
        pixels: Array2::from_shape_vec(shape, grey.into_raw()).expect("a level for each pixel"),
        full_size,
    }
}

/// The format that a file's first bytes announce.
pub fn sniff(file: &mut impl BufRead) -> std::io::Result<Option<ImageFormat>> {
    Ok(image::guess_format(file.fill_buf()?).ok())
}

fn decode(path: &Path) -> Result<GrayImage, Problem> {
    // Opening a pipe would wait for ever.
    if !path.metadata()?.is_file() {
        return Err("it is not a regular file".into());
    }
    let mut file = BufReader::new(File::open(path)?);
    match sniff(&mut file)?.filter(ImageFormat::reading_enabled) {
        Some(ImageFormat::Jpeg) => {
            let mut bytes = Vec::new();
            file.take(MOST_JPEG_BYTES).read_to_end(&mut bytes)?;
            if !jpeg::is_complete(&bytes) {
                return Err("the JPEG is cut short; copy it again".into());
            }
            decode_as(Cursor::new(bytes), ImageFormat::Jpeg)
        }
        Some(format) => decode_as(file, format),
        None => Err("it is not a JPEG, PNG, PNM, BMP, TIFF or WebP image".into()),
    }
}

fn decode_as(source: impl BufRead + Seek, format: ImageFormat) -> Result<GrayImage, Problem> {
    let mut decoder = ImageReader::with_format(source, format).into_decoder()?;
    let (width, height) = decoder.dimensions();
    if !(1..=MOST_PIXELS).contains(&(u64::from(width) * u64::from(height))) {
        let problem = format!("it has {width} × {height} pixels, and the limit is {MOST_PIXELS}");
        return Err(problem.into());
    }
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let mut grey = DynamicImage::from(to_grey(DynamicImage::from_decoder(decoder)?));
    grey.apply_orientation(orientation);
    Ok(grey.into_luma8())
}

/// The library's own weights differ from JPEG's, which would part a photograph from its grey copy.
fn to_grey(image: DynamicImage) -> GrayImage {
    if !image.color().has_color() {
        return image.into_luma8();
    }
    let colour = image.into_rgb8();
    let mut grey = GrayImage::new(colour.width(), colour.height());
    for (level, rgb) in grey.iter_mut().zip(colour.as_chunks::<3>().0) {
        let [red, green, blue] = rgb.map(u32::from);
        *level = ((299 * red + 587 * green + 114 * blue + 500) / 1000) as u8;
    }
    grey
}

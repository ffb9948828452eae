//! From a file to upright grey levels.

use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Read, Seek};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use image::imageops::{self, FilterType};
use image::metadata::Orientation;
use image::{ColorType, GrayImage, ImageDecoder, ImageFormat, ImageReader, ImageResult};
use ndarray::{Array2, ArrayView2};

use crate::allowance::{Allowance, Share};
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
    Allowance::new(u64::MAX).read_grey(path, longest_side)
}

impl Allowance {
    /// [`read_grey`], once there is room.
    pub fn read_grey(&self, path: &Path, longest_side: usize) -> Result<Picture> {
        let _span = tracing::debug_span!("read_image", path = %path.display()).entered();
        let (grey, _share) = decode(path, self).map_err(|problem| Error::new(path, problem))?;
        Ok(shrink(grey, longest_side))
    }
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
fn sniff(file: &mut impl BufRead) -> std::io::Result<Option<ImageFormat>> {
    Ok(image::guess_format(file.fill_buf()?).ok())
}

fn decode<'a>(path: &Path, allowance: &'a Allowance) -> Result<(GrayImage, Share<'a>), Problem> {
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
            decode_as(Cursor::new(bytes), ImageFormat::Jpeg, allowance)
        }
        Some(format) => decode_as(file, format, allowance),
        None => Err("it is not a JPEG, PNG, PNM, BMP, TIFF or WebP image".into()),
    }
}

fn decode_as(
    source: impl BufRead + Seek,
    format: ImageFormat,
    allowance: &Allowance,
) -> Result<(GrayImage, Share<'_>), Problem> {
    let mut decoder = guarded(|| ImageReader::with_format(source, format).into_decoder())?;
    let (width, height) = decoder.dimensions();
    if !(1..=MOST_PIXELS).contains(&(u64::from(width) * u64::from(height))) {
        let problem = format!("it has {width} × {height} pixels, and the limit is {MOST_PIXELS}");
        return Err(problem.into());
    }
    // The samples, and twice as much for a decoder's coefficients or for scaling down.
    let share = allowance.wait_for(3 * decoder.total_bytes());
    let orientation = guarded(|| decoder.orientation()).unwrap_or(Orientation::NoTransforms);
    let (colour, mut bytes) = (decoder.color_type(), vec![0; decoder.total_bytes().try_into()?]);
    guarded(|| decoder.read_image(&mut bytes))?;
    let grey = GrayImage::from_raw(width, height, to_grey(bytes, colour)).ok_or("it is damaged")?;
    Ok((upright(grey, orientation), share))
}

/// Runs one call of a decoder, turning its panic on damaged bytes into an error.
fn guarded<T>(call: impl FnOnce() -> ImageResult<T>) -> Result<T, Problem> {
    Ok(catch_unwind(AssertUnwindSafe(call)).map_err(|_| "it is damaged")??)
}

/// The library's own weights differ from JPEG's, which would part a photograph from its grey copy.
fn to_grey(bytes: Vec<u8>, colour: ColorType) -> Vec<u8> {
    fn luma<const N: usize>(samples: &[u8]) -> Vec<u8> {
        let weighed = |pixel: &[u8; N]| {
            let [red, green, blue] = [0, 1, 2].map(|channel| u32::from(pixel[channel]));
            ((299 * red + 587 * green + 114 * blue + 500) / 1000) as u8
        };
        samples.as_chunks().0.iter().map(weighed).collect()
    }
    let of_u16 = |&sample| ((u32::from(u16::from_ne_bytes(sample)) + 128) / 257) as u8;
    let of_f32 = |&sample| (f32::from_ne_bytes(sample) * 255.0).round() as u8;
    let samples: Vec<u8> = match colour.bytes_per_pixel() / colour.channel_count() {
        1 => bytes,
        2 => bytes.as_chunks().0.iter().map(of_u16).collect(),
        _ => bytes.as_chunks().0.iter().map(of_f32).collect(),
    };
    match colour.channel_count() {
        1 => samples,
        2 => samples.into_iter().step_by(2).collect(),
        3 => luma::<3>(&samples),
        _ => luma::<4>(&samples),
    }
}

/// `DynamicImage` could do this, but its code is not generic, and is built without optimisation.
fn upright(grey: GrayImage, orientation: Orientation) -> GrayImage {
    use imageops::{flip_horizontal, flip_vertical, rotate90, rotate180, rotate270};
    match orientation {
        Orientation::NoTransforms => grey,
        Orientation::Rotate90 => rotate90(&grey),
        Orientation::Rotate180 => rotate180(&grey),
        Orientation::Rotate270 => rotate270(&grey),
        Orientation::FlipHorizontal => flip_horizontal(&grey),
        Orientation::FlipVertical => flip_vertical(&grey),
        Orientation::Rotate90FlipH => flip_horizontal(&rotate90(&grey)),
        Orientation::Rotate270FlipH => flip_horizontal(&rotate270(&grey)),
    }
}

/// Whether a file is named as an image, or starts as one.
pub fn is_image(path: &Path) -> bool {
    // Some formats start with two letters, as a list of paths might.
    let is_text = path.extension().is_some_and(|end| end == "csv" || end == "txt");
    let announces = |file| sniff(&mut BufReader::new(file)).is_ok_and(|f| f.is_some());
    path.is_file()
        && (ImageFormat::from_path(path).is_ok()
            || (!is_text && File::open(path).is_ok_and(announces)))
}

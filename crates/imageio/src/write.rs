//! Results for images, written whole or not at all.

use std::io;
use std::path::{Path, PathBuf};

use dataio::{csv_cell, write_whole};
use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};
use ndarray::{ArrayView2, ArrayView3, Axis};

/// Writes height × width grey levels as a PNG.
pub fn write_grey_png(path: &Path, pixels: ArrayView2<u8>) -> dataio::Result<()> {
    write_whole(path, |out| encode_png(out, pixels.insert_axis(Axis(2))))
}

/// Encodes height × width × channels, of which there are 1 (grey) or 3 (red, green, blue).
pub fn encode_png(out: &mut dyn io::Write, pixels: ArrayView3<u8>) -> io::Result<()> {
    let side = |length| u32::try_from(length).map_err(io::Error::other);
    let (height, width, channels) = pixels.dim();
    let colours = match channels {
        1 => ExtendedColorType::L8,
        3 => ExtendedColorType::Rgb8,
        _ => return Err(io::Error::other("a picture has 1 or 3 channels")),
    };
    let pixels = pixels.as_standard_layout();
    PngEncoder::new(out)
        .write_image(
            pixels.as_slice().expect("in standard layout"),
            side(width)?,
            side(height)?,
            colours,
        )
        .map_err(io::Error::other)
}

/// Writes a CSV file with the header `path,label`.
pub fn write_path_labels<'a>(
    path: &Path,
    images: &[PathBuf],
    labels: impl IntoIterator<Item = &'a str>,
) -> dataio::Result<()> {
    write_whole(path, |out| {
        writeln!(out, "path,label")?;
        images.iter().zip(labels).try_for_each(|(image, label)| {
            // A skipped image has no label, and its cell stays blank.
            let label = if label.is_empty() { label.into() } else { csv_cell(label) };
            writeln!(out, "{},{label}", csv_cell(&image.to_string_lossy()))
        })
    })
}

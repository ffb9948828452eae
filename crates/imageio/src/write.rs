//! Results for images, written whole or not at all.

use std::io;
use std::path::{Path, PathBuf};

use dataio::write_whole;
use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};
use ndarray::ArrayView2;

/// Writes height × width grey levels as a PNG.
pub fn write_grey_png(path: &Path, pixels: ArrayView2<u8>) -> dataio::Result<()> {
    write_whole(path, |out| {
        let side = |length| u32::try_from(length).map_err(io::Error::other);
        let (width, height) = (side(pixels.ncols())?, side(pixels.nrows())?);
        let pixels = pixels.as_standard_layout();
        let levels = pixels.as_slice().unwrap_or_default();
        let written =
            PngEncoder::new(out).write_image(levels, width, height, ExtendedColorType::L8);
        written.map_err(io::Error::other)
    })
}

/// Writes a CSV file with the header `path,label`.
pub fn write_path_labels<'a>(
    path: &Path,
    images: &[PathBuf],
    labels: impl IntoIterator<Item = &'a str>,
) -> dataio::Result<()> {
    write_whole(path, |out| {
        let mut table = csv::Writer::from_writer(out);
        table.write_record(["path", "label"])?;
        for (image, label) in images.iter().zip(labels) {
            table.write_record([inert(&image.to_string_lossy()), inert(label)])?;
        }
        table.flush()
    })
}

/// A spreadsheet would run such a cell as a formula, unless it starts with an apostrophe.
fn inert(cell: &str) -> String {
    let is_formula =
        cell.starts_with(['=', '+', '-', '@', '\t', '\r']) && cell.parse::<f64>().is_err();
    if is_formula { format!("'{cell}") } else { cell.to_owned() }
}

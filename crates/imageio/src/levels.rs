//! From a decoder's samples to opaque 8-bit grey or colour.

/// The tops of the depths that cameras have, from 8 to 16 bits.
const DEPTHS: [f64; 5] = [255.0, 1023.0, 4095.0, 16_383.0, 65_535.0];
/// Values that span less than this share of their size sit on an offset, which is taken away.
const LEAST_SPAN: f64 = 0.125;
/// Whatever is at least this bright would vanish on white.
const NEARLY_WHITE: u64 = 224;

/// What transparent pixels are laid on.
#[derive(Clone, Copy, PartialEq)]
pub enum Background {
    /// White, or black under what is itself nearly white.
    Contrasting,
    /// Black, as a mask's background is.
    Black,
}

/// Deep `samples` as bytes. A file's type says little of the range in use, so that is measured: the
/// least usual depth that holds the values becomes `0..=255`. With 2 or 4 `channels` the last is
/// alpha, which `opaque` fills. NaN is black.
pub fn to_bytes<T: Copy>(
    samples: &[T],
    channels: usize,
    opaque: f64,
    value: impl Fn(T) -> f64,
) -> Vec<u8> {
    let colours = channels - usize::from(channels.is_multiple_of(2));
    let (mut low, mut high, mut are_whole) = (f64::MAX, f64::MIN, true);
    let levels = samples.chunks_exact(channels).flat_map(|pixel| &pixel[..colours]);
    for level in levels.map(|&sample| value(sample)).filter(|level| level.is_finite()) {
        (low, high) = (low.min(level), high.max(level));
        are_whole &= level == (level as i64) as f64;
    }
    let (black, white) = range(low, high, are_whole && (opaque > 1.0 || high > 1.0));
    let gain = 255.0 / (white - black);
    let mut bytes = Vec::with_capacity(samples.len());
    for pixel in samples.chunks_exact(channels) {
        bytes.extend(pixel[..colours].iter().map(|&v| ((value(v) - black) * gain + 0.5) as u8));
        bytes.extend(pixel[colours..].iter().map(|&v| (value(v) / opaque * 255.0 + 0.5) as u8));
    }
    bytes
}

/// The values that become black and white.
fn range(low: f64, high: f64, are_counts: bool) -> (f64, f64) {
    let has_offset = high - low < LEAST_SPAN * high && !(are_counts && high <= DEPTHS[0]);
    let is_signed = low < -LEAST_SPAN * high || (are_counts && low < 0.0);
    let black = if low < high && (has_offset || is_signed) { low } else { 0.0 };
    let span = match high - black {
        span if are_counts => DEPTHS.into_iter().find(|&top| top >= span).unwrap_or(span),
        // Scaled photographs, which filters may have pushed a little past white.
        0.25..=1.5 if black == 0.0 => 1.0,
        64.0..=255.0 if black == 0.0 => 255.0,
        span if span > 0.0 => span,
        _ => 1.0,
    };
    (black, black + span)
}

/// Pixels of 2 or 4 `channels` without their alpha, laid on the `background`.
pub fn flatten(samples: &[u8], channels: usize, background: Background) -> Vec<u8> {
    let pixels = || samples.chunks_exact(channels).filter_map(<[u8]>::split_last);
    let (mut cover, mut light) = (0, 0);
    for (&alpha, colours) in pixels() {
        cover += u64::from(alpha) * colours.len() as u64;
        light += u64::from(alpha) * colours.iter().map(|&level| u64::from(level)).sum::<u64>();
    }
    let is_black = background == Background::Black || light >= NEARLY_WHITE * cover;
    let (behind, mut flat) = (if is_black { 0 } else { 255 }, Vec::with_capacity(samples.len()));
    for (&alpha, colours) in pixels() {
        // Some programs write an alpha of 0 throughout, and mean none.
        let alpha = if cover == 0 { 255 } else { u32::from(alpha) };
        let blend =
            |&level| ((alpha * u32::from(level) + (255 - alpha) * behind + 127) / 255) as u8;
        flat.extend(colours.iter().map(blend));
    }
    flat
}

//! The TIFFs of one channel that the `image` crate refuses: with a palette, or with floats or signed or
//! wide integers.

use std::io::{Cursor, Read, Seek};

use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::{ByteOrder, Tag};

use crate::decode::{Problem, Raster, guarded};
use crate::levels::to_bytes;

const PALETTE: u8 = 3;
const BLACK_IS_ZERO: u8 = 1;
const UNSIGNED: u16 = 1;

/// What the first directory of such a file says.
pub struct Header {
    pub size: (u32, u32),
    pub bits: u16,
    pub orientation: u8,
    has_palette: bool,
}

/// Whether a file starts as a BigTIFF.
pub fn is_big(start: &[u8]) -> bool {
    start.starts_with(b"II+\0") || start.starts_with(b"MM\0+")
}

impl Header {
    /// `None` for any other file.
    pub fn read(file: impl Read + Seek) -> Option<Self> {
        let mut decoder = guarded(|| Decoder::new(file)).ok()?;
        let size = decoder.dimensions().ok()?;
        let mut first = |tag: Tag| -> Option<u16> {
            decoder.find_tag_unsigned_vec(tag).ok()??.first().copied()
        };
        let has_palette = first(Tag::PhotometricInterpretation)? == u16::from(PALETTE);
        let bits = first(Tag::BitsPerSample).unwrap_or(1);
        let is_deep = bits > 16 || first(Tag::SampleFormat).is_some_and(|kind| kind != UNSIGNED);
        let orientation = first(Tag::Orientation).unwrap_or(1) as u8;
        (first(Tag::SamplesPerPixel).unwrap_or(1) == 1 && (has_palette || is_deep))
            .then_some(Self { size, bits, orientation, has_palette })
    }

    pub fn decode(&self, mut file: impl Read + Seek) -> Result<Raster, Problem> {
        use DecodingResult::*;
        if self.has_palette {
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            return Ok(Raster { size: self.size, channels: 3, samples: self.look_up(bytes)? });
        }
        let samples = match read_samples(&mut Decoder::new(file)?.with_limits(limits()))? {
            F16(all) => to_bytes(&all, 1, 1.0, f64::from),
            F32(all) => to_bytes(&all, 1, 1.0, f64::from),
            F64(all) => to_bytes(&all, 1, 1.0, f64::from),
            I8(all) => to_bytes(&all, 1, f64::MAX, f64::from),
            I16(all) => to_bytes(&all, 1, f64::MAX, f64::from),
            I32(all) => to_bytes(&all, 1, f64::MAX, f64::from),
            U32(all) => to_bytes(&all, 1, f64::MAX, f64::from),
            I64(all) => to_bytes(&all, 1, f64::MAX, |count| count as f64),
            U64(all) => to_bytes(&all, 1, f64::MAX, |count| count as f64),
            U8(_) | U16(_) => return Err("its samples are of an unknown kind".into()),
        };
        Ok(Raster { size: self.size, channels: 1, samples })
    }

    /// The decoder reads no palette, so it is told that the indices are grey levels.
    fn look_up(&self, mut file: Vec<u8>) -> Result<Vec<u8>, Problem> {
        let mut decoder = Decoder::new(Cursor::new(&file))?;
        let map = decoder.get_tag_u16_vec(Tag::ColorMap)?;
        let is_little = decoder.byte_order() == ByteOrder::LittleEndian;
        let number = |value: u64, bytes: usize| match is_little {
            true => value.to_le_bytes()[..bytes].to_vec(),
            false => value.to_be_bytes()[8 - bytes..].to_vec(),
        };
        // An entry is its tag, the type SHORT, a count of 1 and its value.
        let (tag, count) =
            (Tag::PhotometricInterpretation.to_u16(), if is_big(&file) { 8 } else { 4 });
        let entry = |kind: u8| {
            [number(tag.into(), 2), number(3, 2), number(1, count), number(kind.into(), 2)].concat()
        };
        let directory = decoder.ifd_pointer().map_or(0, |pointer| pointer.0 as usize);
        let found =
            file.get(directory..).and_then(|rest| memchr::memmem::find(rest, &entry(PALETTE)));
        let (place, grey) = (directory + found.ok_or("it is damaged")?, entry(BLACK_IS_ZERO));
        file[place..place + grey.len()].copy_from_slice(&grey);

        let mut decoder = Decoder::new(Cursor::new(&file))?.with_limits(limits());
        let (DecodingResult::U8(packed), bits @ (1 | 2 | 4 | 8)) =
            (read_samples(&mut decoder)?, usize::from(self.bits))
        else {
            return Err("its palette is not of 1, 2, 4 or 8 bits".into());
        };
        if map.len() != 3 << bits {
            return Err("its palette is damaged".into());
        }
        // Old programs wrote 8-bit colours where 16 are due.
        let shift = if map.iter().all(|&level| level < 256) { 0 } else { 8 };
        let (width, mut samples) = (self.size.0 as usize, Vec::new());
        for row in packed.chunks_exact((width * bits).div_ceil(8)) {
            for bit in (0..width * bits).step_by(bits) {
                let index = usize::from((row[bit / 8] << (bit % 8)) >> (8 - bits));
                samples
                    .extend([0, 1, 2].map(|plane| (map[(plane << bits) + index] >> shift) as u8));
            }
        }
        Ok(samples)
    }
}

/// Room for the most pixels, at 8 bytes each.
fn limits() -> Limits {
    let mut limits = Limits::default();
    limits.decoding_buffer_size = 8 * crate::MOST_PIXELS as usize;
    limits.intermediate_buffer_size = limits.decoding_buffer_size;
    limits
}

fn read_samples(decoder: &mut Decoder<impl Read + Seek>) -> Result<DecodingResult, Problem> {
    guarded(|| decoder.read_image())
}

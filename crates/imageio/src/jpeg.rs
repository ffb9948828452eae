//! The decoder pads a JPEG that is cut short with grey and reports success, so its structure is
//! checked first.

/// Whether the markers lead to the end of the image. Segments are jumped over, so the end of an
/// embedded thumbnail does not count, and whatever follows the image does not matter.
pub fn is_complete(bytes: &[u8]) -> bool {
    let mut rest = bytes;
    while let Some(at) = memchr::memchr(0xFF, rest) {
        rest = &rest[at + 1..];
        match *rest {
            [0xD9, ..] => return true,
            // A stuffed zero, a restart, the start of the image or padding: none has a length.
            [0x00 | 0x01 | 0xD0..=0xD8 | 0xFF, ..] => {}
            [_, high, low, ..] => {
                let length = usize::from(u16::from_be_bytes([high, low]));
                rest = rest.get(1 + length..).unwrap_or_default();
            }
            _ => break,
        }
    }
    false
}

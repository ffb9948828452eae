//! Bytes to text.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};

/// A Western domain, under which the detector expects Windows-1252 of what is not UTF-8.
const LOCALE: &[u8] = b"uk";

/// A name or a label, in the encoding that the detector finds.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    detector.guess(Some(LOCALE), Utf8Detection::Allow).decode_without_bom_handling(bytes).0
}

/// A cell without the apostrophe that keeps a spreadsheet from running it as a formula.
pub(crate) fn without_apostrophe(cell: &[u8]) -> &[u8] {
    if matches!(cell, [b'\'', b'=' | b'+' | b'-' | b'@', ..]) { &cell[1..] } else { cell }
}

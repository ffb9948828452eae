//! Text formats: delimited tables, svmlight and lists of labels.

mod header;
mod label_list;
mod lines;
mod number;
mod records;
mod separator;
pub(crate) mod svmlight;
mod table;

use std::borrow::Cow;

pub(crate) use self::label_list::read_labels;
use self::lines::Lines;
pub(crate) use self::table::read_table;
use crate::Format;
use crate::error::{Outcome, refuse};

/// Tells svmlight from a table by the first bytes of a file, and refuses what is not text.
pub(crate) fn detect(head: &[u8]) -> Outcome<Format> {
    let mut lines = Lines::from_bytes(head);
    let sample = lines.sample()?;
    let is_binary = |byte: &&u8| byte.is_ascii_control() && !b"\t\n\r\x0c\x1a\x1b".contains(byte);
    let start = &sample[..sample.len().min(1024)];
    if start.iter().filter(is_binary).count() > 2 + start.len() / 20 {
        refuse!(
            "it is neither text nor HDF5, .npy, .npz, IDX or .mat of version 5 or later; export it as one of these \
             (text as UTF-8), or give --format"
        );
    }
    Ok(if svmlight::is_svmlight(sample) { Format::Svmlight } else { Format::Table })
}

/// UTF-8, or else Windows-1252, in which different bytes always stay different text.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes)
        .map_or_else(|_| encoding_rs::WINDOWS_1252.decode_without_bom_handling(bytes).0, Cow::from)
}

//! A checksum of the whole file, kept in the user block that HDF5 readers skip.
//!
//! It is verified first, so the HDF5 parser never sees damaged bytes.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use crate::error::{Fault, Outcome, refuse};

/// The size of the user block.
pub(super) const SEAL_BYTES: u64 = 512;

const MAGIC: &[u8] = b"ksub archive\n";

/// The user block that suits the rest of `file`.
fn seal_for(mut file: &File) -> io::Result<Vec<u8>> {
    file.seek(SeekFrom::Start(SEAL_BYTES))?;
    let mut rest = flate2::CrcReader::new(file);
    let length = io::copy(&mut rest, &mut io::sink())?;
    let mut seal =
        [MAGIC, format!("bytes {length}\ncrc32 {:08x}\n", rest.crc().sum()).as_bytes()].concat();
    seal.resize(SEAL_BYTES as usize, 0);
    Ok(seal)
}

pub(super) fn apply(mut file: &File) -> io::Result<()> {
    let seal = seal_for(file)?;
    file.rewind()?;
    file.write_all(&seal)
}

fn read_seal(file: &File) -> io::Result<Vec<u8>> {
    let mut seal = Vec::new();
    file.take(SEAL_BYTES).read_to_end(&mut seal)?;
    Ok(seal)
}

pub(super) fn is_present(file: &File) -> bool {
    read_seal(file).is_ok_and(|seal| seal.starts_with(MAGIC))
}

pub(super) fn verify(file: &File, kind: &str) -> Outcome<()> {
    let seal = read_seal(file)?;
    if !seal.starts_with(MAGIC) {
        refuse!(
            "it is not a ksub {kind} file, or its start is damaged; check the order of the arguments"
        );
    }
    if seal != seal_for(file)? {
        return Err(Fault::Invalid(format!(
            "the {kind} file is damaged, cut short or edited: its checksum does not match; restore it or make it again"
        )));
    }
    Ok(())
}

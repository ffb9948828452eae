//! Where a model came from. Models are shared, so it keeps the names of files and not their folders.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use crc32fast::Hasher;
use serde::{Deserialize, Serialize};
use training::{Context, parallel};

use crate::data::samples::Data;
use crate::error::Result;

/// The bytes of a file whose checksum one job takes.
const PART_BYTES: u64 = 1 << 22;

/// What made a model.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Provenance {
    /// The release of ksub.
    pub version: String,
    /// The command, quoted for a shell.
    pub command: Option<String>,
    /// What it read.
    pub inputs: Vec<InputFile>,
}

/// One input of a fit.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct InputFile {
    /// The last part of its path.
    pub name: String,
    /// For a file, its CRC-32. A pipe has none, since it cannot be read twice.
    pub checksum: Option<String>,
}

impl Provenance {
    /// Reads each file of `data` once more, and that of the `earlier` model.
    #[cfg_attr(not(feature = "images"), expect(unused_variables))]
    pub(crate) fn of(data: &Data, earlier: Option<&Path>, context: &Context) -> Result<Self> {
        let (mut seen, mut files) = (HashSet::new(), Vec::new());
        for data in data.and_extra() {
            for (place, path) in data.origin.files.iter().enumerate() {
                files.push((path.as_path(), (place == 0).then_some(data)));
            }
        }
        files.extend(earlier.map(|path| (path, None)));
        files.retain(|(path, _)| seen.insert(*path));
        let describe = |&(path, data): &(&Path, Option<&Data>)| {
            let name = without_folder(path);
            #[cfg(feature = "images")]
            if let Some(images) = data.and_then(|data| data.images().ok()) {
                return Ok(InputFile {
                    name,
                    checksum: Some(images.fingerprint(&context.silent())?),
                });
            }
            let sum = path.is_file().then(|| crc32(path).ok()).flatten();
            Ok(InputFile { name, checksum: sum.map(|sum| format!("crc32 {sum:08x}")) })
        };
        let inputs = parallel::map(&files, describe).into_iter().collect::<Result<_>>()?;
        Ok(Self { version: env!("CARGO_PKG_VERSION").into(), command: None, inputs })
    }

    /// Records the `words` of a command, with each of these `paths` cut to its last part.
    pub(crate) fn record_command(&mut self, words: &[String], paths: &[&Path]) {
        let mut paths = paths.to_vec();
        paths.sort_by_key(|path| std::cmp::Reverse(path.as_os_str().len()));
        let shorten = |word: &String| {
            // A path may follow `--flag=` or `-o`, and `:NAME` may follow it.
            let is_in_word = |path: &&&Path| word.contains(&*path.to_string_lossy());
            let path = paths.iter().filter(|path| !path.as_os_str().is_empty()).find(is_in_word);
            path.map_or(word.clone(), |path| {
                word.replacen(&*path.to_string_lossy(), &without_folder(path), 1)
            })
        };
        let words = Vec::from_iter(words.iter().map(shorten));
        // A shell's word cannot hold the one character that cannot be quoted.
        self.command = shlex::try_join(words.iter().map(String::as_str)).ok();
    }
}

fn without_folder(path: &Path) -> String {
    path.file_name().map_or(".".into(), |name| name.to_string_lossy().into())
}

fn crc32(path: &Path) -> io::Result<u32> {
    let part = |number: usize| {
        let (mut file, mut hasher) = (File::open(path)?, Hasher::new());
        file.seek(SeekFrom::Start(number as u64 * PART_BYTES))?;
        let mut reader = BufReader::with_capacity(1 << 18, file.take(PART_BYTES));
        while let bytes @ [_, ..] = reader.fill_buf()? {
            let count = bytes.len();
            hasher.update(bytes);
            reader.consume(count);
        }
        io::Result::Ok(hasher)
    };
    let (parts, mut whole) = (path.metadata()?.len().div_ceil(PART_BYTES), Hasher::new());
    for hasher in parallel::map(0..parts as usize, part) {
        whole.combine(&hasher?);
    }
    Ok(whole.finalize())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_checksum_by_parts_is_that_of_the_whole_file() {
        let bytes = Vec::from_iter((0..super::PART_BYTES + 1000).map(|at| (at % 251) as u8));
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, &bytes).unwrap();
        assert_eq!(super::crc32(file.path()).unwrap(), crc32fast::hash(&bytes));
    }
}

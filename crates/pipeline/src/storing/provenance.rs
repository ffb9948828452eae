//! Where a model came from.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use crc32fast::Hasher;
use imageio::ImageSet;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use training::Context;

use super::fingerprint;
use crate::{Pipeline, Result};

/// What made a model.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Provenance {
    /// The release of ksub.
    pub version: String,
    /// The command as it was typed, quoted for a shell.
    pub command: Option<String>,
    /// What it read.
    pub inputs: Vec<InputFile>,
}

/// One input of a fit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct InputFile {
    /// Its path, as it was given.
    pub name: String,
    /// For a file, its CRC-32. A pipe has none, since it cannot be read twice.
    pub checksum: Option<String>,
}

impl Provenance {
    /// Of this release, which reads each of `files` once more.
    pub fn new<'a>(command: Option<String>, files: impl Iterator<Item = &'a Path>) -> Self {
        let mut seen = std::collections::HashSet::new();
        let files: Vec<&Path> =
            files.filter(|path| !path.as_os_str().is_empty() && seen.insert(*path)).collect();
        let input = |path: &&Path| InputFile {
            name: path.to_string_lossy().into(),
            checksum: path
                .is_file()
                .then(|| crc32(path).ok())
                .flatten()
                .map(|sum| format!("crc32 {sum:08x}")),
        };
        Self {
            version: env!("CARGO_PKG_VERSION").into(),
            command,
            inputs: files.par_iter().map(input).collect(),
        }
    }

    /// Adds the images that `name` lists, under one checksum.
    pub fn and_images(mut self, name: String, set: &ImageSet, context: &Context) -> Result<Self> {
        self.inputs.push(InputFile {
            name,
            checksum: Some(fingerprint::of_images(set, &context.alone())?),
        });
        Ok(self)
    }
}

fn crc32(path: &Path) -> io::Result<u32> {
    let (mut reader, mut hasher) =
        (BufReader::with_capacity(1 << 18, File::open(path)?), Hasher::new());
    while let bytes @ [_, ..] = reader.fill_buf()? {
        let count = bytes.len();
        hasher.update(bytes);
        reader.consume(count);
    }
    Ok(hasher.finalize())
}

impl Pipeline {
    /// What made it, unless it is of format version 1.
    pub fn provenance(&self) -> Option<&Provenance> {
        self.provenance.as_ref()
    }

    /// Records what made it.
    pub fn with_provenance(self, provenance: Provenance) -> Self {
        Self { provenance: Some(provenance), ..self }
    }
}

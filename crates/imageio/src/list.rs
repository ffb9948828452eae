//! Lists of `path,label` lines.

use std::path::{Path, PathBuf};

use csv::{ReaderBuilder, Trim};

use crate::{Error, Result};

/// The header and the labels may be left out. A relative path starts from the list's folder or,
/// failing that, from the working folder.
pub fn entries(list: &Path) -> Result<Vec<(PathBuf, Option<String>)>> {
    let refuse = |problem: String| {
        Error::new(
            list,
            format!("{problem}; give a folder of images, or a list of `path,label` lines"),
        )
    };
    let mut format = ReaderBuilder::new();
    let reader = format.has_headers(false).flexible(true).trim(Trim::All).from_path(list);
    let mut entries = Vec::new();
    for (index, record) in reader.map_err(|error| refuse(error.to_string()))?.records().enumerate()
    {
        let record = record.map_err(|error| refuse(error.to_string()))?;
        if record.iter().skip(2).any(|cell| !cell.is_empty()) {
            let line = record.position().map_or(0, csv::Position::line);
            return Err(refuse(format!("line {line} has {} cells", record.len())));
        }
        let given = record.get(0).unwrap_or_default();
        if given.is_empty() || (index == 0 && given.eq_ignore_ascii_case("path")) {
            continue;
        }
        let beside = list.parent().unwrap_or(list).join(given);
        let path =
            if !beside.exists() && Path::new(given).exists() { given.into() } else { beside };
        entries.push((path, record.get(1).filter(|label| !label.is_empty()).map(str::to_owned)));
    }
    match entries.first() {
        Some((first, _)) if !entries.iter().any(|(path, _)| path.exists()) => {
            Err(refuse(format!("it names no file that exists, such as {}", first.display())))
        }
        _ => Ok(entries),
    }
}

//! Files are written whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::held::deliver;
use crate::error::{Fault, Outcome, Result, refuse};
use crate::temporary::Temporary;

/// Refuses an output that could not be written, or would replace one of `inputs`.
///
/// Call it before long work. It takes any extension; see [`check_table_output`](crate::check_table_output).
pub fn check_output(path: &Path, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
    let check = || -> Outcome<()> {
        if is_device(path) {
            return Ok(());
        }
        let target = resolve(path);
        if inputs.into_iter().any(|input| resolve(input.as_ref()) == target) {
            refuse!("it is both an input and an output; choose another name for the output");
        }
        temporary_beside(&target).map(drop)
    };
    check().map_err(|fault| fault.of(path.display()))
}

/// Lets `write` fill a temporary file in the same folder, then syncs it and renames it to `path`.
///
/// On any failure, and if the process is killed, an older file at `path` stays as it was. A device
/// or a pipe is written directly.
pub fn write_whole(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    write_stream(path, |out| write(out).map_err(Fault::Write))
        .map_err(|fault| fault.of(path.display()))
}

pub(super) fn write_stream(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Outcome<()>,
) -> Outcome<()> {
    let fill = |file: &File| {
        let mut out = BufWriter::with_capacity(1 << 18, file);
        write(&mut out)?;
        out.flush().map_err(Fault::Write)
    };
    if is_device(path) {
        return fill(&File::options().append(true).open(path).map_err(Fault::Write)?);
    }
    replace(path, |temporary| fill(temporary.as_file()))
}

/// Replaces `path` by a temporary file, once `fill` has filled it.
pub(crate) fn replace(
    path: &Path,
    fill: impl FnOnce(&NamedTempFile) -> Outcome<()>,
) -> Outcome<()> {
    if is_device(path) {
        refuse!("HDF5 cannot be written to a device or a pipe; name a file");
    }
    let target = resolve(path);
    let listed = temporary_beside(&target)?;
    let temporary = &listed.file;
    fill(temporary)?;
    if let Ok(older) = target.metadata() {
        // Some file systems have no permissions to copy.
        _ = temporary.as_file().set_permissions(older.permissions());
    }
    temporary.as_file().sync_all().map_err(Fault::Write)?;
    deliver(listed, target)
}

/// Renaming over these would replace the device itself, or the file behind standard output.
pub(super) fn is_device(path: &Path) -> bool {
    let is_descriptor =
        ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|name| path.starts_with(name));
    is_descriptor || path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The one spelling of a file, which need not exist yet. A link leads to its target.
fn resolve(path: &Path) -> PathBuf {
    let names_a_folder = path.as_os_str().as_encoded_bytes().ends_with(b"/");
    let in_its_folder = || {
        Some(
            folder_of(path)
                .canonicalize()
                .ok()?
                .join(path.file_name().filter(|_| !names_a_folder)?),
        )
    };
    path.canonicalize().ok().or_else(in_its_folder).unwrap_or_else(|| path.to_owned())
}

fn temporary_beside(target: &Path) -> Outcome<Temporary> {
    let folder = folder_of(target);
    if target.is_dir()
        || target.file_name().is_none()
        || target.as_os_str().as_encoded_bytes().ends_with(b"/")
    {
        refuse!("it is a folder; name a file");
    }
    if !folder.is_dir() {
        refuse!("the folder {} does not exist; create it first", folder.display());
    }
    if let Err(error) = target.metadata()
        && error.kind() == io::ErrorKind::InvalidFilename
    {
        refuse!("it is not a valid file name ({error}); choose another");
    }
    // It gets the usual permissions of a new file, and not a temporary file's private ones.
    Temporary::new(folder, 0o666).map_err(|error| match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Fault::Write(error),
        kind => Fault::Invalid(format!(
            "the folder {} is not writable ({kind}); choose another",
            folder.display()
        )),
    })
}

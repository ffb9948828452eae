//! Running other programs from the workspace's root.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies within the workspace")
}

pub fn command(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(root());
    command
}

pub fn cargo() -> Command {
    command(env::var_os("CARGO").unwrap_or("cargo".into()))
}

pub fn run(command: &mut Command) -> Outcome {
    let status = command.status().map_err(|error| format!("cannot start {command:?}: {error}"))?;
    if status.success() { Ok(()) } else { Err(format!("{command:?} ended with {status}").into()) }
}

/// Builds the optimised command, and returns its path.
pub fn build_ksub() -> Outcome<PathBuf> {
    run(cargo().args(["build", "--release", "--locked", "--package", "ksub"]))?;
    built("release/ksub")
}

/// Cargo's target folder, wherever that is: this program runs from `debug` within it.
pub fn target() -> Outcome<PathBuf> {
    Ok(env::current_exe()?.ancestors().nth(2).ok_or("cannot find the target folder")?.to_owned())
}

/// A program within the target folder.
pub fn built(path: &str) -> Outcome<PathBuf> {
    Ok(target()?.join(path).with_extension(env::consts::EXE_EXTENSION))
}

/// What `command` writes to stdout. If it fails, the error has what it wrote to stderr.
pub fn output(command: &mut Command) -> Outcome<Vec<u8>> {
    let output = command.output().map_err(|error| format!("cannot start {command:?}: {error}"))?;
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(format!(
            "{command:?} ended with {}
{}",
            output.status,
            String::from_utf8_lossy(&output.stderr)
        )
        .into())
    }
}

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
    // This program runs from `debug` in the same target folder, wherever that is.
    let own = env::current_exe()?;
    let target = own.ancestors().nth(2).ok_or("cannot find the target folder")?;
    Ok(target.join("release").join("ksub").with_extension(env::consts::EXE_EXTENSION))
}

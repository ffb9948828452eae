//! The command, built from two sets of sources.
//!
//! Both are built in one folder with one set of options, so equal sources give equal programs, and
//! the second build redoes only what differs. Programs are kept by a hash of their sources.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use crate::shell::{self, Outcome, cargo, command};

/// The numeric crates are optimised as in a release. All else is built as for the tests, whose
/// compiled dependencies are used again.
const OPTIONS: &str = r#"
[profile.dev]
opt-level = 3
codegen-units = 1
debug-assertions = false
overflow-checks = false

[profile.dev.package]
"*" = { overflow-checks = true, codegen-units = 1 }
clap_builder = { debug-assertions = false }
ksub-dataio = { opt-level = 0 }
ksub-imageio = { opt-level = 0 }
ksub-tensor = { debug-assertions = false }
"#;
const KEPT_PROGRAMS: usize = 6;
const BUILT_FROM: [&str; 6] = ["Cargo.toml", "Cargo.lock", ".cargo", "crates", "benches", "xtask"];

/// Each file's contents, by its path within the workspace.
type Sources = BTreeMap<PathBuf, Vec<u8>>;

pub fn commit(commit: &str, folder: &Path) -> Outcome<PathBuf> {
    let mut sources = Sources::new();
    for path in listed(&["ls-tree", "-r", "-z", "--name-only", commit, "--"])? {
        let contents = shell::output(command("git").args([
            "cat-file",
            "blob",
            &format!("{commit}:./{path}"),
        ]))?;
        sources.insert(path.into(), contents);
    }
    build(&sources, folder)
}

/// With what is not committed yet.
pub fn working_tree(folder: &Path) -> Outcome<PathBuf> {
    let paths = listed(&["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"])?;
    // A deleted file is listed until its deletion is staged.
    let sources = paths
        .into_iter()
        .filter_map(|path| Some((PathBuf::from(&path), fs::read(shell::root().join(&path)).ok()?)));
    build(&sources.collect(), folder)
}

fn listed(git: &[&str]) -> Outcome<Vec<String>> {
    let paths = String::from_utf8(shell::output(command("git").args(git).args(BUILT_FROM))?)?;
    Ok(paths.split_terminator('\0').map(str::to_owned).collect())
}

fn build(sources: &Sources, folder: &Path) -> Outcome<PathBuf> {
    let (mut hasher, programs) = (DefaultHasher::new(), folder.join("programs"));
    (sources, OPTIONS, shell::output(cargo().arg("--version"))?, std::env::var_os("RUSTFLAGS"))
        .hash(&mut hasher);
    let program = programs.join(format!("{:016x}", hasher.finish()));
    if !program.exists() {
        let (tree, options) = (folder.join("tree"), folder.join("options.toml"));
        fs::create_dir_all(&programs)?;
        fs::write(&options, OPTIONS)?;
        mirror(sources, &tree)?;
        let mut build = cargo();
        build
            .current_dir(&tree)
            .args(["build", "--locked", "--package", "ksub", "--config"])
            .arg(options);
        if sources.contains_key(Path::new("xtask/features/Cargo.toml")) {
            build.args(["--package", "shared-features"]);
        }
        build.env("CARGO_BUILD_BUILD_DIR", shell::target()?).env("CARGO_INCREMENTAL", "0");
        shell::run(build.arg("--target-dir").arg(folder.join("build")))?;
        fs::copy(folder.join("build/debug/ksub"), programs.join("incomplete"))?;
        fs::rename(programs.join("incomplete"), &program)?;
    }
    fs::File::open(&program)?.set_modified(std::time::SystemTime::now())?;
    let mut kept: Vec<_> = fs::read_dir(&programs)?.flatten().collect();
    kept.sort_by_key(|entry| {
        std::cmp::Reverse(entry.metadata().and_then(|file| file.modified()).ok())
    });
    kept.iter().skip(KEPT_PROGRAMS).try_for_each(|entry| fs::remove_file(entry.path()))?;
    Ok(program)
}

/// Makes `tree` hold `sources` and nothing else. Files that are right already keep their times.
fn mirror(sources: &Sources, tree: &Path) -> Outcome {
    for (path, contents) in sources {
        let file = tree.join(path);
        if fs::read(&file).ok().as_ref() != Some(contents) {
            fs::create_dir_all(file.parent().unwrap_or(tree))?;
            fs::write(file, contents)?;
        }
    }
    prune(sources, tree, Path::new(""))
}

fn prune(sources: &Sources, tree: &Path, within: &Path) -> Outcome {
    for entry in fs::read_dir(tree.join(within))? {
        let entry = entry?;
        let path = within.join(entry.file_name());
        match (entry.file_type()?.is_dir(), sources.keys().any(|source| source.starts_with(&path)))
        {
            (true, true) => prune(sources, tree, &path)?,
            (true, false) => fs::remove_dir_all(entry.path())?,
            (false, false) => fs::remove_file(entry.path())?,
            (false, true) => {}
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mirror_holds_the_last_sources_alone() {
        let tree = tempfile::tempdir().unwrap();
        let sources = |files: &[(&str, &str)]| {
            files.iter().map(|(path, text)| (path.into(), text.as_bytes().to_vec())).collect()
        };
        mirror(&sources(&[("a/kept", "1"), ("a/gone", "2"), ("b/c/gone", "3")]), tree.path())
            .unwrap();
        mirror(&sources(&[("a/kept", "4")]), tree.path()).unwrap();
        assert_eq!(fs::read(tree.path().join("a/kept")).unwrap(), b"4");
        assert!(!tree.path().join("a/gone").exists() && !tree.path().join("b").exists());
    }
}

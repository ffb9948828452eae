//! A scratch folder to run `ksub` in.

use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

pub fn root() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub struct Shell(TempDir);

impl Shell {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With `data.h5`: three planes through the origin of 12 columns, 300 rows, and their labels.
    pub fn with_planes() -> Self {
        let shell = Self::new();
        shell.ok(
            "synth -o data.h5 -k 3 --dim 2 --columns 12 --noise 0.001 --coefficients zero-mean",
        );
        shell
    }

    /// With a link to the project's `fixtures`.
    pub fn with_fixtures() -> Self {
        let shell = Self::new();
        std::os::unix::fs::symlink(root().join("fixtures"), shell.path("fixtures")).unwrap();
        shell
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// All of a model file but the record of what made it.
    pub fn model(&self, name: &str) -> Value {
        let archive = dataio::Archive::new("model", training::FORMAT_VERSION);
        let mut record = archive.load(&self.path(name)).unwrap().0;
        record.put_text("provenance", "");
        serde_json::to_value(record).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    /// `arguments` are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ksub"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command
    }

    /// Stdout and stderr of a run that must end with `code`.
    #[track_caller]
    pub fn run(&self, arguments: &str, code: i32) -> (String, String) {
        let Output { status, stdout, stderr } = self.command(arguments).output().unwrap();
        let (stdout, stderr) =
            (String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap());
        assert_eq!(status.code(), Some(code), "ksub {arguments}\n{stderr}");
        (stdout, stderr)
    }

    #[track_caller]
    pub fn ok(&self, arguments: &str) -> String {
        self.run(arguments, 0).0
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{arguments} --json"))).unwrap()
    }

    /// Checks that the run is refused as bad input, by a message with all of `words`.
    #[track_caller]
    pub fn refuses(&self, arguments: &str, words: &[&str]) {
        let (stdout, stderr) = self.run(arguments, 2);
        let is_json = arguments.contains("--json");
        assert!(
            (if is_json { stdout.starts_with("{\"error\":") } else { stdout.is_empty() })
                && words.iter().all(|word| stderr.contains(word)),
            "ksub {arguments}\n{stderr}"
        );
    }
}

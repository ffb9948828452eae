//! What a model records of the command that made it.

use std::path::Path;

use pipeline::Provenance;

/// This process's command, with the checksums of `inputs`.
pub fn of_this_command<'a>(inputs: impl Iterator<Item = &'a Path>) -> Provenance {
    let words: Vec<String> =
        std::env::args_os().skip(1).map(|word| word.to_string_lossy().into()).collect();
    // A shell's word cannot hold the one character that cannot be quoted.
    let command = shlex::try_join(["ksub"].into_iter().chain(words.iter().map(String::as_str)));
    Provenance::new(command.ok(), inputs)
}

//! The manual's commands run, and its reference is the command's own help.

use std::fs;

use crate::shell::{Shell, root};

#[test]
fn the_commands_of_each_page_run_in_order() {
    let pages = fs::read_dir(root().join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    let mut count = 0;
    for page in pages.chain([root().join("README.md")]) {
        let (shell, text) = (Shell::with_fixtures(), fs::read_to_string(page).unwrap());
        let blocks = text.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next());
        for command in blocks.flat_map(str::lines).filter_map(|line| line.strip_prefix("ksub ")) {
            shell.ok(&command.split(" #").next().unwrap().replace('\'', ""));
            count += 1;
        }
    }
    assert!(count >= 20);
}

/// The help of `command` and of all below it, with the flags that are shared shown only once.
fn describe(shell: &Shell, command: &str, seen: &mut Vec<String>, page: &mut String) {
    let help = shell.ok(&format!("{command} -h"));
    *page += &format!("\n## {}\n\n```text\n", format!("ksub {command}").trim());
    let mut shared = Vec::new();
    for section in help.trim_end().split("\n\n") {
        let words = section.split_whitespace().collect::<Vec<_>>().join(" ");
        match section.split_once(":\n").filter(|(heading, _)| {
            !matches!(*heading, "Arguments" | "Options") && seen.contains(&words)
        }) {
            Some((heading, _)) => shared.push(heading.split(" (").next().unwrap()),
            None => *page += &format!("{section}\n\n"),
        }
        seen.push(words);
    }
    *page = format!("{}\n```\n", page.trim_end());
    if !shared.is_empty() {
        *page += &format!("\nAlso, as above: {}.\n", shared.join("; "));
    }
    let listed = help
        .split("Commands:\n")
        .skip(1)
        .flat_map(|list| list.lines().take_while(|line| !line.is_empty()));
    for name in listed
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next())
        .filter(|&name| name != "help")
    {
        describe(shell, format!("{command} {name}").trim(), seen, page);
    }
}

#[test]
fn the_reference_is_current() {
    let mut page = "# Commands\n\nThis is the text of `ksub -h` and its subcommands. `KSUB_BLESS=1 cargo xtask test reference` writes it.\n".to_owned();
    describe(&Shell::new(), "", &mut Vec::new(), &mut page);
    let file = root().join("docs/commands.md");
    if std::env::var_os("KSUB_BLESS").is_some() {
        fs::write(&file, &page).unwrap();
    }
    assert!(
        fs::read_to_string(file).unwrap() == page,
        "docs/commands.md is stale; its first line says how to write it"
    );
}

#[test]
fn completions_know_the_flags() {
    assert!(Shell::new().ok("completions zsh").contains("--checkpoint"));
}

//! Jobs outlive the faults around them, or end with the cause.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStderr, Command, Stdio};

use serde_json::Value;

use crate::shell::Shell;

/// It logs more than a pipe holds, so it waits for its reader.
const TALKATIVE: &str =
    "--dim 3 --tolerance 0 --epochs 1500 --batch 150 --sample-hidden -v --log-format json";

fn under_way(shell: &Shell, job: &str) -> (Child, BufReader<ChildStderr>) {
    let mut child = shell
        .command(&format!("train rbm {job} {TALKATIVE}"))
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap());
    log.by_ref().lines().find(|line| line.as_ref().unwrap().contains("rbm 5/")).unwrap().unwrap();
    (child, log)
}

fn to_the_end((mut child, log): (Child, BufReader<ChildStderr>)) -> (Option<i32>, String) {
    let log = std::io::read_to_string(log).unwrap();
    (child.wait().unwrap().code(), log)
}

#[test]
fn very_wide_rows_cluster_in_their_used_columns_and_a_model_past_the_budget_is_refused() {
    let (shell, mut random) = (Shell::new(), training::Random::new(0));
    let mut document = |row: usize| {
        let own = random.subset(40, 12).into_iter().map(|word| 1 + 9000 * (row % 3) + word);
        let words: Vec<usize> = own.chain([30_000 + row]).collect();
        words.iter().fold((row % 3).to_string(), |line, word| format!("{line} {word}:1")) + "\n"
    };
    shell.write("wide.svm", (0..240).map(&mut document).collect::<String>());
    for flags in ["", "--pieces 2", "--pieces 2 --view raw"] {
        assert_eq!(
            shell.json(&format!("cluster kflats wide.svm -k 3 --model m.h5 --memory 300M {flags}"))
                ["error"],
            0.0
        );
        assert_eq!(shell.json("eval m.h5 wide.svm")["error"], 0.0);
    }
    for job in ["cluster kmeans -k 200", "train kmetrics --restarts 3"] {
        shell.refuses(
            &format!("{job} wide.svm --memory 120M --model m.h5"),
            &["--memory", "would take"],
        );
    }
}

#[test]
fn more_shards_than_open_files_are_read() {
    let shell = Shell::new();
    shell.ok("synth -o one.h5 --rows 10 --columns 8 --dim 1 -k 2");
    shell.ok("convert one.h5 one.npy");
    for shard in 0..300 {
        let end = ["h5", "npy"][shard % 2];
        shell.write(&format!("shard-{shard}.{end}"), shell.bytes(&format!("one.{end}")));
    }
    let job = "ulimit -n 200 && exec \"$0\" cluster kmeans shard-* -k 2 --restarts 1 --memory 100K";
    let output = Command::new("sh")
        .args(["-c", job, env!("CARGO_BIN_EXE_ksub")])
        .current_dir(shell.path(""))
        .output()
        .unwrap();
    assert_eq!(output.stdout.lines().count(), 3000, "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn an_input_that_is_rewritten_ends_a_streamed_run() {
    let shell = Shell::with_planes();
    shell.ok("convert data.h5 data.npy");
    for name in ["data.h5", "data.npy"] {
        let job = under_way(&shell, &format!("{name} --memory 20K --model m.h5"));
        let file = std::fs::File::options().write(true).open(shell.path(name)).unwrap();
        file.set_modified(std::time::SystemTime::UNIX_EPOCH).unwrap();
        let (code, log) = to_the_end(job);
        assert!(code == Some(2) && log.contains(name) && log.contains("it changed"), "{log}");
    }
}

#[test]
fn a_checkpoint_that_cannot_be_saved_for_a_while_is_only_warned_of() {
    let shell = Shell::with_planes();
    std::fs::create_dir(shell.path("disk")).unwrap();
    let (child, mut log) = under_way(
        &shell,
        "data.h5 --model m.h5 --checkpoint disk/c.h5 --checkpoint-interval 0.002",
    );
    std::fs::rename(shell.path("disk"), shell.path("away")).unwrap();
    assert!(log.by_ref().lines().any(|line| line.unwrap().contains("the job goes on")));
    std::fs::create_dir(shell.path("disk")).unwrap();
    assert_eq!(to_the_end((child, log)).0, Some(0));
    assert!(shell.path("disk/c.h5").exists() && shell.path("m.h5").exists());
}

#[test]
fn a_signal_leaves_no_temporary_file() {
    let shell = Shell::with_planes();
    shell.ok("synth -o large.h5 --rows 5000");
    std::fs::create_dir(shell.path("tmp")).unwrap();
    let mut command = shell.command("convert - out.csv --log-format json");
    let mut child = command
        .env("TMPDIR", shell.path("tmp"))
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // This is more than a pipe holds, so its copy has begun.
    let mut pipe = child.stdin.take().unwrap();
    pipe.write_all(&shell.bytes("large.h5")).unwrap();
    let files = || std::fs::read_dir(shell.path("tmp")).unwrap().count();
    assert_eq!(files(), 1);
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), files()), (None, 0));
    assert_eq!(serde_json::from_slice::<Value>(&output.stderr).unwrap()["interrupted"], true);
}

#[test]
fn a_usage_error_is_json_when_the_log_is() {
    for flag in ["--log-format json", "--log-format=json"] {
        let line: Value =
            serde_json::from_str(&Shell::new().run(&format!("cluster kmeans --bogus {flag}"), 2).1)
                .unwrap();
        assert!(line["level"] == "error" && line["message"].as_str().unwrap().contains("--bogus"));
    }
}

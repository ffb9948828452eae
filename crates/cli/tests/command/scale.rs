//! Shards, streaming, checkpoints and logs.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::shell::Shell;

/// Cuts `data.h5` into `a.h5` and `b.h5`, and the same into `a.csv` and `b.csv`.
fn with_shards() -> Shell {
    let shell = Shell::with_planes();
    shell.ok("convert data.h5 all.csv --labels :labels");
    let text = shell.text("all.csv");
    let lines: Vec<&str> = text.lines().collect();
    for (name, rows) in [("a", &lines[1..78]), ("b", &lines[78..])] {
        shell.write(&format!("{name}.csv"), format!("{}\n{}\n", lines[0], rows.join("\n")));
        shell.ok(&format!("convert {name}.csv {name}.h5 --label-column last"));
    }
    shell
}

#[test]
fn shards_are_one_data_set() {
    let shell = with_shards();
    shell.ok("train kflats data.h5 --labels data.h5:labels --model whole.h5");
    for labels in [
        "--labels :labels",
        "--labels data.h5:labels --memory 10K",
        "--labels a.h5:labels --labels b.h5:labels",
    ] {
        shell.ok(&format!("train kflats a.h5 b.h5 {labels} --model parts.h5"));
        assert!(shell.model("parts.h5") == shell.model("whole.h5"), "{labels}");
    }
    assert_eq!(shell.ok("predict whole.h5 a.h5 b.h5"), shell.ok("predict whole.h5 data.h5"));
    assert_eq!(shell.json("eval whole.h5 a.csv b.csv --label-column last")["rows"], 300);
    shell.ok("synth -o narrow.h5 --dim 2 --columns 5");
    shell.refuses("cluster kmeans a.h5 narrow.h5 -k 2", &["narrow.h5", "5", "12"]);
    shell.refuses(
        "cluster kmeans a.h5 b.h5 a.h5 -k 2 --labels a.h5:labels --labels b.h5:labels",
        &["2 files of labels for 3"],
    );
}

#[test]
fn text_past_the_budget_is_told_to_convert_which_works() {
    let shell = with_shards();
    shell.refuses("cluster kmeans all.csv -k 2 --memory 10K", &["all.csv", "ksub convert"]);
    assert_eq!(shell.json("convert all.csv copy.h5 --memory 10K")["rows"], 300);
}

#[test]
fn compressed_rows_past_the_budget_give_the_same_clusters() {
    let (shell, job) =
        (Shell::with_fixtures(), "cluster kmeans fixtures/formats/latest.h5:tall -k 3");
    let (streamed, log) = shell.run(&format!("{job} --memory 1K"), 0);
    assert!(streamed == shell.ok(job) && log.contains("uncompressed copy"), "{log}");
}

#[test]
fn a_run_that_is_terminated_or_killed_resumes_to_the_same_model() {
    let shell = Shell::with_planes();
    // It logs more than a pipe holds, so it cannot finish before the signal.
    let job = "cluster krbm data.h5 -k 3 --dim 1 --stop error --tolerance 0 --epochs 1500 --batch 150 --sample-hidden -v --log-format json -o out.txt";
    shell.ok(&format!("{job} --model alone.h5"));
    for (signal, interval) in [("TERM", 1000), ("INT", 1000), ("HUP", 1000), ("KILL", 0)] {
        let job = format!("{job} --model {signal}.h5 --checkpoint {signal}.ckpt");
        let mut child = shell
            .command(&format!("{job} --checkpoint-interval {interval}"))
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap())
            .lines()
            .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        lines.find(|line| line["stage"] == "krbm" && line["done"] == 5).unwrap();
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -{signal} {}", child.id())])
                .status()
                .unwrap()
                .success()
        );
        let last = lines.last();
        assert_eq!(child.wait().unwrap().code(), (signal != "KILL").then_some(1));
        assert!(
            signal == "KILL"
                || last.is_some_and(|line| line["level"] == "error"
                    && line["time"].is_f64()
                    && line["interrupted"] == true)
        );
        assert!(!shell.path(&format!("{signal}.h5")).exists());
        let log = shell.run(&job, 0).1;
        assert!(log.contains("resuming") && !log.contains("\"krbm 5/"));
        assert!(shell.model(&format!("{signal}.h5")) == shell.model("alone.h5"), "{signal}");
    }
    shell.refuses(
        "cluster krbm data.h5 -k 2 --checkpoint INT.ckpt",
        &["INT.ckpt", "`k` is 3, not 2"],
    );
    shell.refuses(
        "cluster krbm data.h5 -k 2 --checkpoint alone.h5",
        &["alone.h5", "not a checkpoint"],
    );
    shell.refuses("cluster krbm data.h5 -k 2 --checkpoint m.h5 --model m.h5", &["two outputs"]);
}

#[test]
fn an_image_checkpoint_knows_its_images() {
    let (shell, flags) =
        (Shell::with_fixtures(), "--words 4 --sample 500 --checkpoint c.h5 -v --model");
    assert!(
        shell
            .run(&format!("train bow fixtures/images/test {flags} a.h5"), 0)
            .1
            .contains("encoding 6/6")
    );
    assert!(
        !shell
            .run(&format!("train bow fixtures/images/test {flags} b.h5"), 0)
            .1
            .contains("encoding 6/6")
    );
    assert!(shell.model("a.h5") == shell.model("b.h5"));
    shell.refuses(
        &format!("train bow fixtures/images/train {flags} b.h5"),
        &["6 images", "12 images"],
    );
}

#[test]
fn init_needs_no_k_but_a_model_of_the_same_method() {
    let shell = with_shards();
    shell.ok("cluster kflats a.h5 -k 3 --dim 2 --model a-model.h5");
    assert_eq!(shell.json("cluster kflats b.h5 --init a-model.h5")["settings"]["k"], 3);
    shell.refuses("cluster krbm b.h5 --init a-model.h5", &["is a kflats model"]);
    shell.refuses("cluster kflats b.h5 -k 4 --init a-model.h5", &["has k 3, not 4"]);
    shell.refuses("cluster kflats b.h5", &["required"]);
}

#[cfg(not(feature = "mpi"))]
#[test]
fn a_build_without_mpi_refuses_to_be_one_of_several_ranks() {
    let shell = Shell::with_planes();
    let run = |ranks| {
        shell
            .command("cluster kmeans data.h5 -k 2")
            .env("OMPI_COMM_WORLD_SIZE", ranks)
            .output()
            .unwrap()
    };
    assert!(run("1").status.success());
    assert!(
        run("2").status.code() == Some(2)
            && String::from_utf8_lossy(&run("2").stderr).contains("--features mpi")
    );
    assert!(
        shell
            .command("inspect data.h5")
            .env("SLURM_STEP_NUM_TASKS", "4")
            .output()
            .unwrap()
            .status
            .success()
    );
}

/// 40 svmlight lines in two classes, on six columns of which the last is `last`.
fn few_columns(last: usize) -> String {
    let line = |row: usize| {
        let (class, value) = (row % 2, 1.0 + row as f32 / 64.0);
        let own = [[1, 2, 3], [4, 5, last]][class];
        format!("{class} {}:{value} {}:{} {}:1\n", own[0], own[1], 1 + row % 3, own[2])
    };
    (0..40).map(line).collect()
}

#[test]
fn memory_and_models_follow_the_columns_in_use() {
    let shell = Shell::new();
    shell.write("narrow.svm", few_columns(6));
    shell.write("wide.svm", few_columns(1 << 24));
    let classifiers = ["kmetrics", "kflats", "krbm", "svm"].map(|name| format!("train {name}"));
    let clusterers = ["kmeans", "kflats", "krbm"].map(|name| format!("cluster {name} -k 2"));
    for job in classifiers.iter().chain(&clusterers) {
        let [narrow, wide] = ["narrow", "wide"].map(|name| {
            shell.ok(&format!("{job} {name}.svm --model {name}.h5 --memory 100M"));
            shell.ok(&format!("predict {name}.h5 {name}.svm"))
        });
        assert_eq!(narrow, wide, "{job}");
        assert!(shell.bytes("wide.h5").len() < 1 << 20, "{job}");
    }
}

#[test]
fn an_update_tells_of_columns_that_the_model_left_out() {
    let shell = Shell::new();
    shell.write("old.svm", few_columns(100_000));
    shell.write("new.svm", few_columns(100_000).replace(" 5:", " 77:"));
    shell.ok("train kmetrics old.svm --model old.h5");
    let log = shell.run("train kmetrics new.svm --init old.h5 --model new.h5", 0).1;
    assert!(log.contains("ignores 1 of the columns"), "{log}");
}

#[test]
fn every_classifier_refuses_more_classes_than_the_limit() {
    let shell = Shell::new();
    let line = |row: usize| format!("{} 1:{} 2:{}\n", row / 2, row % 97, row % 89);
    shell.write("rows.svm", String::from_iter((0..20_002).map(line)));
    for name in ["kmetrics", "kflats", "krbm", "svm"] {
        shell.refuses(&format!("train {name} rows.svm --model m.h5"), &["10001 classes", "10000"]);
    }
}

//! What lets a batch job fail: `--deny-warnings`, `--require` and errors as JSON. And `--settings`.

use serde_json::Value;

use crate::shell::Shell;

fn failed(shell: &Shell, command: &str, status: i32) -> Value {
    serde_json::from_str(&shell.run(&format!("{command} --json"), status).0).unwrap()
}

#[test]
fn a_denied_warning_leaves_every_output_as_it_was() {
    let shell = Shell::with_planes();
    shell.ok("cluster kflats data.h5 -k 3 --model m.h5 --table t.csv --deny-warnings");
    shell.ok("synth -o other.h5 -k 3 --dim 2 --columns 12 --seed 9");
    let before = (shell.bytes("m.h5"), shell.bytes("t.csv"));

    let drift = failed(&shell, "predict m.h5 other.h5 --table t.csv --deny-warnings", 3);
    assert!(drift["status"] == 3 && drift["warnings"][0].as_str().unwrap().contains("training"));
    shell.run(
        "cluster kmeans other.h5 -k 9 --epochs 1 --model m.h5 --table t.csv --deny-warnings",
        3,
    );
    assert!(before == (shell.bytes("m.h5"), shell.bytes("t.csv")));

    // This warning comes only while the output is written.
    shell.run("transform m.h5 data.h5 -o f.npy --deny-warnings --quiet", 0);
    shell.run("convert data.h5 --labels data.h5:labels -o rows.npy --deny-warnings", 3);
    assert_eq!(std::fs::read_dir(shell.path("")).unwrap().count(), 5);
    assert!(shell.path("f.npy").exists());
}

#[test]
fn eval_fails_on_a_missed_bound_and_still_gives_its_figures() {
    let shell = Shell::with_planes();
    shell.ok("cluster kmeans data.h5 -k 3 --model m.h5");
    let eval = "eval m.h5 data.h5 --labels data.h5:labels --require rows>=300";
    shell.ok(&format!("{eval} --require error<0.9 --require cluster_sizes.0>0"));
    let missed = failed(&shell, &format!("{eval} --require error<0.01 --require rows>300"), 3);
    assert!(missed["error"].as_f64() > Some(0.01));
    assert_eq!(missed["unmet"][1], "rows is 300, and must be > 300");
    shell.refuses("eval m.h5 data.h5 --require error<0.5", &["no figure `error`", "need labels"]);
    shell.refuses("eval m.h5 data.h5 --require error=0", &["'error<0.05'"]);
}

#[test]
fn errors_are_json_under_json() {
    let shell = Shell::new();
    for (command, word) in [("inspect gone.csv", "gone.csv"), ("cluster kmeans --k3", "--k3")] {
        let error = failed(&shell, command, 2);
        assert!(error["status"] == 2 && error["error"].as_str().unwrap().contains(word));
    }
}

#[test]
fn an_earlier_run_gives_the_settings_and_flags_overrule_them() {
    let shell = Shell::with_planes();
    for method in ["kmeans", "kflats", "krbm"] {
        let run = |flags: &str| shell.json(&format!("cluster {method} data.h5 {flags}"));
        let first = run("-k 3 --seed 4 --pca 8 -o first.txt");
        shell.write("run.json", first.to_string());
        assert_eq!(run("--settings run.json -o again.txt")["settings"], first["settings"]);
        assert_eq!(shell.text("again.txt"), shell.text("first.txt"), "{method}");
        let other = run("--settings run.json -k 2 --seed 0 -o other.txt");
        assert!(["k", "seed", "pca"].map(|key| other["settings"][key].clone()) == [2, 0, 8]);
    }
    shell.refuses("cluster kmeans data.h5 --settings run.json", &["run.json", "has no setting"]);
    shell.refuses("cluster kmeans data.h5 --settings first.txt", &["first.txt", "--json"]);
}

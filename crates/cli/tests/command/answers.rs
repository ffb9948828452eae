//! `--table`, novelty, drift, `--cv` and provenance.

use crate::shell::Shell;

const METHODS: [&str; 9] = [
    "cluster krbm -k 3",
    "cluster krbm -k 3 --dim 2 --words 2",
    "cluster kflats -k 3 --pca 6",
    "cluster kmeans -k 3",
    "train kmetrics",
    "train kflats",
    "train krbm",
    "train svm",
    "train rbm",
];

fn column(table: &str, place: usize) -> Vec<f32> {
    table.lines().skip(1).map(|line| line.split(',').nth(place).unwrap().parse().unwrap()).collect()
}

fn mean(values: &[f32]) -> f32 {
    values.iter().sum::<f32>() / values.len() as f32
}

#[test]
fn every_model_finds_its_own_kind_of_rows_ordinary_and_others_novel() {
    let shell = Shell::new();
    shell.ok("synth -o all.csv -k 3 --dim 2 --columns 12 --rows 1200 --noise 0.05 --coefficients zero-mean");
    shell.ok("synth -o other.csv -k 3 --dim 2 --columns 12 --noise 0.05 --coefficients zero-mean --seed 9");
    let all = shell.text("all.csv");
    for (name, half) in [("train.csv", 0), ("new.csv", 1)] {
        let lines =
            all.lines().enumerate().filter(|(number, _)| *number == 0 || number % 2 == half);
        shell.write(name, lines.fold(String::new(), |text, (_, line)| text + line + "\n"));
    }
    shell.ok("convert new.csv new.npy --drop-column labels");
    shell.ok("convert other.csv other.npy --drop-column labels");
    for method in METHODS {
        shell.ok(&format!("{method} train.csv --label-column labels --model m.h5"));
        for (data, expected) in
            [("train.csv", 0.45..0.55), ("new.npy", 0.42..0.58), ("other.npy", 0.95..1.01)]
        {
            shell.ok(&format!("predict m.h5 {data} --table t.csv"));
            let table = shell.text("t.csv");
            assert!(table.starts_with("label,confidence,novelty\n"));
            let novelty = mean(&column(&table, 2));
            assert!(expected.contains(&novelty), "{method} on {data}: {novelty}");
        }
        assert_eq!(shell.json("eval m.h5 new.npy")["looks_like_training"], true, "{method}");
        let drifted = shell.json("eval m.h5 other.npy");
        assert!(
            drifted["looks_like_training"] == false
                && drifted["warnings"].to_string().contains("do not look like")
        );
    }
}

#[test]
fn a_table_has_the_ids_labels_and_largest_probabilities_at_any_memory_and_threads() {
    let shell = Shell::with_fixtures();
    let data = "fixtures/jobs/tickets.parquet";
    assert!(
        !shell
            .ok(&format!("cluster kmeans {data} -k 5 --model m.h5 --table own.csv"))
            .starts_with(char::is_numeric)
    );
    shell.ok(&format!(
        "predict m.h5 {data} --table t.csv -o l.csv --probabilities p.txt --memory 20K --threads 1"
    ));
    let table = shell.text("t.csv");
    assert!(
        table == shell.text("own.csv")
            && table.starts_with("id,label,confidence,novelty\nticket-0,")
    );
    assert_eq!(column(&table, 1), column(&shell.text("l.csv"), 0));
    let largest = |line: &str| line.split(' ').map(|p| p.parse().unwrap()).fold(0.0, f32::max);
    assert_eq!(column(&table, 2), shell.text("p.txt").lines().map(largest).collect::<Vec<_>>());
    shell.refuses(&format!("predict m.h5 {data} --table t.npy"), &[".csv or .parquet"]);
    let old =
        shell.json("predict fixtures/models/v1/svm.h5 fixtures/models/v1/rows.h5 --table t.csv");
    assert!(old["warnings"].to_string().contains("no confidence or novelty"));
}

#[test]
fn an_update_keeps_the_earlier_rows_ordinary() {
    let shell = Shell::with_planes();
    shell.ok("synth -o more.h5 -k 3 --dim 2 --columns 12 --noise 0.001 --coefficients zero-mean --seed 9");
    shell.ok("cluster kmeans data.h5 -k 3 --model first.h5");
    shell.ok("cluster kmeans more.h5 --init first.h5 --model second.h5");
    for (model, data, is_alike) in
        [("first", "more", false), ("second", "more", true), ("second", "data", true)]
    {
        assert_eq!(
            shell.json(&format!("eval {model}.h5 {data}.h5"))["looks_like_training"],
            is_alike,
            "{model} on {data}"
        );
    }
}

#[test]
fn images_get_a_table_by_their_paths() {
    let shell = Shell::with_fixtures();
    shell.ok("train bow fixtures/images/train --words 4 --sample 900 --model m.h5");
    let table = |folder: &str| {
        shell.ok(&format!("predict m.h5 fixtures/images/{folder} --table t.csv"));
        shell.text("t.csv")
    };
    let (own, masks) = (table("test"), table("masks"));
    assert!(own.starts_with("id,label,confidence,novelty\nfixtures/images/test/"));
    assert!(mean(&column(&masks, 3)) > mean(&column(&own, 3)) + 0.2, "{own}{masks}");
}

#[test]
fn cross_validation_scores_rows_that_were_left_out() {
    let shell = Shell::with_planes();
    let found = shell.json("train kflats data.h5 --labels :labels --cv 4");
    assert!(
        found["cv_folds"] == 4
            && found["macro_f1"].as_f64() > Some(0.97)
            && found["log_loss"].as_f64().unwrap() < 0.2
    );
    // Labels by chance can be learnt by heart, but not foretold.
    let mut random = training::Random::new(0);
    shell.write(
        "chance.txt",
        (0..300).map(|_| format!("{}\n", random.below(2))).collect::<String>(),
    );
    let found =
        shell.json("train kflats data.h5 --labels chance.txt -k 40 --dim 0 --cv 3 --model m.h5");
    assert!(
        found["error"].as_f64() > Some(0.4)
            && (found["roc_auc"].as_f64().unwrap() - 0.5).abs() < 0.12,
        "{found}"
    );
    assert!(shell.json("eval m.h5 data.h5 --labels chance.txt")["error"].as_f64().unwrap() < 0.35);
    shell.refuses("train svm data.h5 --labels :labels --cv 1", &["--cv", "from 2"]);
    shell.refuses("train rbm data.h5 --cv 3", &["--cv", "classifier"]);
}

#[test]
fn the_recorded_command_makes_the_model_again_in_a_shell() {
    let shell = Shell::new();
    shell.write("it's $mine.csv", "123456789");
    let made =
        shell.command("cluster kmeans -k 1 --model m.h5").arg("it's $mine.csv").output().unwrap();
    assert!(made.status.success());
    let (model, bytes) = (shell.json("inspect m.h5"), shell.bytes("m.h5"));
    // The standard's own check value.
    assert_eq!(
        model["inputs"],
        serde_json::json!([{ "name": "it's $mine.csv", "checksum": "crc32 cbf43926" }])
    );
    assert_eq!(model["version"], env!("CARGO_PKG_VERSION"));
    std::fs::remove_file(shell.path("m.h5")).unwrap();
    let line = model["command"].as_str().unwrap().replacen("ksub", "\"$0\"", 1);
    std::process::Command::new("sh")
        .args(["-c", &line, env!("CARGO_BIN_EXE_ksub")])
        .current_dir(shell.path(""))
        .output()
        .unwrap();
    assert!(shell.bytes("m.h5") == bytes);
}

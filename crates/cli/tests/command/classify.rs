use crate::shell::Shell;

const LABELLED: &str = "data.h5 --labels data.h5:labels";

#[test]
fn eval_gives_the_error_by_class_and_the_worst_confusions() {
    let shell = Shell::new();
    shell.write("train.csv", "size,kind\n1,ant\n2,ant\n3,ant\n11,=cow\n12,=cow\n13,=cow\n");
    shell.write("test.csv", "kind,size\nant,2\nant,12\n=cow,12\n=cow,11\n");
    for method in ["kmetrics", "kflats", "krbm", "svm"] {
        shell.ok(&format!("train {method} train.csv --label-column kind --model m.h5"));
        let report = shell.json("eval m.h5 test.csv --label-column kind");
        assert!(report["error"] == 0.25 && report["mean_class_accuracy"] == 0.75, "{report}");
        assert_eq!(
            report["worst_confusions"],
            serde_json::json!([{ "class": "ant", "taken_for": "=cow", "rows": 1 }])
        );
        assert_eq!(
            shell.ok("predict m.h5 test.csv --scores scores.csv"),
            "ant\n=cow\n=cow\n=cow\n"
        );
        assert!(
            shell.text("scores.csv").starts_with("'=cow,ant\n")
                && shell.text("scores.csv").lines().count() == 5
        );
    }
    shell.refuses("train kmetrics train.csv --drop-column kind --model m.h5", &["--labels"]);
}

#[test]
fn the_tuned_flags_repeat_the_winner() {
    let shell = Shell::new();
    shell.ok("synth -o data.h5 -k 3 --dim 2 --columns 6 --rows 150 --noise 0.5");
    for method in ["kmetrics", "kflats", "krbm", "svm"] {
        let report = shell.json(&format!("train {method} {LABELLED} --tune --model tuned.h5"));
        assert!(
            report["candidates"].as_u64().unwrap() > 3
                && report["validation_error"].as_f64().unwrap() < 0.4,
            "{report}"
        );
        shell.ok(&format!(
            "train {method} {LABELLED} {} --model again.h5",
            report["tuned_flags"].as_str().unwrap()
        ));
        shell.ok("predict tuned.h5 data.h5 --scores tuned.npy");
        shell.ok("predict again.h5 data.h5 --scores again.npy");
        assert!(shell.bytes("tuned.npy") == shell.bytes("again.npy"), "{method}");
    }
}

#[test]
fn svmlight_trains_with_idf_and_a_narrower_test_file() {
    let shell = Shell::new();
    let document = |row: usize| format!("{} 1:1 {}:1 {}:2\n", row % 2, 2 + row % 2, 4 + row);
    shell.write("train.svm", (0..40).map(document).collect::<String>());
    shell.write("test.svm", "0 1:1 2:1\n1 1:1 3:1\n");
    shell.ok("train kmetrics train.svm --idf --model m.h5");
    assert_eq!(shell.json("eval m.h5 test.svm")["error"], 0.0);
}

#[test]
fn unlabelled_rows_carry_two_labels_round_their_rings() {
    let shell = Shell::new();
    let point = |row: usize| {
        let (radius, angle) = ((1 + row % 2) as f32, row as f32 * 0.021);
        format!("{},{}", radius * angle.cos(), radius * angle.sin())
    };
    shell.write("few.csv", format!("x,y,ring\n{},0\n{},1\n", point(0), point(151)));
    shell.write(
        "many.csv",
        (0..300).fold("x,y\n".into(), |text: String, row| text + &point(row) + "\n"),
    );
    shell.write("rings.txt", (0..300).map(|row| format!("{}\n", row % 2)).collect::<String>());
    let error_with = |flags: &str| {
        shell.ok(&format!("train kmetrics few.csv --label-column ring --model m.h5 {flags}"));
        shell.json("eval m.h5 many.csv --labels rings.txt")["error"].as_f64().unwrap()
    };
    assert!(error_with("") > 0.25 && error_with("--unlabelled many.csv") == 0.0);
}

#[test]
fn validation_error_and_energy_are_kept_for_each_pass() {
    let shell = Shell::with_planes();
    shell.ok(&format!("train kmetrics {LABELLED} --validation 0.2 --epochs 7 --restarts 3 --join vote --model m.h5"));
    let model = shell.json("inspect m.h5");
    let (energies, errors) = (
        model["objective_by_epoch"].as_array().unwrap(),
        model["validation_by_epoch"].as_array().unwrap(),
    );
    assert_eq!((energies.len(), errors.len()), (7, 7));
    assert!(energies[6].as_f64() < energies[0].as_f64() && errors[6].as_f64().unwrap() < 0.1);
}

//! Image models and checkpoints of every released format version must open.

use crate::shell::Shell;

fn numbers(text: &str) -> Vec<f64> {
    text.split_whitespace().map(|value| value.parse().unwrap()).collect()
}

#[test]
fn image_models_score_as_they_did() {
    ["fixtures/models/v1", "fixtures/models/v2", "fixtures/models/v3"]
        .into_iter()
        .for_each(score_images);
}

#[test]
fn checkpoints_resume() {
    ["fixtures/checkpoints/v1", "fixtures/checkpoints/v2", "fixtures/checkpoints/v3"]
        .into_iter()
        .for_each(resume);
}

#[test]
fn image_checkpoints_go_on_with_the_defaults_that_they_had() {
    let shell = Shell::with_fixtures();
    for line in shell.text("fixtures/checkpoints/images/jobs.txt").lines() {
        let (name, job) = line.split_once(": ").unwrap();
        shell.write("c.h5", shell.bytes(&format!("fixtures/checkpoints/images/{name}.h5")));
        let (summary, log) =
            shell.run(&format!("{job} --checkpoint c.h5 --model m.h5 -v --json"), 0);
        assert!(
            log.contains("resuming") && summary.contains(r#""colour":false"#),
            "{log}{summary}"
        );
        assert!(name != "bow" || summary.contains(r#""bin_sizes":[2,4,6,9]"#), "{summary}");
    }
}

fn score_images(folder: &str) {
    let shell = Shell::with_fixtures();
    for kind in ["kmeans", "krbm-words", "krbm", "gmm"] {
        shell.ok(&format!(
            "predict {folder}/bow-{kind}.h5 fixtures/images/test --scores scores.txt"
        ));
        let (found, expected) = (
            numbers(&shell.text("scores.txt")),
            numbers(&shell.text(&format!("{folder}/bow-{kind}.scores.txt"))),
        );
        // Rounding can move a descriptor to a neighbouring word.
        assert!(
            found.len() == 18 && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.05),
            "{kind}"
        );
    }
    shell.ok(&format!("predict {folder}/pixels.h5 fixtures/images/patched/0.png -o maps"));
    let [found, expected] = ["maps/0.png", &format!("{folder}/pixels.map.png")]
        .map(|name| imageio::read_grey(&shell.path(name), 64).unwrap().pixels);
    assert!(found.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 1));
}

fn resume(folder: &str) {
    let shell = Shell::with_fixtures();
    for line in shell.text(&format!("{folder}/jobs.txt")).lines() {
        let (name, job) = line.split_once(": ").unwrap();
        shell.write("c.h5", shell.bytes(&format!("{folder}/{name}.h5")));
        let log = shell.run(&format!("{job} --checkpoint c.h5 --model m.h5 -v"), 0).1;
        let stage = name.split('.').next().unwrap();
        assert!(
            !log.contains(&format!("{stage} 1/")) && log.contains(&format!("\n{stage} ")),
            "{log}"
        );
        let error = |model: &str| {
            shell.json(&format!("inspect {model}"))["objective_by_epoch"]
                .as_array()
                .unwrap()
                .last()
                .unwrap()
                .as_f64()
                .unwrap()
        };
        let expected: f64 =
            shell.text(&format!("{folder}/{name}.objective.txt")).trim().parse().unwrap();
        // A cross-entropy this near 0 rests on a few rows' noise, and doubles from one pass to the next.
        let noise = if name == "kmetrics.softmax" { 3e-4 } else { 0.0 };
        assert!((error("m.h5") - expected).abs() < 0.1 * expected.abs() + noise, "{name}");
    }
}

//! Image models and checkpoints of every released format version must open.

use crate::shell::Shell;

fn numbers(text: &str) -> Vec<f64> {
    text.split_whitespace().map(|value| value.parse().unwrap()).collect()
}

#[test]
fn version_1_image_models_score_as_they_did() {
    let shell = Shell::with_fixtures();
    for kind in ["kmeans", "krbm-words", "krbm", "gmm"] {
        shell.ok(&format!(
            "predict fixtures/models/v1/bow-{kind}.h5 fixtures/images/test --scores scores.txt"
        ));
        let (found, expected) = (
            numbers(&shell.text("scores.txt")),
            numbers(&shell.text(&format!("fixtures/models/v1/bow-{kind}.scores.txt"))),
        );
        // Rounding can move a descriptor to a neighbouring word.
        assert!(
            found.len() == 18 && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.05),
            "{kind}"
        );
    }
    shell.ok("predict fixtures/models/v1/pixels.h5 fixtures/images/patched/0.png -o maps");
    let [found, expected] = ["maps/0.png", "fixtures/models/v1/pixels.map.png"]
        .map(|name| imageio::read_grey(&shell.path(name), 64).unwrap().pixels);
    assert!(found.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 1));
}

#[test]
fn version_1_checkpoints_resume() {
    let shell = Shell::with_fixtures();
    for line in shell.text("fixtures/checkpoints/v1/jobs.txt").lines() {
        let (name, job) = line.split_once(": ").unwrap();
        shell.write("c.h5", shell.bytes(&format!("fixtures/checkpoints/v1/{name}.h5")));
        let log = shell.run(&format!("{job} --checkpoint c.h5 --model m.h5 -v"), 0).1;
        assert!(
            !log.contains(&format!("{name} 1/")) && log.contains(&format!("\n{name} ")),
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
        let expected: f64 = shell
            .text(&format!("fixtures/checkpoints/v1/{name}.objective.txt"))
            .trim()
            .parse()
            .unwrap();
        assert!((error("m.h5") / expected - 1.0).abs() < 0.1, "{name}");
    }
}

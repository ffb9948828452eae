//! The main jobs, each shown as a command that can be pasted into a shell at the workspace's root.

use crate::shell::{self, Outcome};

const OUTPUT: &str = "target/demo";

const STEPS: [(&str, &str); 7] = [
    (
        "Four subspaces that share one mean. k-means cannot part them; the labels only score the result.",
        "cluster kmeans fixtures/subspaces.h5 -k 4 --labels fixtures/subspaces.h5:labels -o target/demo/kmeans.txt",
    ),
    (
        "K-RBMs can, given only their number.",
        "cluster krbm fixtures/subspaces.h5 -k 4 --labels fixtures/subspaces.h5:labels --model target/demo/krbm.h5 -o target/demo/krbm.txt",
    ),
    (
        "The stored model labels rows, with their errors under each RBM.",
        "predict target/demo/krbm.h5 fixtures/subspaces.h5 -o target/demo/clusters.csv --errors target/demo/errors.npy",
    ),
    (
        "With labels, k-metrics learns a classifier; a fifth of the rows is held out to test it.",
        "train kmetrics fixtures/subspaces.h5 --labels fixtures/subspaces.h5:labels --validation 0.2 --model target/demo/kmetrics.h5",
    ),
    (
        "A folder of images, with a subfolder for each class, becomes a classifier.",
        "train bow fixtures/images/train --words 16 --model target/demo/textures.h5",
    ),
    (
        "One HTML page shows what a model learnt.",
        "report target/demo/krbm.h5 fixtures/subspaces.h5 --labels fixtures/subspaces.h5:labels -o target/demo/report.html",
    ),
    ("A model file describes itself.", "inspect target/demo/krbm.h5"),
];

pub fn run() -> Outcome {
    let ksub = shell::build_ksub()?;
    std::fs::create_dir_all(shell::root().join(OUTPUT))?;
    let shown = ksub.strip_prefix(shell::root()).unwrap_or(&ksub).to_string_lossy();
    let is_plain = shown.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
    let shown =
        if is_plain { shown.into_owned() } else { format!("'{}'", shown.replace('\'', r"'\''")) };
    for (comment, arguments) in STEPS {
        println!("\n# {comment}\n{shown} {arguments}");
        shell::run(shell::command(&ksub).args(arguments.split(' ')))?;
    }
    Ok(())
}

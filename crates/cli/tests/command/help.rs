use crate::shell::Shell;

#[test]
fn the_examples_in_the_help_run() {
    let shell = Shell::new();
    let pages = [
        "",
        "synth",
        "predict",
        "transform",
        "eval",
        "inspect",
        "report",
        "completions",
        "cluster ssc",
        "convert",
        "cluster krbm",
        "cluster kflats",
        "cluster kmeans",
        "train rbm",
        "train kmetrics",
        "train kflats",
        "train krbm",
        "train svm",
    ];
    for page in pages {
        let help = shell.ok(&format!("{page} --help"));
        let examples: Vec<&str> =
            help.lines().filter_map(|line| line.strip_prefix("  ksub ")).collect();
        assert!(!examples.is_empty(), "`ksub {page} --help` has no example");
        for example in examples {
            shell.ok(example);
        }
    }
}

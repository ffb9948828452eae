//! Clusters with names, markers, levels, strays and a map.

use serde_json::Value;

use crate::shell::Shell;

const TOPICS: [&str; 3] = ["parcel", "refund", "password"];

/// `rows.csv`: 90 rows around three points, each with an id and a note on its topic. `numbers.csv`
/// lacks the notes, and `notes.csv` has them in another order.
fn with_notes() -> Shell {
    let (shell, mut rows) = (Shell::new(), "id,a,b,note\n".to_owned());
    let mut notes = Vec::new();
    for row in 0..90 {
        let note = match row {
            0 => String::new(),
            1 | 4 => "\"Zebra, the refund\nplease\"".into(),
            _ => format!("the {} please", TOPICS[row % 3]),
        };
        rows += &format!("r{row},{},{},{note}\n", row % 3 * 20 + row % 7, row % 5);
        notes.insert(0, format!("r{row},{note}\n"));
    }
    shell.write("rows.csv", rows);
    shell.write("notes.csv", format!("id,note\n{}", notes.concat()));
    shell.ok("convert rows.csv --drop-column note -o numbers.csv");
    shell
}

fn names(summary: &Value) -> Vec<&str> {
    let groups = summary["groups"].as_array().unwrap().iter();
    let mut names = Vec::from_iter(groups.map(|group| group["name"].as_str().unwrap()));
    names.sort_unstable();
    names
}

/// The cells under `heading` in a CSV file without quotes.
fn column(shell: &Shell, file: &str, heading: &str) -> Vec<String> {
    let text = shell.text(file);
    let place = text.lines().next().unwrap().split(',').position(|own| own == heading).unwrap();
    text.lines().skip(1).map(|line| line.split(',').nth(place).unwrap().into()).collect()
}

#[test]
fn texts_name_the_clusters_in_json_the_table_and_the_model() {
    let shell = with_notes();
    shell.ok("convert rows.csv -o rows.parquet");
    for source in [
        "rows.csv --describe-by note",
        "rows.parquet --describe-by note",
        "numbers.csv --describe-by notes.csv:note",
    ] {
        let summary =
            shell.json(&format!("cluster kmeans {source} -k 3 --table t.csv --model m.h5"));
        assert_eq!(names(&summary), ["parcel", "password", "refund"], "{source}");
        assert!(summary["columns"] == 2 && summary["groups"][2]["size"] == 30);
        assert!(column(&shell, "t.csv", "name").iter().eq(TOPICS.iter().cycle().take(90)));
        assert_eq!(shell.json("inspect m.h5")["groups"], summary["groups"]);
    }
    assert!(!shell.model("m.h5").to_string().contains("zebra"));
    shell.write("new.csv", "a,b\n43,2\n1,1\n");
    shell.ok("predict m.h5 new.csv --table t.csv");
    assert_eq!(column(&shell, "t.csv", "name"), ["password", "parcel"]);
}

#[test]
fn texts_that_do_not_fit_the_rows_are_refused() {
    let shell = with_notes();
    let notes = shell.text("notes.csv");
    shell.write("short.csv", notes.replace("r7,the refund please\n", ""));
    shell.write("other.csv", notes.replace("r7,", "r700,"));
    let cluster = |texts| format!("cluster kmeans numbers.csv -k 3 --describe-by {texts}");
    shell.refuses(&cluster("short.csv:note"), &["short.csv", "89 texts for 90 rows"]);
    shell.refuses(&cluster("other.csv:note"), &["other.csv", "`r7`"]);
    shell.refuses(&cluster("title"), &["numbers.csv", "no such column", "`b`"]);
    shell.refuses(&cluster("notes.csv"), &["FILE:COLUMN"]);
    shell.refuses("cluster krbm notes.csv -k 3 --describe-by note", &["leave the flag out"]);
}

#[test]
fn markers_come_strongest_first_and_replace_only_markers() {
    let shell = with_notes();
    for _ in 0..2 {
        let summary = shell.json("cluster kmeans numbers.csv -k 3 --markers k.csv --table t.csv");
        let low = &summary["groups"][column(&shell, "t.csv", "label")[0].parse::<usize>().unwrap()];
        assert!(low["name"] == "low a" && low["top"][0] == "a");
        let text = shell.text("k.csv");
        let first = text.lines().find(|line| line.starts_with(&low["label"].to_string())).unwrap();
        assert!(text.starts_with("label,column,effect,share_in,share_out\n"));
        assert!(first.contains(",a,-1.0,0.8333333,1.0"), "{first}");
    }
    shell.refuses("cluster kmeans numbers.csv -k 3 --markers t.csv", &["t.csv", "--overwrite"]);
    shell.write("towns.csv", "id,name,x,y\n1,Oban,2,3\n");
    shell.refuses("cluster kmeans numbers.csv -k 3 --table towns.csv", &["`name`", "--overwrite"]);
}

#[test]
fn a_table_goes_into_a_copy_of_an_h5ad_input() {
    let shell = Shell::with_fixtures();
    let cluster = "cluster kmeans fixtures/jobs/cells.h5ad --table out.h5ad -o labels.txt";
    for k in [2, 3] {
        shell.ok(&format!("{cluster} -k {k} --model m.h5"));
        let again = shell.json("eval m.h5 out.h5ad --labels out.h5ad:obs/ksub_label");
        assert!(again["error"] == 0.0 && again["clusters_used"] == k);
    }
    std::fs::copy(shell.path("fixtures/jobs/cells.h5ad"), shell.path("out.h5ad")).unwrap();
    shell.refuses(&format!("{cluster} -k 3"), &["out.h5ad", "no answers", "--overwrite"]);
    shell.refuses(
        "cluster kmeans fixtures/jobs/messages.svm -k 2 --table new.h5ad",
        &["messages.svm", "copy"],
    );
}

#[test]
fn strays_are_refused_where_they_cannot_be_told() {
    let shell = Shell::with_planes();
    shell.refuses("cluster kmeans gone.h5 -k 3 --strays", &["--strays", "cluster krbm"]);
    shell.ok("cluster kmeans data.h5 -k 3 --model m.h5");
    shell.refuses("predict m.h5 data.h5 --strays", &["m.h5", "cannot tell strays"]);
}

#[test]
fn new_rows_land_among_their_own_kind_on_the_map() {
    let shell = with_notes();
    let places = |file: &str| {
        let [x, y] = ["x", "y"].map(|axis| column(&shell, file, axis));
        Vec::from_iter(x.iter().zip(y).map(|(x, y)| [x, &y].map(|at| at.parse::<f32>().unwrap())))
    };
    for method in ["kmeans", "kflats --dim 0"] {
        shell.ok(&format!("cluster {method} numbers.csv -k 3 --map --table t.csv --model m.h5"));
        shell.write("new.csv", "a,b\n3.5,2.5\n22.5,1.5\n43.5,2.2\n");
        shell.ok("predict m.h5 new.csv --map --table new-t.csv");
        let own = places("t.csv");
        for (kind, [x, y]) in places("new-t.csv").into_iter().enumerate() {
            let distance = |row: &usize| (own[*row][0] - x).hypot(own[*row][1] - y);
            let nearest = (0..90).min_by(|a, b| distance(a).total_cmp(&distance(b)));
            assert_eq!(nearest.unwrap() % 3, kind, "{method}");
        }
    }
    shell.ok("cluster kmeans numbers.csv -k 3 --model m.h5");
    shell.refuses("predict m.h5 new.csv --map --table t.csv", &["m.h5", "cluster --map"]);
    shell.refuses("cluster ssc numbers.csv -k 3 --map", &["--map"]);
}

#[test]
fn names_markers_and_the_map_are_the_same_on_any_threads_and_when_streamed() {
    let shell = Shell::new();
    shell.ok("synth -o data.h5 -k 3 --dim 2 --columns 40 --rows 8000");
    let run = |flags: &str| {
        let outputs = "--map --markers k.csv --table t.csv";
        let (out, log) =
            shell.run(&format!("cluster kmeans data.h5 -k 3 {outputs} {flags} --json"), 0);
        assert_eq!(log.contains("streaming"), flags.contains("--memory"));
        let summary: Value = serde_json::from_str(&out).unwrap();
        (summary["groups"].clone(), shell.text("k.csv"), shell.text("t.csv"))
    };
    assert!(run("--threads 1") == run("--threads 3 --memory 2M"));
}

#[test]
fn levels_nest_and_strays_are_marked_in_cluster_and_in_predict() {
    let shell = Shell::with_fixtures();
    let rows = "fixtures/jobs/cells.h5ad";
    let summary = shell
        .json(&format!("cluster krbm {rows} -k 3 --levels --strays --table t.csv --model m.h5"));
    let again = shell.json(&format!("predict m.h5 {rows} --strays --table again.csv"));
    assert_eq!(shell.text("again.csv"), shell.text("t.csv"));
    let strays = column(&shell, "t.csv", "stray").iter().filter(|cell| *cell == "true").count();
    assert!(summary["strays"] == strays && again["strays"] == strays);

    let levels = summary["levels"].as_array().unwrap();
    assert!(!levels.is_empty());
    let mut coarser = vec![String::new(); 240];
    for level in levels {
        let own = column(&shell, "t.csv", &format!("level_{}", level["level"]));
        let pairs = std::collections::HashSet::<_>::from_iter(own.iter().zip(&coarser));
        assert!(level["k"].as_u64() >= Some(pairs.len() as u64));
        let first = own.iter().filter(|cell| *cell == "0").count();
        assert!(level["groups"][0]["size"] == first);
        coarser = own;
    }
}

#[test]
fn a_table_s_own_text_names_its_clusters_and_gives_their_markers() {
    let shell = Shell::with_fixtures();
    let rows = "fixtures/jobs/requests.csv --drop-column topic";
    let summary = shell.json(&format!("cluster krbm {rows} -k 9 --table t.csv --markers k.csv"));
    assert!(names(&summary).iter().any(|name| name.contains("refund")), "{summary}");
    assert!(shell.text("t.csv").contains("refund") && shell.text("k.csv").contains(",refund,"));
    assert!(!names(&summary).iter().any(|name| name.contains("case")));
}

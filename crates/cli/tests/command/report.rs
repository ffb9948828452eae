//! `ksub report`, and `cluster ssc`.

use crate::shell::Shell;

#[track_caller]
fn page(shell: &Shell, arguments: &str, headings: &[&str]) -> String {
    shell.ok(&format!("report {arguments} -o page.html"));
    let page = shell.text("page.html");
    // A short run has no curve.
    let found = page.split("<h2>").skip(1).filter_map(|rest| rest.split('<').next());
    let found: Vec<&str> = found.filter(|&heading| heading != "Training curve").collect();
    assert_eq!(found, headings);
    assert!(
        page.matches("<script").count() == if found.contains(&"Map") { 2 } else { 0 }
            && !page.contains("href=")
            && page.matches("src=").count() == page.matches("src=\"data:").count()
    );
    page
}

/// The page's command, with `files` in place of its capitals.
fn command_of(page: &str, files: &[(&str, &str)]) -> String {
    let command = page.split("<pre>ksub ").nth(1).unwrap().split("</pre>").next().unwrap();
    files.iter().fold(command.to_owned(), |command, (name, file)| command.replace(name, file))
}

#[test]
fn a_clustering_s_page_has_a_command_that_makes_the_model_again() {
    let shell = Shell::with_planes();
    shell.ok("cluster krbm data.h5 -k 3 --dim 2 --seed 4 --standardize --model m.h5");
    let bare = page(&shell, "m.h5", &[]);
    shell.ok(&command_of(&bare, &[("DATA", "data.h5"), ("MODEL", "again.h5")]));
    assert!(shell.model("m.h5") == shell.model("again.h5"));
    let all = [
        "Map",
        "Cluster sizes",
        "Confidence",
        "What each cluster is",
        "Outliers",
        "Confusion matrix",
        "Weights",
    ];
    page(&shell, "m.h5 data.h5 --labels :labels --picture 3x4", &all);
    shell.refuses("report m.h5 --picture 5x5 -o page.html", &["5x5", "12"]);
    shell.refuses("report m.h5 -o m.h5", &["both an input and an output"]);
}

#[test]
fn class_names_stay_text() {
    let (shell, name) = (Shell::new(), "<script>alert(1)</script>");
    shell.write("t.csv", format!("x,y,kind\n0,0,{name}\n0,1,{name}\n5,5,<b>\n5,6,<b>\n"));
    shell.ok("train svm t.csv --label-column kind --model m.h5");
    let page = page(
        &shell,
        "m.h5 t.csv",
        &[
            "Class sizes",
            "Confidence",
            "What each class is",
            "Outliers",
            "Confusion matrix",
            "Precision and recall",
        ],
    );
    assert!(page.contains("&lt;script&gt;alert(1)") && !page.contains("<b>"));
}

#[test]
fn a_page_names_the_columns_the_outlier_and_the_mistake() {
    let shell = Shell::new();
    let line = |row: usize| {
        format!(
            "<r{row}>,{},{},{}\n",
            10 * (row % 2) + row % 3,
            row % 7,
            ["<i>low", "high"][row % 2]
        )
    };
    let table =
        (0..60).map(line).fold("id,<u>size,noise,kind\n".to_owned(), |table, line| table + &line);
    shell.write("t.csv", &table);
    shell.write("new.csv", table + "stray,0,90,<i>low\nwrong,11,3,<i>low\n");
    shell.ok("train svm t.csv --label-column kind --id-column id --model m.h5");
    shell.ok("report m.h5 new.csv -o page.html");
    let page = shell.text("page.html");
    let first_line =
        |heading: &str| page.split(heading).nth(1).unwrap().split("</tr>").nth(1).unwrap();
    assert!(
        first_line("What each class is").contains("&lt;u&gt;size")
            && !first_line("What each class is").contains("noise")
    );
    assert!(first_line("Outliers").contains("stray") && first_line("Mistakes").contains("wrong"));
    assert!(["<r1", "<u>", "<i>"].iter().all(|tag| !page.contains(tag)));
}

#[test]
fn image_models_show_patches_and_overlays() {
    let shell = Shell::with_fixtures();
    let words = page(
        &shell,
        "fixtures/models/v1/bow-krbm-words.h5 fixtures/images/test",
        &[
            "Class sizes",
            "What each class is",
            "Confusion matrix",
            "Precision and recall",
            "Typical patches",
        ],
    );
    shell.ok(&command_of(&words, &[("IMAGES", "fixtures/images/test"), ("MODEL", "again.h5")]));
    let pixels = page(
        &shell,
        "fixtures/models/v1/pixels.h5 fixtures/images/patched --labels fixtures/images/masks",
        &["Precision and recall", "Pixel scores"],
    );
    shell.ok(&command_of(
        &pixels,
        &[
            ("IMAGES", "fixtures/images/patched"),
            ("OTHERS", "fixtures/images/test/stripes"),
            ("MODEL", "again.h5"),
        ],
    ));
}

#[test]
fn ssc_clusters_but_has_no_model() {
    let shell = Shell::with_planes();
    assert!(shell.json("cluster ssc data.h5 -k 3 --labels :labels")["error"].as_f64() < Some(0.02));
    shell.refuses("cluster ssc data.h5 -k 3 --model m.h5", &["cannot label new rows"]);
}

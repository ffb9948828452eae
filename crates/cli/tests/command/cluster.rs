use crate::shell::Shell;

#[test]
fn a_stored_model_repeats_the_clusters_and_their_score() {
    let shell = Shell::with_planes();
    for method in ["krbm", "kflats"] {
        let report = shell.json(&format!(
            "cluster {method} data.h5 -k 3 --labels data.h5:labels --model m.h5 -o out.txt"
        ));
        assert!(
            report["error"].as_f64().unwrap() < 0.005 && report["nmi"].as_f64().unwrap() > 0.97,
            "{report}"
        );
        assert!(report["rows"] == 300 && report["columns"] == 12 && report["settings"]["dim"] == 2);
        assert!(report["seconds"]["read"].is_f64() && report["seconds"]["fit"].is_f64());
        assert_eq!(shell.ok("predict m.h5 data.h5"), shell.text("out.txt"));
        assert_eq!(
            shell.ok(&format!("cluster {method} data.h5 -k 3")),
            shell.text("out.txt"),
            "labels must not steer"
        );
        let evaluation = shell.json("eval m.h5 data.h5 --labels data.h5:labels");
        assert_eq!(
            (&evaluation["error"], &evaluation["reconstruction_error"]),
            (&report["error"], &report["reconstruction_error"])
        );
        assert_eq!(shell.json("inspect m.h5")["settings"], report["settings"]);
    }
}

#[test]
fn the_winning_error_is_the_least_and_features_come_with_their_cluster() {
    let shell = Shell::with_planes();
    let labels = shell.ok("cluster krbm data.h5 -k 3 --dim 2,2,4 --model m.h5");
    shell.ok("predict m.h5 data.h5 --errors errors.txt");
    for (errors, label) in shell.text("errors.txt").lines().zip(labels.lines()) {
        let errors: Vec<f32> = errors.split(' ').map(|error| error.parse().unwrap()).collect();
        assert!(
            errors.len() == 3
                && errors.iter().all(|&error| error >= errors[label.parse::<usize>().unwrap()])
        );
    }
    shell.ok("transform m.h5 data.h5 -o features.h5");
    assert_eq!(shell.json("inspect features.h5:features")["columns"], 4);
    assert_eq!(shell.json("eval m.h5 data.h5 --labels features.h5:cluster")["error"], 0.0);
    shell.refuses("predict m.h5 data.h5 --scores scores.npy", &["m.h5", "--errors"]);
}

#[test]
fn words_multiply_the_clusters_and_one_rbm_gives_features() {
    let shell = Shell::with_planes();
    assert_eq!(shell.json("cluster krbm data.h5 -k 3 --dim 2 --words 4")["clusters_used"], 12);
    assert!(
        shell.json("train rbm data.h5 --dim 6 --model rbm.h5")["reconstruction_error"]
            .as_f64()
            .unwrap()
            < 1e-3
    );
    assert_eq!(shell.json("transform rbm.h5 data.h5 -o hidden.npy")["features"], 6);
    shell.refuses("predict rbm.h5 data.h5", &["ksub transform"]);
}

#[test]
fn streaming_gives_the_same_model() {
    let shell = Shell::new();
    shell.ok("synth -o data.h5 -k 3 --dim 3 --columns 40 --rows 9000");
    for job in [
        "cluster krbm data.h5 -k 3 --sample 300",
        "cluster kmeans data.h5 -k 3 --pca 5",
        "train kmetrics data.h5 --labels data.h5:labels --epochs 2",
    ] {
        shell.ok(&format!("{job} --model held.h5 --threads 1"));
        assert!(
            shell
                .run(&format!("{job} --model streamed.h5 --threads 2 --memory 1M"), 0)
                .1
                .contains("streaming")
        );
        assert!(shell.model("held.h5") == shell.model("streamed.h5"), "{job}");
    }
}

#[test]
fn bad_requests_name_the_file_and_the_numbers() {
    let shell = Shell::with_planes();
    shell.write("gap.csv", "a,b\n1,2\n3,NaN\n");
    shell.write("narrow.csv", "1,2\n3,4\n");
    shell.ok("cluster kmeans data.h5 -k 2 --model m.h5");
    shell.refuses("cluster kmeans gap.csv -k 1", &["gap.csv", "NaN", "line 3"]);
    shell.refuses("cluster krbm data.h5 -k 301", &["data.h5", "301", "300"]);
    shell.refuses("cluster kflats data.h5 -k 2 --dim 12", &["dim is 12", "12 columns"]);
    shell.refuses("cluster krbm data.h5 -k 3 --dim 2,2", &["2 sizes", "3 machines"]);
    shell.refuses("cluster krbm data.h5 -k 3 --visible binary", &["data.h5", "from 0 to 1"]);
    shell.refuses("predict m.h5 narrow.csv", &["narrow.csv", "2", "12"]);
    shell.refuses("predict data.h5 data.h5", &["data.h5", "model"]);
    shell.refuses("cluster krbm missing.h5 -k 2", &["missing.h5"]);
}

#[test]
fn caps_and_unused_clusters_are_warnings() {
    let shell = Shell::with_planes();
    shell.write("pairs.csv", "0\n0\n1\n1\n");
    assert!(
        shell.run("cluster krbm pairs.csv -k 3", 0).1.contains("warning: only 2 of the 3 clusters")
    );
    assert!(
        shell
            .run("cluster kmeans data.h5 -k 9 --epochs 1", 0)
            .1
            .contains("warning: training reached its cap")
    );
    assert_eq!(shell.run("cluster kmeans data.h5 -k 9 --epochs 1 -q", 0).1, "");
}

#[test]
fn a_table_clusters_as_it_comes() {
    let (shell, mut random) = (Shell::with_planes(), training::Random::new(0));
    let mut table = String::from("a,b,c,noise,coded,plan,account,day,label\n");
    for row in 0..300 {
        let [a, b, c] = [0, 1, 2].map(|at| random.normal() + if row % 3 == at { 8.0 } else { 0.0 });
        let noise = if random.below(10) == 0 {
            String::new()
        } else {
            (500.0 * random.normal()).to_string()
        };
        let coded = if random.below(7) == 0 { -999.0 } else { random.normal() };
        let (plan, account) =
            (["basic", "gold", "trial"][random.below(3)], 10_000 + row * 7919 % 89_989);
        let day = format!("2024-{:02}-{}", 1 + random.below(12), 13 + random.below(15));
        table += &format!("{a},{b},{c},{noise},{coded},{plan},{account},{day},{}\n", row % 3);
    }
    shell.write("table.csv", &table);
    for method in ["krbm", "kflats"] {
        let job = format!(
            "cluster {method} table.csv --label-column label -k auto --model m.h5 -o own.txt"
        );
        let summary = shell.json(&job);
        assert!(
            summary["settings"]["k"] == 3 && summary["error"].as_f64() < Some(0.01),
            "{summary}"
        );
        assert_eq!(summary["warnings"], serde_json::json!([]));
        shell.ok("predict m.h5 table.csv -o again.txt");
        assert_eq!(shell.text("again.txt"), shell.text("own.txt"));
    }
}

#[test]
fn packed_bits_are_named() {
    let (shell, mut random) = (Shell::with_planes(), training::Random::new(0));
    let mut line =
        || Vec::from_iter((0..16).map(|_| random.below(256).to_string())).join(",") + "\n";
    shell.write("bytes.csv", String::from_iter((0..200).map(|_| line())));
    assert!(shell.json("cluster kmeans bytes.csv -k 2")["warnings"].to_string().contains("bits"));
}

//! The image commands, end to end, on generated images.

use std::fs;

use dataio::{ReadOptions, Source};
use ndarray::Array2;
use training::{Random, Rows};

use crate::shell::Shell;

const SMALL: &str = "--sample 600 --words 12 -k 3 --dim 4 --levels 1 --pca 16";

impl Shell {
    /// With `train` and `test` folders of two classes of waves.
    fn with_waves() -> Self {
        let (shell, mut random) = (Self::new(), Random::new(1));
        for (part, count) in [("train", 4), ("test", 2)] {
            for index in 0..count {
                shell.draw(&format!("{part}/=flat/{index}.png"), &waves(true, false, &mut random));
                shell
                    .draw(&format!("{part}/upright/{index}.png"), &waves(false, true, &mut random));
            }
        }
        shell
    }

    /// The path of a file, whose folder is made.
    fn place(&self, name: &str) -> std::path::PathBuf {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        self.path(name)
    }

    fn draw(&self, name: &str, pixels: &Array2<u8>) {
        imageio::write_grey_png(&self.place(name), pixels.view()).unwrap();
    }

    /// Noise of one brightness, reddish where `is_red` says and greenish elsewhere.
    fn tint(&self, name: &str, is_red: impl Fn(usize, usize) -> bool, random: &mut Random) {
        let noise = random.normal_matrix(40, 48) * 15.0;
        let pixels = ndarray::Array3::from_shape_fn((40, 48, 3), |(y, x, channel)| {
            let sign = if is_red(y, x) { 1.0 } else { -1.0 };
            (128.0 + sign * [40.0, -20.0, 0.0][channel] + noise[(y, x)]) as u8
        });
        imageio::encode_png(&mut fs::File::create(self.place(name)).unwrap(), pixels.view())
            .unwrap();
    }

    fn read_matrix(&self, name: &str) -> Array2<f32> {
        let options = ReadOptions::default().allow_missing(true);
        let rows =
            dataio::read_data(&Source::parse(self.path(name).as_os_str()), &options).unwrap().rows;
        rows.block(0..rows.row_count()).unwrap().into_dense().into_owned()
    }

    fn read_texts(&self, name: &str) -> Vec<String> {
        let labels =
            dataio::read_labels(&Source::parse(self.path(name).as_os_str()), None).unwrap();
        labels.texts().map(str::to_owned).collect()
    }
}

/// Noise, with flat waves in the left half and upright ones in the right, as asked.
fn waves(flat: bool, upright: bool, random: &mut Random) -> Array2<u8> {
    let phase = 3.0 * random.normal();
    Array2::from_shape_fn((46, 70), |(y, x)| {
        let along = if x < 35 { usize::from(flat) * y } else { usize::from(upright) * x };
        (128.0 + 60.0 * (0.6 * along as f32 + phase).sin() + 15.0 * random.normal()) as u8
    })
}

/// Rectangles of random grey on each other, with a little noise.
fn scene(random: &mut Random) -> Array2<u8> {
    let mut levels = Array2::from_elem((96, 128), 128.0);
    for _ in 0..25 {
        let (y, x) = (random.below(96), random.below(128));
        let block = ndarray::s![y..96.min(y + random.below(50)), x..128.min(x + random.below(50))];
        levels.slice_mut(block).fill(random.below(256) as f32);
    }
    levels.mapv(|level| (level + 3.0 * random.normal()) as u8)
}

#[test]
fn every_vocabulary_survives_its_model_file() {
    let shell = Shell::with_waves();
    let recipes = [
        "",
        "--preset paper",
        "--preset paper --features patches",
        "--vocabulary kmeans",
        "--vocabulary krbm",
    ];
    for recipe in recipes {
        let trained = shell.json(&format!("train bow train --model m.h5 {SMALL} {recipe}"));
        let scored = shell.json("eval m.h5 test");
        assert_eq!(
            (&scored["mean_class_accuracy"], &scored["rows"]),
            (&1.0.into(), &4.into()),
            "{recipe}"
        );
        assert_eq!(
            scored["quantisation_error"].is_f64(),
            trained["settings"]["encoding"] == "words"
        );
        assert_eq!(shell.json("inspect m.h5")["settings"], trained["settings"]);
    }
}

#[test]
fn the_model_file_is_the_same_at_any_thread_count_and_budget() {
    let shell = Shell::with_waves();
    shell.json(&format!("train bow train --model a.h5 {SMALL} --threads 1"));
    shell.json(&format!("train bow train --model b.h5 {SMALL} --threads 3 --memory 20K"));
    assert!(shell.model("a.h5") == shell.model("b.h5"));
}

#[test]
fn unusable_images_keep_their_rows() {
    let shell = Shell::with_waves();
    for part in ["train", "test"] {
        shell.draw(&format!("{part}/upright/grey.png"), &Array2::from_elem((900, 1200), 90));
        shell.draw(&format!("{part}/upright/thin.png"), &Array2::zeros((4, 200)));
        fs::write(shell.place(&format!("{part}/=flat/00.jpg")), "not an image").unwrap();
    }
    assert_eq!(shell.json(&format!("train bow train --model m.h5 {SMALL}"))["skipped"], 3);
    shell.refuses("train bow train --model strict.h5 --strict", &["00.jpg"]);
    shell.refuses("predict m.h5 test --strict", &["00.jpg"]);

    let (lines, log) = shell.run("predict m.h5 test --scores scores.npy", 0);
    assert!(
        lines.starts_with("=flat\n\n=flat\nupright\nupright\n") && lines.ends_with("\n\n\n"),
        "{lines}"
    );
    assert!(
        log.contains("00.jpg: it is not a JPEG")
            && log.contains("thin.png: at 200 × 4")
            && log.contains("grey.png: it is blank"),
        "{log}"
    );
    shell.json("predict m.h5 test -o out.csv");
    let table = shell.text("out.csv");
    assert!(
        table.starts_with("path,label\ntest/=flat/0.png,'=flat\ntest/=flat/00.jpg,\n"),
        "{table}"
    );

    shell.write("some.csv", "test/upright/0.png\ntest/=flat/0.png\n");
    shell.write("truth.csv", "path,label\n=flat/0.png,=flat\nupright/0.png,upright\n");
    assert_eq!(shell.json("eval m.h5 some.csv --labels truth.csv")["error"], 0.0);
    shell.refuses("predict m.h5 test --transpose", &["--transpose", "images"]);

    shell.json("transform m.h5 test -o features.h5");
    for name in ["scores.npy", "features.h5:features"] {
        let usable: Vec<bool> =
            shell.read_matrix(name).outer_iter().map(|row| row.sum().is_finite()).collect();
        assert_eq!(usable, [true, false, true, true, true, false, false]);
    }
    assert_eq!(shell.read_texts("features.h5:paths")[2], "test/=flat/1.png");
    assert_eq!(shell.json("eval m.h5 test")["skipped"], 3);
}

#[test]
fn descriptors_are_exported_with_their_images() {
    let shell = Shell::with_waves();
    shell.json(&format!(
        "train bow train --model m.h5 {SMALL} --preset paper --bin-sizes 3 --step 1"
    ));
    shell.draw("test/upright/00.png", &Array2::from_elem((40, 40), 9));
    shell.json("transform m.h5 test --descriptors -o all.h5");
    shell.json("transform m.h5 test/upright/1.png --descriptors -o last.npy");
    let (all, last) = (shell.read_matrix("all.h5:descriptors"), shell.read_matrix("last.npy"));
    assert_eq!((all.dim(), last.nrows()), ((4 * 37 * 61, 128), 37 * 61));
    assert_eq!(all.slice(ndarray::s![3 * 37 * 61.., ..]), last);
    let mut images = shell.read_texts("all.h5:image");
    images.dedup();
    assert_eq!(images, ["0", "1", "2", "4"]);
}

#[test]
fn voc_folders_give_several_labels_and_map() {
    let (shell, mut random) = (Shell::new(), Random::new(2));
    for split in ["trainval", "test"] {
        let mut lists = [String::new(), String::new()];
        for index in 0..12 {
            let shown = [index % 2 == 1, index % 4 >= 2];
            shell.draw(
                &format!("voc/JPEGImages/{split}{index}.jpg"),
                &waves(shown[0], shown[1], &mut random),
            );
            for (list, shown) in lists.iter_mut().zip(shown) {
                let flag = if index >= 8 { 0 } else { 2 * i32::from(shown) - 1 };
                *list += &format!("{split}{index} {flag:2}\r\n");
            }
        }
        for (class, list) in ["flat", "upright"].into_iter().zip(lists) {
            fs::write(shell.place(&format!("voc/ImageSets/Main/{class}_{split}.txt")), list)
                .unwrap();
        }
    }
    shell.json(&format!("train bow voc:trainval --model m.h5 {SMALL} -c 4"));
    let scored = shell.json("eval m.h5 voc:test");
    assert_eq!(
        (&scored["map"], &scored["class_average_precision"][1]["class"]),
        (&1.0.into(), &"upright".into())
    );
    let labels = shell.ok("predict m.h5 voc:test");
    let classes: Vec<usize> = labels.lines().map(|line| line.split(' ').count()).collect();
    assert_eq!(classes[1..4], [1, 1, 2]);
    shell.refuses("eval m.h5 voc", &[":trainval"]);
}

#[test]
fn a_pasted_texture_is_found_without_masks() {
    let (shell, mut random) = (Shell::new(), Random::new(3));
    for index in 0..12 {
        let (top, left, mut image) = (random.below(56), random.below(88), scene(&mut random));
        let mask = Array2::from_shape_fn(image.dim(), |(y, x)| {
            u8::from((top..top + 40).contains(&y) && (left..left + 40).contains(&x))
        });
        for ((y, x), level) in image.indexed_iter_mut().filter(|(place, _)| mask[*place] == 1) {
            *level = (128.0 + 70.0 * (0.8 * (x + y) as f32).sin() + 10.0 * random.normal()) as u8;
        }
        shell.draw(&format!("{}/{index}.v1.png", if index < 8 { "with" } else { "new" }), &image);
        shell.draw(&format!("masks/{index}.v1.png"), &mask);
        shell.draw(&format!("without/{index}.png"), &scene(&mut random));
    }
    let train = "train pixels --positive with --negative without --sample 2000";
    shell.json(&format!("{train} --model m.h5 --threads 1"));
    shell.json(&format!("{train} --model again.h5 --threads 3"));
    assert!(shell.model("m.h5") == shell.model("again.h5"));
    shell.json(&format!("{train} --model svm.h5 --classifier svm --longest-side 100 -q"));
    for model in ["m.h5", "svm.h5"] {
        let scored = shell.json(&format!("eval {model} new --labels masks"));
        assert!(scored["average_precision"].as_f64().unwrap() > 0.85, "{scored}");
        assert!((scored["chance"].as_f64().unwrap() - 1600.0 / 12288.0).abs() < 0.01);
        shell.json(&format!("predict {model} new -o maps"));
        let read =
            |name| imageio::read_grey(&shell.path(name), 999).unwrap().pixels.mapv(f32::from);
        let (map, mask) = (read("maps/8.v1.png"), read("masks/8.v1.png"));
        assert!((&map * &mask).sum() / mask.sum() > map.mean().unwrap() + 40.0);
    }
    shell.refuses("predict m.h5 new -o new", &["both an input and an output"]);
    shell.refuses("predict m.h5 new -o no/such/folder", &["no/such/folder"]);
    shell.refuses("predict m.h5 . -o more", &["shares its stem"]);
    shell.refuses("predict m.h5 new", &["-o"]);
    shell.refuses("eval m.h5 new", &["--labels"]);
    shell.refuses("eval m.h5 new --labels without", &["no mask"]);
    shell.refuses("transform m.h5 new -o f.h5", &["no features"]);
}

#[test]
fn bad_requests_are_refused() {
    let shell = Shell::with_waves();
    shell.refuses("train bow train/upright --model m.h5", &["no classes"]);
    shell.refuses("train bow absent --model m.h5", &["no such file"]);
    shell.refuses("train bow train --model train/upright/0.png", &["both an input and an output"]);
    shell.refuses(
        "train bow train --model m.h5 --vocabulary kmeans --encoding fisher",
        &["no Fisher"],
    );
    shell.refuses("train bow train --model m.h5 --step 0", &["step is 0"]);
    shell.refuses("train bow . --model m.h5", &["splits, not classes", "./train"]);
    fs::write(shell.place("one.csv"), "train/upright/0.png,a\ntrain/upright/1.png,a\n").unwrap();
    shell.refuses("train bow one.csv --model m.h5", &["one class"]);
    assert!(!shell.path("m.h5").exists());
}

#[test]
fn colour_is_used_where_images_have_it() {
    let (shell, mut random) = (Shell::new(), Random::new(4));
    for index in 0..8 {
        for (part, class) in
            [("train", "red"), ("train", "green"), ("test", "red"), ("test", "green")]
        {
            shell.tint(&format!("{part}/{class}/{index}.png"), |_, _| class == "red", &mut random);
        }
        let is_object =
            |y, x| (12..28).contains(&y) && (8 + 2 * index..24 + 2 * index).contains(&x);
        shell.tint(&format!("with/{index}.png"), is_object, &mut random);
        let mask = Array2::from_shape_fn((40, 48), |(y, x)| u8::from(is_object(y, x)));
        shell.draw(&format!("masks/{index}.png"), &mask);
    }
    for (flags, has_colour) in [("", true), ("--colour no", false)] {
        let trained = shell.json(&format!("train bow train --model m.h5 {SMALL} {flags}"));
        assert_eq!(trained["settings"]["colour"], has_colour);
        assert_eq!(shell.json("eval m.h5 test")["error"] == 0.0, has_colour);
        shell.json(&format!("train pixels --positive with --negative train/green --sample 800 --smoothing 2 --model p.h5 {flags}"));
        let precision = shell.json("eval p.h5 with --labels masks")["average_precision"].as_f64();
        assert_eq!(precision.unwrap() > 0.8, has_colour, "{precision:?}");
    }
    let mixed =
        shell.json("train pixels --positive with --negative masks --sample 300 --model p.h5");
    assert!(
        mixed["settings"]["colour"] == false && mixed["warnings"].to_string().contains("only one")
    );
}

#[test]
fn a_folder_is_clustered_and_its_model_answers() {
    let shell = Shell::with_fixtures();
    let mut list = String::from("path;label\n");
    for class in ["checks", "rings", "stripes"] {
        let files = fs::read_dir(shell.path(&format!("fixtures/images/train/{class}"))).unwrap();
        let mut paths: Vec<_> = files.map(|file| file.unwrap().path()).collect();
        paths.sort();
        paths.iter().for_each(|path| list += &format!("{};{class}\n", path.display()));
    }
    shell.write("list.csv", list + "broken.png;rings\n");
    shell.write("broken.png", "");
    let job = "cluster kmeans list.csv -k 3 --checkpoint c.h5 --table t.csv";
    let found = shell.json(&format!("{job} --model m.h5 -o a.csv --threads 1"));
    assert_eq!((&found["error"], &found["skipped"]), (&0.0.into(), &1.into()));
    let labels = shell.text("a.csv");
    assert!(labels.starts_with("path,label\n") && labels.ends_with("broken.png,\n"), "{labels}");
    assert!(shell.text("t.csv").starts_with("id,label,confidence,novelty\n"));
    assert!(!shell.run(&format!("{job} --model b.h5 --threads 3 -v"), 0).1.contains("encoding"));
    assert!(shell.model("m.h5") == shell.model("b.h5"));

    shell.json("predict m.h5 list.csv -o b.csv --probabilities p.npy");
    assert_eq!(shell.text("b.csv"), labels);
    let totals = shell.read_matrix("p.npy").sum_axis(ndarray::Axis(1));
    assert!((totals[0] - 1.0).abs() < 1e-4 && totals[totals.len() - 1].is_nan());
    assert_eq!(shell.json("eval m.h5 fixtures/images/test")["error"], 0.0);
    assert_eq!(shell.json("transform m.h5 list.csv -o rows.npy")["features"], found["columns"]);
    shell.json("report m.h5 fixtures/images/test -o page.html");
    let page = shell.text("page.html");
    assert!(page.contains("Contact sheets") && page.contains("kmeans IMAGES"));
    shell.refuses("export m.h5 -o m.onnx", &["of images"]);
    shell.refuses("cluster kmeans list.csv -k 99", &["99", "images can be used"]);

    // A table of numbers stays one, even where images name its rows.
    shell.write("rows.csv", ",x,y\na.png,1,2\nb.png,1,3\nc.png,8,9\n");
    assert_eq!(shell.json("cluster kmeans rows.csv -k 2")["columns"], 2);
    shell.refuses("cluster kmeans rows.csv -k 2 --colour no", &["--colour is for images"]);
}

#[test]
fn more_images_than_their_vectors_have_values_go_through_a_temporary_file() {
    let shell = Shell::with_waves();
    let lines = ["train/=flat/0.png,a\n", "train/upright/0.png,b\n", "train/upright/1.png,b\n"];
    shell.write("many.csv", lines.concat().repeat(20));
    let job = "train bow many.csv --preset paper --vocabulary kmeans --words 4 --levels 0";
    shell.json(&format!("{job} --model a.h5"));
    assert!(
        shell.run(&format!("{job} --model b.h5 --memory 4K -v"), 0).1.contains("temporary file")
    );
    assert!(shell.model("a.h5") == shell.model("b.h5"));
}

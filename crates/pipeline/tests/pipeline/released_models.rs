//! Model files of every released format version must open, and give what they gave when written.

use std::path::Path;

use dataio::{ReadOptions, Source, read_data, read_labels};
use pipeline::{Output, Pipeline};
use training::{Context, Pass, Rows};

const METHODS: [&str; 9] = [
    "kmeans",
    "kflats",
    "krbm",
    "krbm-words",
    "rbm",
    "kmetrics",
    "kflats-classifier",
    "krbm-classifier",
    "svm",
];

#[test]
fn version_1_opens_and_predicts_as_it_did() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/models/v1");
    let source = |name: &str| Source::parse(folder.join(name).as_os_str());
    let read = |name: &str| {
        Pass::over(&read_data(&source(name), &ReadOptions::default()).unwrap().rows)
            .collect()
            .unwrap()
    };
    let (x, context) = (read("rows.h5"), Context::new());
    for method in METHODS {
        let pipeline = Pipeline::load(&folder.join(format!("{method}.h5"))).unwrap();
        assert_eq!(pipeline.method().name, method);
        let features = Pass::over(&pipeline.output(Output::Features, &x, &context).unwrap())
            .collect()
            .unwrap();
        let expected = read(&format!("{method}.features.npy"));
        assert!(
            features.dim() == expected.dim()
                && (features - &expected).iter().all(|v| v.abs() < 1e-4),
            "{method}"
        );
        if pipeline.gives_labels() {
            let expected =
                read_labels(&source(&format!("{method}.labels.txt")), Some(x.row_count())).unwrap();
            assert!(
                pipeline.predict(&x, &context).unwrap().labels.texts().eq(expected.texts()),
                "{method}"
            );
        }
    }
}

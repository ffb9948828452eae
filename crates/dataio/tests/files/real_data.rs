//! Published data sets, in the folder that `KSUB_DATA` names.

use std::path::PathBuf;

use dataio::{ReadOptions, read_data, read_labels};
use training::Rows;

use crate::support::*;

#[test]
#[ignore = "needs the data sets in KSUB_DATA"]
fn published_data_sets_have_their_documented_shapes() {
    let folder = PathBuf::from(std::env::var_os("KSUB_DATA").expect("KSUB_DATA is not set"));
    let sets: [(&str, ReadOptions, Option<&str>, [usize; 3]); 7] = [
        (
            "mnist/t10k-images-idx3-ubyte.gz",
            plain(),
            Some("mnist/t10k-labels-idx1-ubyte.gz"),
            [10_000, 784, 10],
        ),
        ("isolet/isolet5.data.gz", labelled("last"), None, [1559, 617, 26]),
        ("usps/zip.test.gz", labelled("first"), None, [2007, 256, 10]),
        ("20news/test.svm.gz", plain(), None, [7532, 5000, 20]),
        ("coil20/COIL20.mat", plain(), Some("coil20/COIL20.mat"), [1440, 1024, 20]),
        ("orl/ORL_32x32.mat", plain(), Some("orl/ORL_32x32.mat:gnd"), [400, 1024, 40]),
        (
            "yaleb/ExtendedYaleB.mat",
            plain().transpose(true),
            Some("yaleb/ExtendedYaleB.mat"),
            [2414, 2016, 38],
        ),
    ];
    for (name, options, label_file, expected) in sets {
        let data = read_data(&source(&folder.join(name)), &options).unwrap();
        let (rows, columns) = (data.rows.row_count(), data.rows.column_count());
        let labels = data
            .labels
            .or_else(|| read_labels(&source(&folder.join(label_file?)), Some(rows)).ok())
            .unwrap();
        assert_eq!([rows, columns, labels.names().len()], expected, "{name}");
    }
}

//! Matrix Market and AnnData files.

use dataio::{read_data, read_labels, read_shards};
use ndarray::array;
use training::Rows;

use crate::support::*;

#[test]
fn matrix_market_gives_the_matrix_itself() {
    let (general, symmetric) =
        (array![[1.0, 0.0, 3.0], [0.0, 5.0, 0.0]], array![[1.0, 2.0], [2.0, 0.0]]);
    for (text, expected) in [
        ("coordinate real general\n% note\n\n2 3 3\n1 1 1\n2 2 5e0\n1 3 3\n", &general),
        ("array integer general\r\n2 3\r\n1\r\n0\r\n0\r\n5\r\n3\r\n0\r\n", &general),
        ("coordinate integer symmetric\n2 2 2\n1 1 1\n2 1 2\n", &symmetric),
        ("array real symmetric\n2 2\n1\n2\n0\n", &symmetric),
        ("array real skew-symmetric\n2 2\n2\n", &array![[0.0, -2.0], [2.0, 0.0]]),
        ("coordinate pattern general\n1 2 1\n1 2\n", &array![[0.0, 1.0]]),
    ] {
        let file = format!("%%MatrixMarket matrix {text}");
        let data = read(gzip(file.as_bytes()), &plain()).unwrap();
        assert_eq!((&dense(&data), data.rows.is_sparse()), (expected, text.starts_with('c')));
        assert_eq!(dense(&read(file, &plain().transpose(true)).unwrap()), expected.t());
    }
    for (text, cause) in [
        ("coordinate complex general\n1 1 1\n1 1 1 0\n", "complex"),
        ("coordinate real general\n2 2 2\n1 1 1\n", "1 of the 2"),
        ("coordinate real general\n2 2 1\n1 1 1\n2 2 1\n", "line 4"),
        ("coordinate real general\n2 2 1\n0 1 1\n", "count from 1"),
        ("coordinate real general\n1000000000000 2 1\n1 1 1\n", "promises"),
        ("array real general\n1000000000000 1000\n1\n", "memory"),
    ] {
        refused(read(format!("%%MatrixMarket matrix {text}"), &plain()), &[cause]);
    }
}

#[test]
fn anndata_gives_x_with_its_names() {
    for name in ["csr.h5ad", "csr.h5ad:layers/csc", "csr.h5ad:layers/dense"] {
        let data =
            read_shards(&[fixture(name)], &[source(":obs/tree".as_ref())], &plain()).unwrap();
        assert_eq!(
            (dense(&data), texts(data.labels.as_ref().unwrap())),
            (matrix(), NAMES.to_vec())
        );
        assert_eq!(data.rows.is_sparse(), !name.ends_with("dense"));
        assert_eq!(data.schema.names.unwrap(), ["a", "b", "c"]);
        assert!(data.ids.unwrap().iter().eq(["c0", "c1", "c2", "c3"]));
    }
    assert_eq!(
        dense(&read_data(&fixture("csr.h5ad:obsm/X_pca"), &plain()).unwrap()),
        counting(4, 2)
    );
    assert_eq!(texts(&read_labels(&fixture("csr.h5ad:obs/number"), None).unwrap()), NUMBERS);
    refused(read_labels(&fixture("csr.h5ad:obs/partial"), None), &["row 2", "empty"]);
    let reordered = plain().schema(read("c,a\n1,2\n", &plain()).unwrap().schema);
    assert_eq!(
        dense(&read_data(&fixture("csr.h5ad"), &reordered).unwrap()),
        matrix().select(ndarray::Axis(1), &[2, 0])
    );
}

#[test]
fn a_bitfield_is_read_as_integers() {
    assert_eq!(dense(&read_data(&fixture("bitfield.h5"), &plain()).unwrap()), counting(4, 3));
}

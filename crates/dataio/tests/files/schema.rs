//! New files are read to match the training file.

use dataio::{Column, ReadOptions, Schema};
use ndarray::array;

use crate::support::*;

fn trained(table: &str) -> ReadOptions {
    let schema =
        read(table, &labelled("last").drop_columns([Column::from("first")])).unwrap().schema;
    let stored: Schema = serde_json::from_str(&serde_json::to_string(&schema).unwrap()).unwrap();
    assert_eq!(stored, schema);
    plain().schema(stored)
}

const TRAINING: &str = "id,leaf_length,mass,tree\nA1,1.5,2.5,oak\n";

#[test]
fn columns_are_matched_by_name() {
    for table in [
        "leaf_length,mass\n3,4\n",
        "mass,note,leaf_length\n4,big,3\n",
        ",Mass ,Leaf Length\n0,4,3\n",
    ] {
        let data = read(table, &trained(TRAINING)).unwrap();
        assert_eq!((dense(&data), data.labels), (array![[3.0, 4.0]], None), "{table}");
    }
    refused(read("leaf_length,weight\n3,4\n", &trained(TRAINING)), &["lacks `mass`"]);
    refused(
        read("leaf_length,mass\n3,4\n", &trained(TRAINING).label_column(Column::from("last"))),
        &["`mass`"],
    );
}

#[test]
fn repeated_names_pair_up_in_order_and_exact_names_win() {
    let options = trained("id,x,X,x,tree\nA1,1,2,3,oak\n");
    assert_eq!(dense(&read("X,x,x\n5,4,6\n", &options).unwrap()), array![[4.0, 5.0, 6.0]]);
}

#[test]
fn the_label_column_is_found_again_but_may_be_blank() {
    let data = read("tree,mass,leaf_length\nelm,4,3\n", &trained(TRAINING)).unwrap();
    assert_eq!(texts(&data.labels.unwrap()), ["elm"]);
    let blank = read("id,leaf_length,mass,tree\nB1,3,4,\nB2,5,6,\n", &trained(TRAINING)).unwrap();
    assert_eq!((dense(&blank), blank.labels), (array![[3.0, 4.0], [5.0, 6.0]], None));
}

#[test]
fn without_names_the_width_decides() {
    for options in [trained(TRAINING), trained("A1,1.5,2.5,oak\n")] {
        assert_eq!(dense(&read("3,4\n", &options).unwrap()), array![[3.0, 4.0]]);
        let data = read("B1,3,4,elm\n", &options).unwrap();
        assert_eq!(
            (dense(&data), texts(data.labels.as_ref().unwrap())),
            (array![[3.0, 4.0]], vec!["elm"])
        );
        refused(read("3,4,5\n", &options), &["3 columns", "takes 2"]);
        refused(dataio::read_data(&fixture("csr.npz"), &options), &["3 columns", "takes 2"]);
    }
}

//! Model files.

use std::fs;

use dataio::Archive;
use ndarray::{Array1, Array2, Array3, Ix2, arr0, array};
use training::Record;

use crate::support::*;

pub fn sample() -> Record {
    let mut archive = Record::default();
    archive.put_f32("model/flats/basis", &matrix().t());
    archive.put_f32("model/none", &Array2::zeros((0, 3)));
    archive.put_f64("history/error", &array![0.1, 1e300]);
    archive.put_i64("seed", &arr0(i64::MIN));
    archive.put_i64("model/counts", &Array3::from_elem((2, 1, 2), 7));
    archive.put_text("settings", "{\"k\": 3}");
    archive.put_u8("rests", &array![0, 255]);
    archive.put_text("blank", "");
    archive.put_texts("classes", ["松", "", "=1+1"]);
    archive.put_texts("no_classes", Vec::<String>::new());
    archive
}

#[test]
fn contents_come_back_and_equal_contents_give_equal_bytes() {
    let scratch = Scratch::new();
    let (first, second) = (scratch.path("a.h5"), scratch.path("b"));
    Archive::new("model", 2).save(&sample(), &first).unwrap();
    let (loaded, version) = Archive::new("model", 3).load(&first).unwrap();
    assert_eq!((&loaded, version), (&sample(), 2));
    assert_eq!(loaded.get_f32::<Ix2>("model/flats/basis").unwrap(), matrix().t());
    Archive::new("model", 2).save(&loaded, &second).unwrap();
    assert_eq!(fs::read(&first).unwrap(), fs::read(&second).unwrap());
    assert!(Archive::is_archive(&first) && !Archive::is_archive(&fixture_path("latest.h5")));
}

#[test]
fn other_kinds_and_versions_are_refused_by_name() {
    let scratch = Scratch::new();
    let path = scratch.path("m.h5");
    Archive::new("model", 2).save(&sample(), &path).unwrap();
    refused(Archive::new("model", 1).load(&path), &["m.h5", "version 2", "up to 1"]);
    refused(Archive::new("checkpoint", 2).load(&path), &["is a model file"]);
    refused(Archive::new("model", 2).load(&fixture_path("latest.h5")), &["not a ksub model"]);
}

#[test]
fn what_hdf5_cannot_hold_is_refused_and_leaves_no_file() {
    let scratch = Scratch::new();
    for (name, text) in [("model", "a group too"), ("a//b", ""), ("", ""), ("fine", "a\0b")] {
        let mut archive = sample();
        archive.put_text(name, text);
        refused(Archive::new("model", 1).save(&archive, &scratch.path("m.h5")), &["m.h5"]);
    }
    assert_eq!(scratch.file_count(), 0);
}

#[test]
fn every_flipped_or_missing_byte_is_refused() {
    let scratch = Scratch::new();
    let (path, mut archive) = (scratch.path("m.h5"), Record::default());
    archive.put_f32("weights", &Array1::ones(5));
    Archive::new("model", 1).save(&archive, &path).unwrap();
    let sound = fs::read(&path).unwrap();
    for place in 0..sound.len() {
        let (mut flipped, mut shorter) = (sound.clone(), sound.clone());
        flipped[place] ^= 1 << (place % 8);
        shorter.remove(place);
        for bytes in [&flipped[..], &shorter, &sound[..place]] {
            scratch.file("m.h5", bytes);
            refused(Archive::new("model", 1).load(&path), &["damaged"]);
        }
    }
}

#[cfg(feature = "libhdf5")]
#[test]
fn the_system_library_reads_an_archive() {
    use hdf5::types::VarLenUnicode;

    let scratch = Scratch::new();
    Archive::new("model", 2).save(&sample(), &scratch.path("m.h5")).unwrap();
    let file = hdf5::File::open(scratch.path("m.h5")).unwrap();
    assert_eq!(file.attr("format_version").unwrap().read_scalar::<u32>().unwrap(), 2);
    assert_eq!(
        file.attr("kind").unwrap().read_scalar::<VarLenUnicode>().unwrap().as_str(),
        "model"
    );
    assert_eq!(file.dataset("model/flats/basis").unwrap().read_2d::<f32>().unwrap(), matrix().t());
    assert_eq!(file.dataset("model/none").unwrap().shape(), [0, 3]);
    assert_eq!(file.dataset("seed").unwrap().read_scalar::<i64>().unwrap(), i64::MIN);
    assert_eq!(
        file.dataset("classes").unwrap().read_raw::<VarLenUnicode>().unwrap()[0].as_str(),
        "松"
    );
}
